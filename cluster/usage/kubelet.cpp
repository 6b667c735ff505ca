#include "cluster/usage/kubelet.h"

#include <fmt/format.h>

#include <set>

#include "cluster/kube/credential_file.h"
#include "cluster/kube/credentials.h"
#include "cluster/usage/kubelet_scrape.h"
#include "platform/log/log.h"

namespace snug {
namespace {

constexpr std::size_t nodes_at_once = 16;
constexpr std::size_t max_line_bytes = 1 << 20;

/// What is kept of a node between passes. Not the connection: one for each node would take too much memory.
struct NodeState {
  std::optional<http::Url> url;
  std::map<std::pair<Key, std::string>, ContainerMeter> meters;
};

struct Visit {
  std::string node;
  std::set<Key> pods;
  bool has_cpu_limits = false;
  NodeState state;
  std::string problem;
};

std::string fix_for(std::string_view cause) {
  if (cause.find("certificate is not trusted") != std::string_view::npos) {
    return "Name the kubelets' authority with --kubelet-certificate-authority, or pass --kubelet-insecure-tls.";
  }
  if (cause.ends_with("403")) {
    return "Grant snug `get` on nodes/metrics.";
  }
  if (cause.ends_with("401")) {
    return "The kubelet must accept service account tokens (authentication.webhook.enabled).";
  }
  return "Check the node, and that snug may connect to its kubelet's port.";
}

class Kubelets : public UsageSource {
 public:
  Kubelets(kube::Client client, KubeletOptions options) : client_(std::move(client)), options_(std::move(options)) {
    if (!options_.ca_file.empty()) {
      ca_ = kube::read_authority(options_.ca_file);
      http::make_context(http::ClientTls{ca_});
    }
  }

  Task<UsageProblems> read(const WantedPods& wanted, const UsageSink& sink) override {
    std::vector<Visit> visits = plan(co_await wanted.list());
    co_await for_each_concurrently(visits.size(), nodes_at_once, [&](std::size_t i) { return visit(visits[i], sink); });
    UsageProblems problems;
    for (Visit& done : visits) {
      nodes_[done.node] = std::move(done.state);
      for (const Key& pod : done.pods) {
        if (!done.problem.empty()) {
          problems.try_emplace(pod.ns, done.problem);
        }
      }
    }
    co_return problems;
  }

 private:
  /// Forgets the nodes that have no wanted pod.
  std::vector<Visit> plan(const std::vector<WantedPod>& pods) {
    ByName<Visit> by_node;
    for (const WantedPod& pod : pods) {
      by_node[pod.node].pods.insert(pod.key);
      by_node[pod.node].has_cpu_limits |= pod.has_cpu_limit;
    }
    by_node.erase("");
    std::vector<Visit> visits;
    for (auto& [node, each] : by_node) {
      each.node = node;
      each.state = std::move(nodes_[node]);
      visits.push_back(std::move(each));
    }
    nodes_.clear();
    return visits;
  }

  Task<> visit(Visit& visit, const UsageSink& sink) {
    if (!visit.state.url && !co_await locate(visit)) {
      co_return;
    }
    try {
      report(co_await scrape(visit), visit, sink);
    } catch (const std::runtime_error& error) {
      visit.problem = fmt::format("Cannot read the kubelet of node {} at {}: {}. {}", visit.node,
                                  visit.state.url->authority(), error.what(), fix_for(error.what()));
      // The node may have come back at another address.
      visit.state.url.reset();
    }
  }

  Task<bool> locate(Visit& visit) const {
    const kube::Reply reply = co_await client_.send(kube::get(kube::path_of("v1", "", "nodes", visit.node)));
    const JsonDocument node = reply.json();
    const std::int64_t port = node["status"]["daemonEndpoints"]["kubeletEndpoint"]["Port"].integer().value_or(0);
    const std::vector<Json> addresses = node["status"]["addresses"].items();
    for (const std::string& type : options_.address_types) {
      const auto found = std::ranges::find(addresses, type, [](Json each) { return each["type"].text(); });
      if (found != addresses.end()) {
        visit.state.url = {"https", (*found)["address"].string(), std::to_string(port > 0 ? port : 10250)};
        co_return true;
      }
    }
    visit.problem = !reply.ok() ? reply.describe()
                                : fmt::format(
                                      "Node {} has no address of the types in "
                                      "--kubelet-preferred-address-types ({}).",
                                      visit.node, fmt::join(options_.address_types, ","));
    co_return false;
  }

  /// Usage comes from `/metrics/resource`, which is small and right for every runtime. Only `/metrics/cadvisor`, a
  /// hundred times its size, has throttling, so it is read only where there can be any.
  Task<Readings> scrape(const Visit& visit) {
    const kube::Identity& identity = *co_await client_.credentials().current();
    const http::Client kubelet({.url = *visit.state.url, .tls = tls_for(identity)});
    const http::Headers headers = identity.headers;
    const Time asked = now();
    Readings readings;
    co_await each_line(kubelet, {.path = "/metrics/resource", .headers = headers},
                       [&](std::string_view line) { read_resource_line(line, asked, readings); });
    try {
      if (visit.has_cpu_limits) {
        co_await each_line(kubelet, {.path = "/metrics/cadvisor", .headers = headers},
                           [&](std::string_view line) { read_cadvisor_line(line, readings); });
      }
    } catch (const http::Error& error) {
      log::warning("cannot read CPU throttling", {{"node", visit.node}, {"error", error.what()}});
    }
    co_return readings;
  }

  Task<> each_line(http::Client kubelet, http::Request request, std::function<void(std::string_view)> take) const {
    const Instant deadline = steady_now() + options_.timeout;
    http::Stream stream = co_await kubelet.open(std::move(request), {options_.timeout, max_line_bytes});
    if (stream.head().status != 200) {
      throw http::Error(fmt::format("it answered {}", stream.head().status));
    }
    while (const auto line = co_await stream.read_line(deadline)) {
      take(*line);
    }
  }

  static void report(const Readings& readings, Visit& visit, const UsageSink& sink) {
    auto previous = std::exchange(visit.state.meters, {});
    std::map<Key, ByName<UsageSample>> samples;
    for (const auto& [container, reading] : readings) {
      if (reading.at && visit.pods.contains(container.first)) {
        ContainerMeter& meter = visit.state.meters[container] = previous[container];
        samples[container.first][container.second] = meter.update(reading);
      }
    }
    for (const auto& [pod, each] : samples) {
      sink(pod, each);
    }
  }

  http::TlsContext tls_for(const kube::Identity& identity) {
    if (tls_made_from_ != identity.tls) {
      http::ClientTls tls = identity.certificates;
      tls.ca = ca_.empty() ? tls.ca : ca_;
      tls.insecure = options_.insecure;
      tls_ = http::make_context(tls);
      tls_made_from_ = identity.tls;
    }
    return tls_;
  }

  kube::Client client_;
  KubeletOptions options_;
  std::string ca_;
  http::TlsContext tls_;
  http::TlsContext tls_made_from_;
  ByName<NodeState> nodes_;
};

}  // namespace

std::unique_ptr<UsageSource> kubelet_source(kube::Client client, KubeletOptions options) {
  return std::make_unique<Kubelets>(std::move(client), std::move(options));
}

}  // namespace snug
