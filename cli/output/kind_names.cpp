#include "cli/output/kind_names.h"

#include <algorithm>
#include <array>
#include <string>

#include "cli/output/text.h"

namespace snug {
namespace {

constexpr auto short_names = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"deploy", "Deployment"},
    {"sts", "StatefulSet"},
    {"ds", "DaemonSet"},
    {"rs", "ReplicaSet"},
    {"cj", "CronJob"},
    {"rc", "ReplicationController"},
    {"po", "Pod"},
    {"vpa", "VerticalPodAutoscaler"},
});

}  // namespace

bool names_kind(std::string_view typed, std::string_view kind) {
  const std::string word = output::lower_case(typed.substr(0, typed.find('.')));
  const std::string full = output::lower_case(kind);
  return word == full || word == full + "s" ||
         std::ranges::find(short_names, std::pair(std::string_view(word), kind)) != short_names.end();
}

}  // namespace snug
