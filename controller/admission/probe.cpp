#include "controller/admission/probe.h"

#include <fmt/format.h>

#include "platform/json/quote.h"

namespace snug {
namespace {

kube::Request probe_request(const Key& through, const std::string& install) {
  const std::string path = kube::path_of("autoscaling.k8s.io/v1", through.ns, "verticalpodautoscalers", through.name);
  const std::string annotations = fmt::format(R"("annotations":{{"{}":{}}})", probe_annotation, json_quote(install));
  if (!through.name.empty()) {
    return kube::patch(path, kube::Patch::merge, fmt::format(R"({{"metadata":{{{}}}}})", annotations));
  }
  return kube::post(path, fmt::format(R"({{"apiVersion":"autoscaling.k8s.io/v1","kind":"VerticalPodAutoscaler",)"
                                      R"("metadata":{{"generateName":"snug-probe-",{}}},)"
                                      R"("spec":{{"targetRef":{{"kind":"Deployment","name":"snug-probe"}},)"
                                      R"("updatePolicy":{{"updateMode":"Off"}}}}}})",
                                      annotations));
}

}  // namespace

Task<std::optional<std::string>> probe_admission(kube::Client client, Key through, std::string install) {
  const kube::Reply reply = co_await client.send(kube::urgent(kube::dry_run(probe_request(through, install))));
  if (!reply.ok()) {
    co_return reply.describe();
  }
  const JsonDocument returned = reply.json();
  if (returned["metadata"]["annotations"][probe_annotation].text() != probe_answer) {
    co_return "the API server did not get an answer from the webhook; check its MutatingWebhookConfiguration, "
              "Service, certificate and network policies";
  }
  co_return std::nullopt;
}

}  // namespace snug
