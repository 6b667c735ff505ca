#include "controller/admission/lease.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "cluster/kube/ownership.h"
#include "platform/json/quote.h"
#include "platform/json/time_text.h"

namespace snug {
namespace {

/// How long another program's renewal keeps snug off a Lease: the default time-out of upstream's updater.
constexpr Duration foreign_hold = std::chrono::minutes(1);

std::string holder() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format("{}{}", holder_prefix, host.data());
}

Time renewed_at(Json lease) {
  return lease["spec"]["renewTime"].time().value_or(lease["metadata"]["creationTimestamp"].time().value_or(Time{}));
}

bool held_by_another(Json lease, const std::string& install) {
  const bool own = belongs_to(lease, install) && lease["spec"]["holderIdentity"].text().starts_with(holder_prefix);
  return !own && now() - renewed_at(lease) < foreign_hold;
}

std::string lease_text(const LeaseOptions& lease, const std::string& install) {
  return fmt::format(R"({{"apiVersion":"coordination.k8s.io/v1","kind":"Lease","metadata":{{"name":{},{}}},)"
                     R"("spec":{{"holderIdentity":{},"leaseDurationSeconds":{},"renewTime":"{}"}}}})",
                     json_quote(lease.name), ownership_text(install), json_quote(holder()),
                     std::chrono::ceil<std::chrono::seconds>(lease.period).count(), to_rfc3339_micro(now()));
}

std::string leases_path(const LeaseOptions& lease, std::string_view name = {}) {
  return kube::path_of("coordination.k8s.io/v1", lease.ns, "leases", name);
}

}  // namespace

Task<std::optional<std::string>> renew_lease(kube::Client client, LeaseOptions lease, std::string install) {
  const std::string path = leases_path(lease, lease.name);
  kube::Reply reply = co_await client.send(kube::urgent(kube::get(path)));
  if (reply.status == 404) {
    reply = co_await client.send(kube::urgent(kube::post(leases_path(lease), lease_text(lease, install))));
  } else if (reply.ok()) {
    const JsonDocument stored = reply.json();
    if (held_by_another(stored.root(), install)) {
      co_return fmt::format("{} renews the Lease {}/{}; to run beside it, choose another --status-lease-name",
                            stored["spec"]["holderIdentity"].text(), lease.ns, lease.name);
    }
    reply = co_await client.send(kube::urgent(kube::patch(path, kube::Patch::merge, lease_text(lease, install))));
  }
  // A conflict means that another replica has just created it.
  co_return reply.ok() || reply.status == 409 ? std::nullopt : std::optional(reply.describe());
}

AdmissionStatus::AdmissionStatus(const Executor& executor, const kube::Client& client, const AdmissionOptions& options,
                                 std::function<void()> recovered)
    : timeout_(options.required_lease.period), recovered_(std::move(recovered)) {
  // A dry run renews no Lease, and is there to show what a working install would do.
  if (!options.require_lease || client.read_only()) {
    valid_until_ = Instant::max();
    return;
  }
  const LeaseOptions& lease = options.required_lease;
  watch_.emplace(executor, client,
                 kube::Collection{.path = leases_path(lease), .field_selector = "metadata.name=" + lease.name},
                 kube::WatchHandlers{.changed = [this](Json changed) { observe(changed); },
                                     .removed = [this](Json) { valid_until_ = {}; }});
}

bool AdmissionStatus::works() const { return steady_now() < valid_until_; }

/// A renewal that is seen to happen counts from now, so the two clocks may differ. Only one that is found, at the start
/// or after a broken watch, goes by its timestamp.
void AdmissionStatus::observe(Json lease) {
  const Time renewed = renewed_at(lease);
  if (renewed == renewed_) {
    return;
  }
  const bool seen_to_happen = renewed_ && renewed > *renewed_ && watch_->fresh();
  const Duration age = seen_to_happen ? Duration{} : std::min(std::chrono::abs(now() - renewed), timeout_);
  const bool worked = works();
  renewed_ = renewed;
  valid_until_ = steady_now() + timeout_ - age;
  if (!worked && works()) {
    recovered_();
  }
}

}  // namespace snug
