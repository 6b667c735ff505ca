#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cluster/kube/client.h"
#include "cluster/usage/source.h"

namespace snug {

struct KubeletOptions {
  std::vector<std::string> address_types = {"InternalIP", "InternalDNS", "Hostname", "ExternalDNS", "ExternalIP"};
  std::string ca_file;  ///< Empty means the cluster's authority.
  bool insecure = false;
  Duration timeout = std::chrono::seconds(15);
};

/// Reads each kubelet directly, which takes only `get` on `nodes` and `nodes/metrics`.
/// Throws `std::runtime_error` if the authority is unusable.
std::unique_ptr<UsageSource> kubelet_source(kube::Client client, KubeletOptions options);

}  // namespace snug
