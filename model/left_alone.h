#pragma once

#include <string_view>

#include "model/terms.h"

/// The containers and requests that are not snug's to change.
namespace snug {

/// A native sidecar, or a container that was injected.
bool is_sidecar(const Container& container, const PodTemplate* pod_template);

/// Whether snug sets this container's resources.
bool is_sized(const Container& container, const Vpa& vpa, const PodTemplate* pod_template);

/// False for a container that is injected after snug's webhook has run, and so can be sized in place only.
bool admission_sees(const Container& container, const PodTemplate* pod_template);

/// Whether an HPA scales on this resource's utilisation, or lately did.
bool scaled_by_hpa(std::string_view container, Resource resource, const Terms& terms);

/// The same, but for a Guaranteed pod under `Keep` or `Fit`, whose request is whatever limit the rule gives.
bool hpa_keeps_request(std::string_view container, Resource resource, const Terms& terms);

}  // namespace snug
