#pragma once

#include <string>
#include <vector>

#include "platform/json/json.h"

namespace snug {

struct Remark {
  std::string field;  ///< Such as `spec.resourcePolicy.containerPolicies[0].minAllowed[cpu]`.
  std::string message;
  bool missing = false;

  bool operator==(const Remark&) const = default;
};

inline std::string to_string(const Remark& remark) { return remark.field + ": " + remark.message; }

struct Validation {
  std::vector<Remark> errors;
  std::vector<Remark> warnings;  ///< Legal, but probably not what was meant.
};

/// Checks a VPA as it is created, or as it is updated from `old`. An error that `old` had too is only a warning, so
/// that such an object can still be annotated, or mended bit by bit.
Validation validate_vpa(Json vpa, Json old = {});

/// What keeps snug from acting on a VPA that is already stored.
std::vector<std::string> problems_of_vpa(Json vpa);

}  // namespace snug
