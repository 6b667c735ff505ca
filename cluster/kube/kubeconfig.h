#pragma once

#include <string>
#include <vector>

#include "cluster/kube/config.h"

namespace snug::kube {

/// Merges the files as kubectl does: the first to set a name wins. An empty `context` takes the current one.
/// Throws `ConfigError`.
Config read_kubeconfig(const std::vector<std::string>& paths, const std::string& context);

}  // namespace snug::kube
