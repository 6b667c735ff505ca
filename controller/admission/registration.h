#pragma once

#include <optional>
#include <string>

#include "cluster/cache/scope.h"
#include "cluster/kube/client.h"
#include "controller/admission/options.h"
#include "controller/admission/rotation.h"

namespace snug {

/// Keeps the MutatingWebhookConfiguration current: all of it, only its CA bundle, or none of it, as the flags say.
/// It deletes nothing, and changes nothing that another program or another install of snug made.
class Registration {
 public:
  Registration(kube::Client client, const AdmissionOptions& options, Scope scope);

  /// Gives what went wrong, if anything.
  Task<std::optional<std::string>> publish(std::string authorities);

 private:
  /// Each gives the write that is due, if any, and throws `std::runtime_error` if the object is not snug's.
  std::optional<kube::Request> whole(const kube::Reply& found, const std::string& authorities);
  std::optional<kube::Request> bundle_only(const kube::Reply& found, const std::string& authorities);
  std::string next_bundle(Json webhook, const std::string& authorities);
  bool leads_here(Json webhook) const;

  kube::Client client_;
  const AdmissionOptions& options_;
  Scope scope_;
  std::string path_;
  BundleKeeper bundle_;
};

}  // namespace snug
