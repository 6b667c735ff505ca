#pragma once

#include <set>

#include "test/unit/builders.h"
#include "test/unit/model/scene.h"

/// The words in which the model's tests state their cases.
namespace snug::test {

using namespace std::chrono_literals;
using Reasons = std::set<Reason>;

inline const ContainerBuilder app = container("app");

inline VpaBuilder proportional() { return vpa().with_limits(LimitRule::proportional); }

/// snug's own targets for `app`, after a week with those peaks.
inline VpaBuilder after_a_week(const auto target, const auto peak) {
  return vpa().with_target("app", target).with_a_week_of("app", peak);
}

/// A kill has just called for that limit.
inline VpaBuilder after_a_kill(const VpaBuilder& before, Bytes limit, Time until = noon + 1h) {
  return before.observing("app", [&](ContainerObserved& seen) {
    seen.kill_limit = limit;
    seen.kill_limit_until = until;
  });
}

inline PodTemplate owner_of(const Container& only) { return {.containers = {{only.name, only.resources}}}; }

inline Hpa hpa_on(Resource resource, int max_replicas = 0) {
  return {.max_replicas = max_replicas,
          .utilisation = {{"", {resource == Resource::cpu, resource == Resource::memory}}}};
}

/// A running pod that arrived as `origin`, and is now as `present`.
inline PodBuilder sized(const Container& origin, const Container& present) {
  return pod(present).from_webhook(origin).running();
}

/// What each container of the pod uses.
inline Ask using_now(const Pod& live, const Amounts& used) {
  Ask ask;
  for (const Container& each : live.containers) {
    if (used.memory) {
      ask.memory[each.name] = {.latest = *used.memory, .peak = *used.memory};
    }
    if (used.cpu) {
      ask.cpu_peaks[each.name] = *used.cpu;
    }
  }
  return ask;
}

inline constexpr Amounts idle{1_m, 10_Mi};

inline Fit created(const Pod& fresh, const Vpa& autoscaler, const Around& around = {}) {
  return Scene(as_arrived(fresh, around.limit_ranges), autoscaler, around, noon).create();
}

/// A pod with neither a record nor an owner is taken to be as it reached the webhook.
inline Fit resized(const PodBuilder& live, const Vpa& autoscaler, const Around& around = {},
                   const Amounts& used = idle) {
  const PodBuilder known = live.record.original.empty() && !around.owner ? live.from_webhook() : live;
  return Scene(known.running(), autoscaler, around, noon).resize(using_now(live, used));
}

/// One container's size, and the reasons for the pod's.
struct Outcome {
  Resources size;
  Reasons why;

  bool operator==(const Outcome&) const = default;
};

inline Outcome outcome_of(const Fit& fit, const std::string& name) {
  Outcome outcome{fit.sizes.at(name)};
  for (const Cut& cut : fit.cuts) {
    outcome.why.insert(cut.reason);
  }
  return outcome;
}

/// `CHECK(fit == gives(app.cpu(1_cores), {Reason::quota}))`.
struct Expected {
  std::string container;
  Outcome outcome;

  friend bool operator==(const Fit& fit, const Expected& expected) {
    return outcome_of(fit, expected.container) == expected.outcome;
  }
};

inline Expected gives(const Container& expected, const Reasons& why = {}) {
  return {expected.name, {expected.resources, why}};
}

}  // namespace snug::test

namespace Catch {

template <>
struct StringMaker<snug::Fit> {
  static std::string convert(const snug::Fit& fit) {
    std::string text = Detail::stringify(fit.sizes);
    for (const snug::Cut& cut : fit.cuts) {
      text += " [" + Detail::stringify(cut.reason) + ": " + cut.detail + "]";
    }
    return text;
  }
};

template <>
struct StringMaker<snug::test::Expected> {
  static std::string convert(const snug::test::Expected& expected) {
    return expected.container + ": " + to_string(expected.outcome.size) + " " + Detail::stringify(expected.outcome.why);
  }
};

}  // namespace Catch
