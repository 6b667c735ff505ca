#pragma once

#include "model/terms.h"

/// Under `lean`, a request that an HPA scales on is as low as keeps that HPA at `minReplicas` in a week like the last.
namespace snug {

/// Whether the VPA's algorithm and mode allow that at all.
bool lowers_under_hpa(const Vpa& vpa);

/// The requests for pods like this one, where they are below the template's. Empty if too little is known.
std::optional<ByName<Amounts>> requests_under(const Hpa& hpa, const Terms& terms);

/// What the workload's record has for this container, as far as it applies.
Amounts lowered_under_hpa(const Container& container, const Terms& terms);

/// For people: what becomes of a request that an HPA scales on.
std::string describe_hpa(const Container& container, Resource resource, const Terms& terms);

}  // namespace snug
