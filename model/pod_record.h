#pragma once

#include "model/resources.h"

namespace snug {

/// What snug remembers about one pod. It lives in an annotation, which the pod's author can write too.
struct PodRecord {
  Sizes original;  ///< Before snug first changed them; limit ratios come from these.

  bool operator==(const PodRecord&) const = default;
};

}  // namespace snug
