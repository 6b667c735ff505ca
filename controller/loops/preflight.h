#pragma once

#include <optional>

#include "cluster/kube/client.h"

namespace snug {

/// Throws `std::runtime_error`, with the cause and the fix, if the server cannot be reached or lacks the CRDs.
/// Warns if the CRDs are too old for all that snug offers.
Task<> check_cluster(kube::Client client);

/// The API server's minor version, if it answers.
Task<std::optional<int>> read_minor_version(kube::Client client);

}  // namespace snug
