#include "cluster/cache/feeds.h"

#include <fmt/format.h>

#include <algorithm>

#include "cluster/cache/events.h"
#include "cluster/cache/kinds.h"
#include "cluster/cache/mirror.h"
#include "platform/http/url.h"

namespace snug {
namespace {

/// A watch is known to be silent only once its window is over. Each window costs one request, so it is short only for
/// the kinds that snug acts on.
Duration window_for(std::string_view path) {
  const std::string_view plural = path.substr(path.rfind('/') + 1);
  const bool acted_on = plural == "pods" || plural == "verticalpodautoscalers" || plural == "poddisruptionbudgets";
  return std::chrono::seconds(acted_on ? 20 : 60);
}

}  // namespace

Decoder<Owner> owner_decoder(const std::string& group, const std::string& kind) {
  return {.value = [=](Json object) { return decode_owner(object, group, kind); },
          .key =
              [=](Json object) {
                const Key key = decode_key(object);
                return owner_key(key.ns, {.group = group, .kind = kind, .name = key.name});
              },
          .key_prefix = owner_key("", {.group = group, .kind = kind}).name};
}

std::vector<Feed> feeds_of(const Scope& scope, Cache& cache) {
  std::vector<Feed> feeds;
  const auto follow = [&]<class T>(kube::Collection collection, auto& store, Decoder<T> decoder) {
    feeds.push_back({std::move(collection), mirror(store, std::move(decoder))});
  };
  const auto in_scope = [&](std::string_view api_version, std::string_view plural) {
    return kube::Collection{.path = kube::path_of(api_version, scope.only, plural),
                            .field_selector = scope.field_selector()};
  };
  cache.sees_all_pods = scope.only.empty();
  // The pods of ignored namespaces take room on the nodes too.
  follow({.path = kube::path_of("v1", scope.only, "pods")}, cache.pods, Decoder<Pod>{decode_pod});
  follow(in_scope("autoscaling.k8s.io/v1", "verticalpodautoscalers"), cache.vpas, Decoder<Vpa>{decode_vpa});
  for (const OwnerKind& known : well_known_kinds) {
    const std::string group(known.group);
    follow(in_scope(group.empty() ? "v1" : group + "/v1", known.plural), cache.owners,
           owner_decoder(group, std::string(known.kind)));
  }
  follow(in_scope("v1", "limitranges"), cache.limit_ranges, Decoder<std::vector<LimitRangeItem>>{decode_limit_range});
  follow(in_scope("v1", "resourcequotas"), cache.quotas, Decoder<Quota>{decode_quota});
  follow(in_scope("policy/v1", "poddisruptionbudgets"), cache.pdbs, Decoder<Pdb>{decode_pdb});
  follow(in_scope("autoscaling/v2", "horizontalpodautoscalers"), cache.hpas, Decoder<Hpa>{decode_hpa});
  follow({.path = kube::path_of("v1", "", "nodes")}, cache.nodes, Decoder<Node>{decode_node});
  follow({.path = kube::path_of("v1", "", "namespaces"), .metadata_only = true}, cache.namespaces,
         Decoder<Namespace>{decode_namespace});
  follow({.path = kube::path_of(sizing_policy_api, "", sizing_policy_plural)}, cache.sizing_policies,
         Decoder<StoredPolicy>{decode_sizing_policy});
  feeds.back().may_be_missing = true;
  return feeds;
}

Feed event_feed(const Scope& scope, std::string field_selector, kube::ObjectHandler each) {
  // The API server has no cache of Events, so a list reads them all from etcd. One by name reads a single key.
  const std::string one_namespace = kube::path_of("v1", scope.only.empty() ? "default" : scope.only, "events");
  return {{.path = kube::path_of("v1", scope.only, "events"),
           .field_selector = std::move(field_selector),
           .version_source = http::with_query(one_namespace, {{"fieldSelector", "metadata.name=snug"}})},
          {.changed = std::move(each)}};
}

Feeds::Feeds(const Executor& executor, const kube::Client& client, const Scope& scope, Cache& cache)
    : cache_(cache), custom_owners_(executor, client, scope, cache) {
  for (Feed& feed : feeds_of(scope, cache)) {
    if (feed.may_be_missing) {
      optional_watches_.emplace_back(executor, client, feed.collection, std::move(feed.handlers));
    } else {
      watches_.emplace_back(executor, client, feed.collection, std::move(feed.handlers),
                            window_for(feed.collection.path));
    }
  }
  spawn(executor, await_first_lists());
}

void Feeds::look_for_upstream(const Executor& executor, const kube::Client& client, Duration period,
                              std::vector<Key> leases) {
  upstream_.emplace(executor, client, cache_, period, std::move(leases));
}

void Feeds::watch_own_webhook(const Executor& executor, const kube::Client& client, const std::string& name) {
  webhook_watch_.emplace(
      executor, client,
      kube::Collection{.path = kube::path_of("admissionregistration.k8s.io/v1", "", "mutatingwebhookconfigurations"),
                       .field_selector = "metadata.name=" + name},
      mirror(cache_.own_webhooks, Decoder<std::vector<WebhookReach>>{decode_webhook_reach}));
}

void Feeds::watch_events(const Executor& executor, const kube::Client& client, const Scope& scope) {
  for (Feed& feed : event_feeds(scope, cache_)) {
    event_watches_.emplace_back(executor, client, feed.collection, std::move(feed.handlers));
  }
}

/// Only the other objects tell which custom kinds there are to read.
Task<> Feeds::await_first_lists() {
  while (!fixed_kinds_listed()) {
    co_await sleep(std::chrono::milliseconds(20));
  }
  co_await custom_owners_.catch_up();
  synced_ = true;
}

bool Feeds::fixed_kinds_listed() const {
  // Events tell what caused a kill, so the first plan waits for them. But snug also works if it may not read them.
  const auto tried = [](const kube::Watch& watch) { return watch.synced() || watch.last_error(); };
  return (!upstream_ || upstream_->synced()) && (!webhook_watch_ || tried(*webhook_watch_)) &&
         std::ranges::all_of(event_watches_, tried) && std::ranges::all_of(watches_, &kube::Watch::synced) &&
         std::ranges::all_of(optional_watches_, &kube::OptionalWatch::settled);
}

bool Feeds::fresh() const {
  return std::ranges::all_of(watches_, &kube::Watch::fresh) &&
         std::ranges::all_of(optional_watches_, &kube::OptionalWatch::fresh);
}

std::optional<std::string> Feeds::problem() const {
  for (const kube::Watch& watch : watches_) {
    if (const auto& error = watch.last_error()) {
      return error->describe();
    }
  }
  return std::nullopt;
}

std::optional<std::string> Feeds::target_problem(const Vpa& vpa) const {
  return snug::target_problem(cache_, custom_owners_, vpa);
}

std::optional<std::string> target_problem(const Cache& cache, const CustomOwners& custom_owners, const Vpa& vpa) {
  const OwnerRef& target = vpa.target_ref;
  if (cache.owners.contains(owner_key(vpa.key.ns, target)) || !cache.pods_below(vpa.key.ns, target).empty()) {
    return std::nullopt;
  }
  return custom_owners.problem(target).value_or(
      fmt::format("{} {}/{} does not exist", target.kind, vpa.key.ns, target.name));
}

}  // namespace snug
