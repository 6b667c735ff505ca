#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace snug::kube {

inline constexpr std::size_t longest_name = 253;

/// As much of `name` as leaves room for a hash of `identity`, and that hash. Objects are stored under such names, so
/// the result must never change.
std::string hashed_name(std::string name, std::string_view identity);

}  // namespace snug::kube
