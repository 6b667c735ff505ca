#pragma once

#include <catch2/catch.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "model/pod.h"
#include "model/quantity.h"
#include "model/reason.h"
#include "model/vpa.h"

/// Each builder is the thing that it builds, so it can be passed as one and its fields can be set directly.
namespace snug::test {

inline constexpr Time noon =
    std::chrono::sys_days(std::chrono::year(2026) / std::chrono::March / 2) + std::chrono::hours(12);
inline constexpr std::nullopt_t none = std::nullopt;

template <class Self>
class Fluent {
 public:
  /// A copy with any other change: `.with([](Pod& pod) { pod.deleting = true; })`.
  Self with(const auto& change) const {
    Self copy = static_cast<const Self&>(*this);
    change(copy);
    return copy;
  }
};

struct ContainerBuilder : Container, Fluent<ContainerBuilder> {
  /// A request, and a limit if one is given.
  ContainerBuilder cpu(std::optional<Millicores> request, std::optional<Millicores> limit = none) const {
    return with(
        [&](Container& c) { std::tie(c.resources.requests.cpu, c.resources.limits.cpu) = std::pair(request, limit); });
  }
  ContainerBuilder memory(std::optional<Bytes> request, std::optional<Bytes> limit = none) const {
    return with([&](Container& c) {
      std::tie(c.resources.requests.memory, c.resources.limits.memory) = std::pair(request, limit);
    });
  }
  ContainerBuilder restarts_on(Resource resource) const {
    return with([&](Container& c) {
      (resource == Resource::cpu ? c.restarts_on_resize.cpu : c.restarts_on_resize.memory) = true;
    });
  }
  ContainerBuilder init() const {
    return with([](Container& c) { c.kind = ContainerKind::init; });
  }
  ContainerBuilder native_sidecar() const {
    return with([](Container& c) { c.kind = ContainerKind::native_sidecar; });
  }
  /// Added by a webhook that runs after snug's.
  ContainerBuilder injected() const {
    return with([](Container& c) { c.unobserved = true; });
  }
  ContainerBuilder skip() const {
    return with([](Container& c) { c.skipped = true; });
  }
  ContainerBuilder jvm(std::optional<Bytes> max_heap = none) const {
    return with([&](Container& c) { c.runtime = {.jvm = true, .max_heap = max_heap}; });
  }
  ContainerBuilder probed() const {
    return with([](Container& c) { c.has_liveness_probe = true; });
  }
};

inline ContainerBuilder container(std::string name) { return {Container{.name = std::move(name)}}; }

struct PodBuilder : Pod, Fluent<PodBuilder> {
  PodBuilder named(const std::string& name) const {
    return with([&](Pod& p) { std::tie(p.key.name, p.uid) = std::pair(name, "uid-" + name); });
  }
  PodBuilder labelled(const std::string& name, const std::string& value) const {
    return with([&](Pod& p) { p.labels.emplace_back(name, value); });
  }
  PodBuilder owned_by(const std::string& group, const std::string& kind) const {
    return with([&](Pod& p) { p.owner = OwnerRef{group, kind, "web"}; });
  }
  /// It reached snug's webhook at its present size.
  PodBuilder from_webhook() const {
    return with([](Pod& p) { p.record = {.original = sizes_of(p), .from_webhook = true, .intended = sizes_of(p)}; });
  }
  /// The same, but that one container arrived as `origin`, and snug gave it its present size.
  PodBuilder from_webhook(const Container& origin) const {
    return (record.from_webhook ? *this : from_webhook()).with([&](Pod& p) {
      p.record.original[origin.name] = origin.resources;
    });
  }
  /// Scheduled and Ready, with its spec in force.
  PodBuilder running(Time since = noon - std::chrono::hours(24)) const {
    return with([&](Pod& p) {
      p.node = "node-1";
      p.phase = Phase::running;
      p.created = p.ready_changed = since;
      p.started = since;
      p.ready = p.admitted = true;
      p.generation = p.observed_generation = 1;
      for (Container& c : p.containers) {
        c.status = {.in_force = c.resources, .allocated = c.resources.requests, .ready = true, .running_since = since};
      }
    });
  }
};

/// A pod of the ReplicaSet `web-1`, as admission sees it.
inline PodBuilder pod(std::vector<Container> containers) {
  return {Pod{.key = {"shop", "web-1-a"},
              .uid = "uid-web-1-a",
              .owner = OwnerRef{"apps", "ReplicaSet", "web-1"},
              .containers = std::move(containers)}};
}

inline PodBuilder pod(const Container& only) { return pod(std::vector{only}); }

struct PolicyBuilder : ContainerPolicy, Fluent<PolicyBuilder> {
  template <Unit U>
  PolicyBuilder at_least(U amount) const {
    return with([&](ContainerPolicy& p) { p.min_allowed.of<U>() = amount; });
  }
  template <Unit U>
  PolicyBuilder at_most(U amount) const {
    return with([&](ContainerPolicy& p) { p.max_allowed.of<U>() = amount; });
  }
  PolicyBuilder controls_only(Resource resource) const {
    return with([&](ContainerPolicy& p) { p.controlled = {resource == Resource::cpu, resource == Resource::memory}; });
  }
  PolicyBuilder only_requests() const {
    return with([](ContainerPolicy& p) { p.requests_only = true; });
  }
  PolicyBuilder turned_off() const {
    return with([](ContainerPolicy& p) { p.off = true; });
  }
};

inline PolicyBuilder policy(std::string name = "*") { return {ContainerPolicy{.container = std::move(name)}}; }

struct VpaBuilder : Vpa, Fluent<VpaBuilder> {
  VpaBuilder with_policy(const ContainerPolicy& added) const {
    return with([&](Vpa& v) { v.policies.push_back(added); });
  }
  /// Recommends exactly that: both bounds equal the target.
  template <Unit... U>
  VpaBuilder with_target(const std::string& name, U... amounts) const {
    return with([&](Vpa& v) {
      ContainerRecommendation& advice = v.recommendation[name];
      for (Amounts* each : {&advice.target, &advice.lower_bound, &advice.upper_bound, &advice.uncapped_target}) {
        ((each->of<U>() = amounts), ...);
      }
    });
  }
  /// Changes what snug's recommender has observed of the container. Without any, targets are another recommender's.
  VpaBuilder observing(const std::string& name, const auto& change) const {
    return with([&](Vpa& v) {
      v.observed = v.observed.value_or(Observed{});
      change(v.observed->containers[name]);
    });
  }
  /// Less than `--min-history`, with those peaks.
  template <Unit... U>
  VpaBuilder young(const std::string& name, U... peaks) const {
    return observing(name, [&](ContainerObserved& seen) {
      seen.young = true;
      seen.long_history = {};
      ((seen.peak.of<U>() = peaks), ...);
    });
  }
  /// Enough for requests to fall.
  template <Unit... U>
  VpaBuilder with_a_day_of(const std::string& name, U... peaks) const {
    return young(name, peaks...).observing(name, [](ContainerObserved& seen) { seen.young = false; });
  }
  /// Enough for limits to fall too.
  template <Unit... U>
  VpaBuilder with_a_week_of(const std::string& name, U... peaks) const {
    return with_a_day_of(name, peaks...).observing(name, [](ContainerObserved& seen) {
      seen.long_history = {true, true};
    });
  }
  VpaBuilder with_limits(LimitRule rule) const {
    return with([&](Vpa& v) { v.limits = {rule, rule}; });
  }
};

/// A VPA for the Deployment `web`.
inline VpaBuilder vpa(UpdateMode mode = UpdateMode::in_place_or_recreate) {
  return {Vpa{.key = {"shop", "web"}, .uid = "uid-web", .target_ref = {"apps", "Deployment", "web"}, .mode = mode}};
}

}  // namespace snug::test

namespace Catch {

template <snug::Resource R>
struct StringMaker<snug::Amount<R>> {
  static std::string convert(snug::Amount<R> amount) { return to_string(amount); }
};

template <snug::Resource R>
struct StringMaker<std::optional<snug::Amount<R>>> {
  static std::string convert(std::optional<snug::Amount<R>> amount) { return amount ? to_string(*amount) : "none"; }
};

template <class Cpu, class Memory>
struct StringMaker<snug::PerResource<Cpu, Memory>> {
  static std::string convert(const snug::PerResource<Cpu, Memory>& values) {
    return "cpu " + Detail::stringify(values.cpu) + ", memory " + Detail::stringify(values.memory);
  }
};

template <>
struct StringMaker<snug::Resources> {
  static std::string convert(const snug::Resources& resources) { return to_string(resources); }
};

template <class T>
struct StringMaker<std::pair<const std::string, T>> {
  static std::string convert(const std::pair<const std::string, T>& entry) {
    return entry.first + ": " + Detail::stringify(entry.second);
  }
};

template <>
struct StringMaker<snug::Reason> {
  static std::string convert(snug::Reason reason) { return std::string(text_of(reason).name); }
};

}  // namespace Catch
