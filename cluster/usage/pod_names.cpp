#include "cluster/usage/pod_names.h"

#include <fmt/core.h>

namespace snug {
namespace {

/// Generated names have no vowels, which tells them from the words in another workload's name.
constexpr std::string_view random_suffix = "[b-df-hj-np-tv-xz24-9]{5}";
/// A template's hash has no 2 either, which tells it from a CronJob's time.
constexpr std::string_view hash_character = "[b-df-hj-np-tv-xz4-9]";
/// The API server cuts a `generateName` to this before it adds the suffix.
constexpr std::size_t max_prefix = 58;

/// For pods named `NAME-MIDDLE-SUFFIX`, where the middle is `least` to `most` of `character`.
std::string with_middle(const std::string& name, std::string_view character, std::size_t least, std::size_t most) {
  const std::string start = (name + "-").substr(0, max_prefix);
  const std::size_t room = max_prefix - start.size();
  std::string middle = fmt::format("{}{{{},{}}}-", character, least, most);
  if (room <= most) {
    middle = fmt::format("({}|{}{{{}}})", middle, character, room);
  }
  return fmt::format("{}{}{}", literal_pattern(start), middle, random_suffix);
}

}  // namespace

std::string pod_name_pattern(const OwnerRef& owner) {
  const std::string& kind = owner.kind;
  const std::string start = literal_pattern((owner.name + "-").substr(0, max_prefix));
  if (kind == "Deployment" || kind == "Rollout") {
    return with_middle(owner.name, hash_character, 5, 10);
  }
  if (kind == "CronJob") {
    // Minutes since 1970, then the index if the Job is an indexed one.
    return fmt::format("{}|{}[0-9]{{8}}-[0-9]+-{}", with_middle(owner.name, "[0-9]", 8, 8), start, random_suffix);
  }
  if (kind == "StatefulSet") {
    return literal_pattern(owner.name) + "-[0-9]+";
  }
  if (kind == "Job") {
    return fmt::format("{}([0-9]{{1,5}}-)?{}", start, random_suffix);
  }
  if (kind == "DaemonSet" || kind == "ReplicaSet" || kind == "ReplicationController") {
    return start + std::string(random_suffix);
  }
  return "";
}

std::string literal_pattern(std::string_view text) {
  std::string pattern;
  for (const char c : text) {
    if (std::string_view(R"(\.+*?()|[]{}^$)").find(c) != std::string_view::npos) {
      pattern += '\\';
    }
    pattern += c;
  }
  return pattern;
}

}  // namespace snug
