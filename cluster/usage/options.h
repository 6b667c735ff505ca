#pragma once

#include <memory>
#include <string>

#include "cluster/usage/kubelet.h"

namespace snug {

/// Where live usage comes from.
struct UsageOptions {
  std::string source = "metrics-api";
  bool use_external_metrics = false;
  PerResource<std::string> external_metrics;
  KubeletOptions kubelet;
};

void declare_usage_flags(Flags& flags, UsageOptions& options);

/// Throws `std::exception`, naming the flag, if the options are unusable. `container_label` is for external metrics.
std::unique_ptr<UsageSource> make_usage_source(const kube::Client& client, const UsageOptions& options,
                                               const std::string& container_label);

}  // namespace snug
