#include "cluster/usage/options.h"

#include "cluster/usage/external_metrics.h"
#include "cluster/usage/metrics_api.h"

namespace snug {

void declare_usage_flags(Flags& flags, UsageOptions& options) {
  flags.group("Usage");
  flags.add_choice("--usage-source", options.source, {"metrics-api", "kubelet", "external"},
                   "Where live usage comes from");
  flags.add("--kubelet-preferred-address-types", options.kubelet.address_types,
            "Which of a node's addresses to use; the first that it has");
  flags.add("--kubelet-certificate-authority", options.kubelet.ca_file,
            "Authority of the kubelets' certificates, if not the cluster's");
  flags.add("--kubelet-insecure-tls", options.kubelet.insecure, "Do not check the kubelets' certificates");
  flags.add("--kubelet-request-timeout", options.kubelet.timeout, "How long one request to a kubelet may take");
  flags.add("--use-external-metrics", options.use_external_metrics, "The same as --usage-source=external");
  flags.add("--external-metrics-cpu-metric", options.external_metrics.cpu, "The external metric of CPU, in cores");
  flags.add("--external-metrics-memory-metric", options.external_metrics.memory,
            "The external metric of memory, in bytes");
}

std::unique_ptr<UsageSource> make_usage_source(const kube::Client& client, const UsageOptions& options,
                                               const std::string& container_label) {
  if (options.source == "kubelet") {
    if (options.use_external_metrics) {
      throw std::invalid_argument("--use-external-metrics contradicts --usage-source=kubelet");
    }
    return kubelet_source(client, options.kubelet);
  }
  if (options.source == "external" || options.use_external_metrics) {
    if (options.external_metrics.cpu.empty() && options.external_metrics.memory.empty()) {
      throw std::invalid_argument(
          "external metrics need --external-metrics-cpu-metric, --external-metrics-memory-metric or both");
    }
    return external_metrics_source(client, {options.external_metrics, container_label});
  }
  return metrics_api_source(client);
}

}  // namespace snug
