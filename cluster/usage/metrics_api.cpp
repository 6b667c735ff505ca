#include "cluster/usage/metrics_api.h"

#include <set>

#include "cluster/cache/decode.h"
#include "cluster/cache/fields.h"
#include "cluster/kube/watch.h"

namespace snug {
namespace {

/// metrics-server does not page, so a request per namespace keeps replies small. With more namespaces than this,
/// one request for the cluster is the lesser load.
constexpr std::size_t most_requests = 50;

void report(Json pod, const UsageSink& sink) {
  const Key key = decode_key(pod);
  const auto at = pod["timestamp"].time();
  if (!at) {
    return;
  }
  for (const Json container : pod["containers"].items()) {
    sink(key, container["name"].text(), {.at = *at, .used = decode_amounts(container["usage"])});
  }
}

std::string explain(const kube::Reply& reply) {
  return reply.status == 404 ? "The cluster does not serve metrics.k8s.io. Install metrics-server, or run snug with "
                               "--usage-source=kubelet."
                             : reply.describe();
}

class MetricsApi : public UsageSource {
 public:
  explicit MetricsApi(kube::Client client) : client_(std::move(client)) {}

  Task<UsageProblems> read(const std::vector<WantedPod>& pods, const UsageSink& sink) override {
    std::set<std::string> namespaces;
    for (const WantedPod& pod : pods) {
      namespaces.insert(pod.key.ns);
    }
    const bool at_once = namespaces.size() > most_requests;
    const kube::Reply all = at_once ? co_await read_namespace("", sink) : kube::Reply{};
    UsageProblems problems;
    for (const std::string& ns : namespaces) {
      const kube::Reply reply = at_once ? all : co_await read_namespace(ns, sink);
      if (!reply.ok()) {
        problems[ns] = explain(reply);
      }
    }
    co_return problems;
  }

 private:
  Task<kube::Reply> read_namespace(std::string ns, const UsageSink& sink) const {
    const kube::Collection pods{.path = kube::path_of("metrics.k8s.io/v1beta1", ns, "pods"), .page_size = 500};
    co_return (co_await kube::list(client_, pods, [&sink](Json pod) { report(pod, sink); })).reply;
  }

  kube::Client client_;
};

}  // namespace

std::unique_ptr<UsageSource> metrics_api_source(kube::Client client) {
  return std::make_unique<MetricsApi>(std::move(client));
}

}  // namespace snug
