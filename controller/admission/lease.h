#pragma once

#include <functional>
#include <optional>
#include <string>

#include "cluster/kube/client.h"
#include "cluster/kube/watch.h"
#include "controller/admission/options.h"

namespace snug {

/// Creates or renews the Lease, unless another program is renewing it. Gives what went wrong, if anything.
Task<std::optional<std::string>> renew_lease(kube::Client client, LeaseOptions lease, std::string install);

/// The updater's view of whether admission works. Any admission controller may be the one that renews the Lease.
class AdmissionStatus {
 public:
  /// `recovered` is called each time that admission starts to work.
  AdmissionStatus(const Executor& executor, const kube::Client& client, const AdmissionOptions& options,
                  std::function<void()> recovered);

  bool works() const;

 private:
  void observe(Json lease);

  Duration timeout_;
  std::function<void()> recovered_;
  std::optional<Time> renewed_;  ///< By the renewer's clock.
  Instant valid_until_;
  std::optional<kube::Watch> watch_;
};

}  // namespace snug
