#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/reason.h"
#include "model/vpa.h"

namespace snug {

/// Each role keeps its own conditions on a VPA, and leaves all others as they are.
enum class Author : std::uint8_t { recommender, updater };

/// One instance of a reason: for a pod or a container, or with no subject for the whole workload.
struct Finding {
  Reason reason{};
  std::string subject;
  std::string detail;
};

/// What the finding means, its figures and what would fix it.
std::string describe(const Finding& finding);

/// Adds what is legal in the spec, but has no effect.
void add_ignored_policies(const Vpa& vpa, std::vector<Finding>& findings);

/// One true condition for each reason, of type `Update<Reason>` or `Recommendation<Reason>`.
std::vector<Condition> conditions_for(Author author, const std::vector<Finding>& findings);

/// `current` with the author's conditions replaced by `own`, by type. A transition time moves only if the status does.
std::vector<Condition> replace_conditions(const std::vector<Condition>& current, Author author,
                                          std::vector<Condition> own, Time now);

/// Equal but for their messages.
bool same_states(const std::vector<Condition>& a, const std::vector<Condition>& b);

bool is_true(const std::vector<Condition>& conditions, std::string_view type);

}  // namespace snug
