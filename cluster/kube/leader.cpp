#include "cluster/kube/leader.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <nlohmann/json.hpp>

#include "cluster/kube/backoff.h"
#include "platform/json/quote.h"
#include "platform/json/time_text.h"
#include "platform/log/log.h"

namespace snug::kube {

namespace {

/// A restarted container has the same host name, but must not take its predecessor's lease for its own.
std::string new_identity() {
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  return fmt::format("{}_{:08x}", host.data(), std::random_device{}());
}

nlohmann::json editable(Json lease) {
  return lease.is_object() ? nlohmann::json::parse(lease.dump()) : nlohmann::json::object();
}

}  // namespace

void declare_leader_flags(Flags& flags, LeaderOptions& options) {
  flags.add("--leader-elect", options.enabled, "Recommend and update only while holding a Lease; for several replicas");
  flags.add("--leader-elect-lease-duration", options.lease_duration, "How long others wait for a silent leader");
  flags.add("--leader-elect-renew-deadline", options.renew_deadline,
            "How long a leader goes on acting without renewing its lease");
  flags.add("--leader-elect-retry-period", options.retry_period, "How often the lease is renewed or asked for");
  flags.add_choice("--leader-elect-resource-lock", options.lock, {"leases"}, "The kind of the lock");
  flags.add("--leader-elect-resource-namespace", options.ns, "The lease's namespace");
  flags.add("--leader-elect-resource-name", options.name, "The lease's name");
}

struct Leader::State {
  bool unopposed() const { return !options.enabled || client.read_only(); }
  bool is_leader() const { return !stopped && (unopposed() || steady_now() < leads_until); }

  static Task<> campaign(std::shared_ptr<State> self) {
    self->announce();
    while (!self->stopped && !self->unopposed()) {
      co_await self->acquire_or_renew();
      self->announce();
      co_await self->stopping.wait(jittered(self->options.retry_period));
      self->announce();
    }
    self->ended.notify();
  }

  void announce() {
    if (stopped || announced == is_leader()) {
      return;
    }
    announced = !announced;
    if (!unopposed()) {
      log::info(announced ? "became the leader" : "no longer the leader",
                {{"lease", options.ns + "/" + options.name}, {"identity", identity}});
    }
    if (changed) {
      changed(announced);
    }
  }

  Task<> acquire_or_renew() {
    if (!holds() && (!co_await look() || held_by_another() || stopped)) {
      co_return;
    }
    const Instant asked = steady_now();
    const bool exists = lease.root().is_object();
    const Reply reply = co_await send(exists ? put(path(options.name), claim()) : post(path(""), claim()));
    if (reply.ok()) {
      see(reply.json());
      leads_until = asked + options.renew_deadline;
    } else if (reply.status == 409 || reply.status == 404) {
      co_await look();
    }
  }

  Task<bool> look() {
    const Reply reply = co_await send(get(path(options.name)));
    if (reply.ok()) {
      see(reply.json());
    } else if (reply.status == 404) {
      // The holder of a deleted lease does not know yet, so `taken_until` stands.
      lease = JsonDocument("null");
    }
    co_return reply.ok() || reply.status == 404;
  }

  void see(JsonDocument latest) {
    const bool renewed = latest["spec"].dump() != lease["spec"].dump();
    lease = std::move(latest);
    if (holds()) {
      taken_until = {};
      return;
    }
    leads_until = {};
    if (renewed) {
      const bool free = lease["spec"]["holderIdentity"].text().empty();
      const std::int64_t seconds = free ? 0 : lease["spec"]["leaseDurationSeconds"].integer().value_or(0);
      taken_until = steady_now() + std::chrono::seconds(seconds);
    }
  }

  bool holds() const { return lease["spec"]["holderIdentity"].text() == identity; }
  bool held_by_another() const { return steady_now() < taken_until; }

  std::string claim() const {
    nlohmann::json next = editable(lease.root());
    next["apiVersion"] = "coordination.k8s.io/v1";
    next["kind"] = "Lease";
    next["metadata"]["name"] = options.name;
    next["metadata"]["labels"]["app.kubernetes.io/managed-by"] = "snug";
    nlohmann::json& spec = next["spec"];
    spec["holderIdentity"] = identity;
    spec["leaseDurationSeconds"] = std::chrono::ceil<std::chrono::seconds>(options.lease_duration).count();
    spec["renewTime"] = to_rfc3339_micro(now());
    if (!holds()) {
      spec["acquireTime"] = spec["renewTime"];
      spec["leaseTransitions"] = lease["spec"]["leaseTransitions"].integer().value_or(-1) + 1;
    }
    return json_text(next);
  }

  static Task<> release(std::shared_ptr<State> self) {
    const bool running = !std::exchange(self->stopped, true);
    self->stopping.notify();
    if (!running || self->unopposed()) {
      co_return;
    }
    co_await self->ended.wait(self->options.renew_deadline);
    if (co_await self->look() && self->holds()) {
      nlohmann::json freed = editable(self->lease.root());
      freed["spec"]["holderIdentity"] = "";
      freed["spec"]["leaseDurationSeconds"] = 1;
      co_await self->send(put(self->path(self->options.name), json_text(freed)));
    }
  }

  std::string path(std::string_view name) const {
    return path_of("coordination.k8s.io/v1", options.ns, "leases", name);
  }

  Task<Reply> send(Request request) {
    request.timeout = options.renew_deadline / 2;
    Reply reply = co_await client.send(urgent(std::move(request)));
    const bool expected =
        reply.ok() || reply.status == 409 || (reply.status == 404 && reply.request.starts_with("GET"));
    if (!expected && steady_now() >= next_warning) {
      next_warning = steady_now() + std::chrono::minutes(1);
      log::warning("leader election failed, and will be retried", {{"error", reply.describe()}});
    }
    co_return reply;
  }

  Client client;
  LeaderOptions options;
  std::function<void(bool)> changed;

  std::string identity = new_identity();
  JsonDocument lease{"null"};  ///< As last seen.
  Instant leads_until;
  Instant taken_until;
  Instant next_warning;
  Signal stopping;
  Signal ended;
  bool announced = false;
  bool stopped = false;
};

Leader::Leader(const Executor& executor, Client client, LeaderOptions options, std::function<void(bool)> changed) {
  if (options.enabled &&
      (options.lease_duration <= options.renew_deadline || options.renew_deadline <= options.retry_period)) {
    throw std::invalid_argument(
        "--leader-elect-lease-duration must exceed --leader-elect-renew-deadline, which must exceed "
        "--leader-elect-retry-period");
  }
  state_ = std::make_shared<State>(State{std::move(client), std::move(options), std::move(changed)});
  spawn(executor, State::campaign(state_));
}

Leader::~Leader() {
  state_->stopped = true;
  state_->stopping.notify();
}

bool Leader::is_leader() const { return state_->is_leader(); }

Task<> Leader::release() { return State::release(state_); }

}  // namespace snug::kube
