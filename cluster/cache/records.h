#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "model/pod_record.h"
#include "model/vpa.h"
#include "model/workload_record.h"

namespace snug {

/// Holds a pod's record on a pod, and a workload's on its VPA.
inline constexpr std::string_view state_annotation = "snug.vpa/state";

/// Half of what Kubernetes allows for all of an object's annotations.
inline constexpr std::size_t max_record_bytes = std::size_t{128} * 1024;

template <class Record>
struct Decoded {
  Record record;
  std::string problem;  ///< Set if the text is corrupt, too large or of an unknown version; `record` is then empty.
};

/// Empty text is an empty record. These never throw.
Decoded<PodRecord> decode_pod_record(std::string_view text);
Decoded<WorkloadRecord> decode_workload_record(std::string_view text);

/// For `snug.vpa/observed`. Empty if it cannot be read: every container then counts as young.
std::optional<Observed> decode_observed(std::string_view text);

std::string encode(const Observed& observed);
std::string encode(const PodRecord& record);
std::string encode(const WorkloadRecord& record);

}  // namespace snug
