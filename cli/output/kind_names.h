#pragma once

#include <string_view>

namespace snug {

/// Whether kubectl takes `typed` for that kind: `deploy`, `deployments` or `Deployment.apps`, say.
bool names_kind(std::string_view typed, std::string_view kind);

}  // namespace snug
