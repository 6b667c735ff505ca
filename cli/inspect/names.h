#pragma once

#include <string>
#include <vector>

#include "cli/inspect/options.h"

namespace snug::inspect {

/// The names of the VPAs or the namespaces, for completion. Empty if they cannot be read at once.
std::vector<std::string> vpa_names(const Options& options);
std::vector<std::string> namespace_names(const Options& options);

}  // namespace snug::inspect
