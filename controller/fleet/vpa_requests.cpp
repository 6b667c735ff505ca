#include "controller/fleet/vpa_requests.h"

#include <nlohmann/json.hpp>

#include "cluster/cache/annotation.h"
#include "cluster/cache/enrolled.h"
#include "cluster/kube/ownership.h"

namespace snug::fleet {

kube::Request request_for(const Membership& membership, const std::string& ns, const Owner& workload,
                          const std::string& recommender) {
  using nlohmann::json;
  constexpr std::string_view api = "autoscaling.k8s.io/v1";
  constexpr std::string_view plural = "verticalpodautoscalers";
  const std::string name = enrolled_key(ns, workload.self).name;
  if (membership.step == Membership::Step::remove) {
    return kube::remove(kube::path_of(api, ns, plural, name),
                        json_text({{"preconditions", {{"resourceVersion", membership.vpa->resource_version}}}}));
  }

  const json target{
      {"apiVersion", workload.self.group + "/v1"}, {"kind", workload.self.kind}, {"name", workload.self.name}};
  json owner = target;
  owner["uid"] = workload.uid;
  json vpa;
  vpa["metadata"]["ownerReferences"] = json::array({owner});
  vpa["metadata"]["annotations"][annotation::enrolled] = name_of(membership.mode);
  vpa["spec"]["updatePolicy"]["updateMode"] = name_of(membership.mode);
  if (membership.vpa != nullptr) {
    vpa["metadata"]["resourceVersion"] = membership.vpa->resource_version;
    return kube::patch(kube::path_of(api, ns, plural, name), kube::Patch::merge, json_text(vpa));
  }

  vpa["apiVersion"] = api;
  vpa["kind"] = "VerticalPodAutoscaler";
  vpa["metadata"]["name"] = name;
  vpa["metadata"]["labels"][managed_by_label] = "snug";
  vpa["spec"]["targetRef"] = target;
  if (recommender != "default") {
    vpa["spec"]["recommenders"] = json::array({{{"name", recommender}}});
  }
  return kube::post(kube::path_of(api, ns, plural), json_text(vpa));
}

}  // namespace snug::fleet
