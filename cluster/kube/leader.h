#pragma once

#include <functional>
#include <memory>
#include <string>

#include "cluster/kube/client.h"
#include "platform/flags/flags.h"

namespace snug::kube {

struct LeaderOptions {
  bool enabled = false;
  Duration lease_duration = std::chrono::seconds(15);
  Duration renew_deadline = std::chrono::seconds(10);
  Duration retry_period = std::chrono::seconds(2);
  std::string lock = "leases";
  std::string ns = "kube-system";
  std::string name = "snug";
};

/// `--leader-elect` and `--leader-elect-*`.
void declare_leader_flags(Flags& flags, LeaderOptions& options);

/// Campaigns for a Lease, and again after losing it. Another's lease expires by how long this process has seen it
/// unchanged, never by its timestamps, so clocks may differ.
class Leader {
 public:
  /// Throws `std::invalid_argument` if the durations contradict each other. With election off or a read-only client,
  /// it leads at once. `changed` is called from the loop, never from here. `client` must not be guarded.
  Leader(const Executor& executor, Client client, LeaderOptions options, std::function<void(bool leading)> changed);
  Leader(const Leader&) = delete;
  Leader& operator=(const Leader&) = delete;
  ~Leader();

  /// False as soon as the renew deadline has passed, even if the process was frozen meanwhile.
  bool is_leader() const;

  /// Stops leading and campaigning, and frees the lease so that another replica need not wait.
  Task<> release();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace snug::kube
