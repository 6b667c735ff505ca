#include "cluster/usage/metrics_api.h"

#include <ranges>

#include "cluster/cache/decode.h"
#include "cluster/cache/fields.h"
#include "cluster/kube/watch.h"

namespace snug {
namespace {

/// metrics-server does not page, so a request per namespace keeps its work small. With more namespaces than this,
/// and fewer pods in each than make a request worth its while, one request for the cluster is the lesser load.
constexpr std::size_t most_requests = 50;
constexpr std::size_t pods_worth_a_request = 100;

void report(Json pod, const UsageSink& sink) {
  const Key key = decode_key(pod);
  const auto at = pod["timestamp"].time();
  if (!at) {
    return;
  }
  ByName<UsageSample> samples;
  for (const Json container : pod["containers"].items()) {
    samples[container["name"].string()] = {.at = *at, .used = decode_amounts(container["usage"])};
  }
  sink(key, samples);
}

std::string explain(const kube::Reply& reply) {
  return reply.status == 404 ? "The cluster does not serve metrics.k8s.io. Install metrics-server, or run snug with "
                               "--usage-source=kubelet."
                             : reply.describe();
}

class MetricsApi : public UsageSource {
 public:
  explicit MetricsApi(kube::Client client) : client_(std::move(client)) {}

  Task<UsageProblems> read(const WantedPods& wanted, const UsageSink& sink) override {
    std::size_t pods = 0;
    for (const std::size_t count : std::views::values(wanted.by_namespace)) {
      pods += count;
    }
    const bool at_once = wanted.by_namespace.size() > std::max(most_requests, pods / pods_worth_a_request);
    const kube::Reply all = at_once ? co_await read_namespace("", sink) : kube::Reply{};
    UsageProblems problems;
    for (const std::string& ns : std::views::keys(wanted.by_namespace)) {
      const kube::Reply reply = at_once ? all : co_await read_namespace(ns, sink);
      if (!reply.ok()) {
        problems[ns] = explain(reply);
      }
    }
    co_return problems;
  }

 private:
  Task<kube::Reply> read_namespace(std::string ns, const UsageSink& sink) const {
    const kube::Collection pods{.path = kube::path_of("metrics.k8s.io/v1beta1", ns, "pods")};
    co_return (co_await kube::list(client_, pods, [&sink](Json pod) { report(pod, sink); })).reply;
  }

  kube::Client client_;
};

}  // namespace

std::unique_ptr<UsageSource> metrics_api_source(kube::Client client) {
  return std::make_unique<MetricsApi>(std::move(client));
}

}  // namespace snug
