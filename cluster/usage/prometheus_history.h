#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cluster/usage/prometheus.h"
#include "model/object.h"
#include "model/selector.h"
#include "model/usage.h"

namespace snug {

/// The defaults fit cAdvisor's series as any scrape of a current kubelet stores them.
struct HistoryOptions {
  Duration length = std::chrono::days(8);
  Duration resolution = std::chrono::hours(1);
  std::string cpu_metric = "container_cpu_usage_seconds_total";
  std::string memory_metric = "container_memory_working_set_bytes";
  std::string job;
  std::string matcher;  ///< PromQL, such as `cluster="prod"`.
  std::string namespace_label = "namespace";
  std::string pod_label = "pod";
  std::string container_label = "container";

  /// A query whose series carry pods' labels, for pods that their names do not give away.
  struct PodLabels {
    std::string query = R"(up{job="kubernetes-pods"})";
    std::string prefix = "pod_label_";
    std::string namespace_label = "kubernetes_namespace";
    std::string name_label = "kubernetes_pod_name";
  } pod_labels;
};

/// Which series to read, and how far back.
void declare_history_flags(Flags& flags, HistoryOptions& options);

/// Whose history to read: the pods, present or gone, that any of these picks.
struct PodsOfWorkload {
  std::string ns;
  std::vector<OwnerRef> owners;  ///< By the names that such an owner gives its pods.
  std::vector<std::string> names;
  std::optional<Selector> selector;
};

/// A regular expression for the names of those pods, but for what the selector picks.
std::string pattern_of(const PodsOfWorkload& pods);

/// `--prometheus-matcher`, to follow the other terms of a selector.
std::string extra_terms(const HistoryOptions& options);

/// Of one series of a range query, less the values that are NaN, infinite or negative.
std::vector<std::pair<Time, double>> points_of(Json series);

/// By container, then by pod; oldest first. A sample may lack either resource.
using PastUsage = ByName<ByName<std::vector<UsageSample>>>;

class PrometheusHistory {
 public:
  /// Throws `PrometheusError` if an option is unusable. Connects on first use.
  PrometheusHistory(PrometheusOptions connection, HistoryOptions options);

  /// Each sample stands for the step before it: its peak memory, and CPU near its busiest. Empty if Prometheus has no
  /// such series. Throws `PrometheusError`.
  Task<PastUsage> read(PodsOfWorkload pods, Time end);

  /// Says what was looked for, when `read` found nothing.
  std::string nothing_found(PodsOfWorkload pods) const;

 private:
  std::string selector_for(const PodsOfWorkload& pods) const;
  std::string cpu_query(const std::string& selector) const;
  std::string memory_query(const std::string& selector) const;
  std::string per_container(const std::string& expression) const;
  Task<> refresh_pod_labels(Time at);

  Prometheus prometheus_;
  HistoryOptions options_;
  ByName<ByName<Labels>> pod_labels_;  ///< By namespace, then by pod.
  Instant pod_labels_expire_;
};

}  // namespace snug
