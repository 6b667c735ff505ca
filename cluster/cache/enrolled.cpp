#include "cluster/cache/enrolled.h"

#include <algorithm>
#include <cctype>

#include "cluster/cache/annotation.h"
#include "cluster/cache/decode.h"
#include "cluster/cache/fields.h"
#include "cluster/kube/long_name.h"

namespace snug {

bool can_be_enrolled(const OwnerRef& workload) {
  const std::string& kind = workload.kind;
  return workload.group == "apps" ? kind == "Deployment" || kind == "StatefulSet" || kind == "DaemonSet"
                                  : workload.group == "batch" && kind == "CronJob";
}

Key enrolled_key(const std::string& ns, const OwnerRef& workload) {
  std::string name = workload.name + "-" + workload.kind + "-snug";
  std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return {.ns = ns, .name = name.size() <= kube::longest_name ? name : kube::hashed_name(name, name)};
}

std::optional<Enrolled> decode_enrolled(Json vpa) {
  const Json mark = vpa["metadata"]["annotations"][annotation::enrolled];
  const Key key = decode_key(vpa);
  if (!mark.present() || key != enrolled_key(key.ns, decode_target(vpa["spec"]["targetRef"]))) {
    return std::nullopt;
  }
  const std::vector<Json> owners = vpa["metadata"]["ownerReferences"].items();
  return Enrolled{.mode = parse_update_mode(mark.text()).value_or(UpdateMode::off),
                  .owner_uid = owners.empty() ? "" : owners.front()["uid"].string()};
}

}  // namespace snug
