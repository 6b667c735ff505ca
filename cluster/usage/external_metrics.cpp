#include "cluster/usage/external_metrics.h"

#include "cluster/cache/fields.h"

namespace snug {
namespace {

constexpr std::size_t pods_at_once = 4;

std::string explain(const kube::Reply& reply, const std::string& metric) {
  return reply.status == 404 ? "external.metrics.k8s.io does not serve " + metric +
                                   ". Check the metrics adapter and the --external-metrics-* flags."
                             : reply.describe();
}

class External : public UsageSource {
 public:
  External(kube::Client client, ExternalMetrics metrics) : client_(std::move(client)), metrics_(std::move(metrics)) {}

  Task<UsageProblems> read(const WantedPods& wanted, const UsageSink& sink) override {
    const std::vector<WantedPod> pods = co_await wanted.list();
    UsageProblems problems;
    co_await for_each_concurrently(pods.size(), pods_at_once,
                                   [&](std::size_t i) { return read_pod(pods[i], sink, problems); });
    co_return problems;
  }

 private:
  Task<> read_pod(const WantedPod& pod, const UsageSink& sink, UsageProblems& problems) const {
    ByName<UsageSample> containers;
    co_await read_resource<Millicores>(pod, containers, problems);
    co_await read_resource<Bytes>(pod, containers, problems);
    sink(pod.key, containers);
  }

  template <Unit U>
  Task<> read_resource(const WantedPod& pod, ByName<UsageSample>& containers, UsageProblems& problems) const {
    const std::string& metric = metrics_.names.of<U>();
    if (metric.empty()) {
      co_return;
    }
    const std::string selector = pod.selector + (pod.selector.empty() ? "pod=" : ",pod=") + pod.key.name;
    const kube::Reply reply = co_await client_.send(kube::get(http::with_query(
        kube::path_of("external.metrics.k8s.io/v1beta1", pod.key.ns, metric), {{"labelSelector", selector}})));
    if (!reply.ok()) {
      problems.try_emplace(pod.key.ns, explain(reply, metric));
      co_return;
    }
    const JsonDocument list = reply.json();
    for (const Json item : list["items"].items()) {
      const std::string container = container_of(item["metricLabels"]);
      const auto at = item["timestamp"].time();
      const auto amount = decode_amount<U>(item["value"]);
      if (!container.empty() && at && amount >= U(0)) {
        containers.try_emplace(container, UsageSample{.at = *at}).first->second.used.template of<U>() = amount;
      }
    }
  }

  /// `name` is upstream's default label.
  std::string container_of(Json labels) const {
    return labels[labels[metrics_.container_label].present() ? metrics_.container_label : "name"].string();
  }

  kube::Client client_;
  ExternalMetrics metrics_;
};

}  // namespace

std::unique_ptr<UsageSource> external_metrics_source(kube::Client client, ExternalMetrics metrics) {
  return std::make_unique<External>(std::move(client), std::move(metrics));
}

}  // namespace snug
