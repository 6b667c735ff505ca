#pragma once

#include <string>
#include <string_view>

#include "model/object.h"

namespace snug {

/// A regular expression for the name of any pod that `owner` ever had, from the way its controller names them.
/// Empty for a kind whose way is unknown.
std::string pod_name_pattern(const OwnerRef& owner);

/// The regular expression that matches only `text`.
std::string literal_pattern(std::string_view text);

}  // namespace snug
