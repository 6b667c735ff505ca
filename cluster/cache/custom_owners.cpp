#include "cluster/cache/custom_owners.h"

#include <fmt/format.h>

#include "cluster/cache/fields.h"
#include "cluster/cache/kinds.h"
#include "cluster/cache/mirror.h"

namespace snug {
namespace {

using namespace std::chrono_literals;

constexpr Duration retry_period = 30s;
constexpr Duration least_pause = 1s;
constexpr Duration patience = 30s;

bool is_custom(const OwnerRef& owner) { return !owner.group.empty() && !is_well_known(owner.group, owner.kind); }

}  // namespace

CustomOwners::CustomOwners(const Executor& executor, kube::Client client, Scope scope, Cache& cache)
    : client_(std::move(client)), executor_(executor), scope_(std::move(scope)), cache_(cache) {
  cache.subscribe([this, &cache, alive = std::weak_ptr(alive_)](const Key& key, Urgency) {
    const Desk::Errand errand(cache.desk);
    if (const Vpa* vpa = alive.expired() ? nullptr : cache.vpas.find(key); vpa && is_custom(vpa->target_ref)) {
      changed_.notify();
    }
  });
  spawn(executor, run());
}

std::optional<std::string> CustomOwners::problem(const OwnerRef& owner) const {
  if (is_well_known(owner.group, owner.kind)) {
    return std::nullopt;
  }
  if (!is_custom(owner)) {
    return fmt::format("kind {} in the core API group owns no pods; check targetRef.kind and apiVersion", owner.kind);
  }
  const auto found = kinds_.find({owner.group, owner.kind});
  if (found == kinds_.end()) {
    return std::nullopt;
  }
  const Kind& kind = found->second;
  if (!kind.watch) {
    return kind.problem.empty() ? std::nullopt : std::optional(kind.problem);
  }
  if (const auto plural = forbidden(owner)) {
    return fmt::format("snug may not list {}; add that kind to the chart's customOwners", *plural);
  }
  const auto& error = kind.watch->last_error();
  return error ? std::optional(error->describe()) : std::nullopt;
}

std::optional<std::string> CustomOwners::forbidden(const OwnerRef& owner) const {
  const auto found = kinds_.find({owner.group, owner.kind});
  if (found == kinds_.end() || !found->second.watch) {
    return std::nullopt;
  }
  const auto& error = found->second.watch->last_error();
  return error && error->status == 403 ? std::optional(found->second.plural + "." + owner.group) : std::nullopt;
}

Task<> CustomOwners::catch_up() {
  changed_.notify();
  for (const Instant deadline = steady_now() + patience; !settled() && steady_now() < deadline;) {
    co_await sleep(20ms);
  }
}

bool CustomOwners::settled() const {
  const auto was_tried = [this](const GroupKind& name) {
    const auto found = kinds_.find(name);
    if (found == kinds_.end()) {
      return false;
    }
    const Kind& kind = found->second;
    return kind.watch ? kind.watch->synced() || kind.watch->last_error() : !kind.problem.empty();
  };
  const auto has_vpa = [this](const Key& key) {
    const Owner* owner = cache_.owners.find(key);
    return owner && !cache_.vpas_above(key.ns, owner->self).empty();
  };
  return std::ranges::all_of(wanted_kinds(), was_tried) && std::ranges::none_of(unread_scales_, has_vpa) &&
         !reading_scales_;
}

Task<> CustomOwners::run() {
  for (;;) {
    co_await changed_.wait(retry_period);
    for (const GroupKind& name : wanted_kinds()) {
      if (!kinds_[name].watch && kinds_[name].ask_again <= steady_now()) {
        co_await discover(name);
      }
    }
    reading_scales_ = true;
    co_await read_scales();
    reading_scales_ = false;
    co_await sleep(least_pause);
  }
}

std::set<CustomOwners::GroupKind> CustomOwners::wanted_kinds() const {
  std::set<GroupKind> wanted;
  for (const std::string& ns : cache_.family().namespaces()) {
    std::set<GroupKind> kinds;
    bool has_custom_target = false;
    for (const auto& [key, kin] : cache_.family().in(ns)) {
      if (const OwnerRef owner = owner_named(key); is_custom(owner)) {
        kinds.emplace(owner.group, owner.kind);
        has_custom_target = has_custom_target || !kin.vpas.empty();
      }
    }
    const bool has_quota = !cache_.quotas.in(ns).empty();
    for (const auto& [group, kind] : kinds) {
      if (has_custom_target || (has_quota && is_rolling_kind(group, kind))) {
        wanted.emplace(group, kind);
      }
    }
  }
  return wanted;
}

Task<> CustomOwners::discover(GroupKind name) {
  Kind& kind = kinds_[name];
  kind.ask_again = steady_now() + retry_period - least_pause;
  const kube::Reply group = co_await client_.send(kube::get("/apis/" + http::escape(name.first)));
  const JsonDocument versions = group.json();
  for (const Json version : versions["versions"].items()) {
    const std::string api_version = version["groupVersion"].string();
    const JsonDocument served = (co_await client_.send(kube::get("/apis/" + api_version))).json();
    const auto resources = served["resources"].items();
    const auto resource = std::ranges::find_if(resources, [&](Json candidate) {
      return candidate["kind"].text() == name.second && candidate["namespaced"].is_true() &&
             candidate["name"].text().find('/') == std::string_view::npos;
    });
    if (resource != resources.end()) {
      kind.api_version = api_version;
      kind.plural = (*resource)["name"].string();
      kind.scalable =
          std::ranges::any_of(resources, [&](Json other) { return other["name"].text() == kind.plural + "/scale"; });
      follow(name, kind);
      co_return;
    }
  }
  kind.problem = group.ok() || group.status == 404
                     ? fmt::format("the cluster serves no namespaced kind {} in API group {}", name.second, name.first)
                     : group.describe();
}

void CustomOwners::follow(const GroupKind& name, Kind& kind) {
  Decoder<Owner> decoder = owner_decoder(name.first, name.second);
  decoder.value = [this, plain = decoder, scalable = kind.scalable](Json object) {
    Owner owner = plain.value(object);
    const Key key = plain.key(object);
    if (scalable) {
      if (const Owner* known = cache_.owners.find(key)) {
        owner.replicas = owner.replicas ? owner.replicas : known->replicas;
        owner.selector = known->selector;
      }
      unread_scales_.insert(key);
    }
    changed_.notify();
    return owner;
  };
  const kube::Collection collection{.path = kube::path_of(kind.api_version, scope_.only, kind.plural),
                                    .field_selector = scope_.field_selector()};
  kind.watch = std::make_unique<kube::Watch>(executor_, client_, collection, mirror(cache_.owners, std::move(decoder)));
}

Task<> CustomOwners::read_scales() {
  std::erase_if(unread_scales_, [this](const Key& key) { return !cache_.owners.contains(key); });
  for (const Key& key : std::set(unread_scales_)) {
    const Owner* owner = cache_.owners.find(key);
    if (!owner || cache_.vpas_above(key.ns, owner->self).empty()) {
      continue;
    }
    unread_scales_.erase(key);
    const Kind& kind = kinds_.at({owner->self.group, owner->self.kind});
    const kube::Reply reply = co_await client_.send(
        kube::get(kube::path_of(kind.api_version, key.ns, kind.plural, owner->self.name, "scale")));
    if (reply.transient()) {
      unread_scales_.insert(key);
    }
    if (const Owner* current = cache_.owners.find(key); current && reply.ok()) {
      const JsonDocument scale = reply.json();
      Owner scaled = *current;
      scaled.replicas = decode_int(scale["spec"]["replicas"]).value_or(0);
      if (auto selector = parse_selector(scale["status"]["selector"].text()); selector && !selector->empty()) {
        scaled.selector = std::move(selector);
      }
      cache_.owners.put(key, std::move(scaled));
    }
  }
}

}  // namespace snug
