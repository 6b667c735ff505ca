#pragma once

namespace snug {

/// What snug remembers about one workload. It lives in an annotation on the VPA.
struct WorkloadRecord {
  bool operator==(const WorkloadRecord&) const = default;
};

}  // namespace snug
