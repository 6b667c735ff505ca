#include "cluster/kube/long_name.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>

namespace snug::kube {
namespace {

std::uint64_t fnv_1a(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char letter : text) {
    hash = (hash ^ letter) * 0x100000001b3;
  }
  return hash;
}

}  // namespace

std::string hashed_name(std::string name, std::string_view identity) {
  const std::string suffix = fmt::format("-{:016x}", fnv_1a(identity));
  name.resize(std::min(name.size(), longest_name - suffix.size()));
  if (name.ends_with('.')) {  // No part of a name may begin with a dash.
    name.pop_back();
  }
  return name + suffix;
}

}  // namespace snug::kube
