#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/fit.h"
#include "model/fit/limit_rule.h"

namespace snug::fitting {

using Side = Amounts Resources::*;

/// All that stays the same while one pod is fitted.
struct Inputs {
  const Aims& aims;
  const Terms& terms;
  const Surroundings& surroundings;
  const Ask* ask;  ///< Null for a pod that is being created.

  bool running() const { return ask != nullptr; }
};

/// One resource of one container that snug sizes. As in Kubernetes, a zero limit is no limit.
template <Unit U>
struct Slot {
  Container* container = nullptr;  ///< In the draft's pod, which holds the values being worked on.
  const ContainerPolicy* policy = nullptr;
  Resources had;
  Template origin;
  Resources peers;  ///< What the running pods of that template have.
  LimitFacts<U> facts;

  bool under_hpa = false;
  bool writes_limit = false;
  bool tied = false;  ///< The limit must equal the request.
  U least_request{};
  U most_request = U::max();
  U least_limit{};   ///< Never given up.
  U kept_limit{};    ///< What it had and its rule leaves it. A LimitRange's ratio holds the request up for it.
  U wished_limit{};  ///< Given up where a LimitRange or a quota is in the way.
  U urgent_limit{};  ///< What a kill or other harm has called for. Above it, a rise is for headroom alone.
  U most_limit = U::max();

  U& request() const { return *container->resources.requests.of<U>(); }
  /// Only where `writes_limit`.
  U& limit() const { return *container->resources.limits.of<U>(); }
  U had_request() const { return or_zero<U>(had.requests); }
  U had_limit() const { return or_zero<U>(had.limits); }
};

/// The limit that goes with the slot's request. Only `Proportional` takes it along when the request is cut.
template <Unit U>
U limit_of(const Slot<U>& slot) {
  const bool follows = slot.facts.rule == LimitRule::proportional;
  return std::max(slot.wished_limit, follows ? limit_for(slot.request(), slot.facts) : U{});
}

/// A pod on its way to its final size. Slots point into it, so it stays where it is.
struct Draft {
  Draft(const Inputs& inputs, const Pod& start) : in(inputs), before(start), pod(start) {}
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  void for_each_slot(const auto& rule) {
    for_each_resource([&]<Unit U>(U) {
      for (Slot<U>& slot : slots.of<U>()) {
        rule(slot);
      }
    });
  }

  template <Unit U>
  void cut(const Slot<U>& slot, Reason reason, std::string detail) {
    const auto same = [&](const Cut& each) {
      return each.container == slot.container->name && each.resource == U::resource && each.reason == reason;
    };
    if (std::ranges::none_of(cuts, same)) {
      cuts.push_back({slot.container->name, U::resource, reason, std::move(detail)});
    }
  }

  const Inputs& in;
  const Pod& before;
  Pod pod;
  PerResource<std::vector<Slot<Millicores>>, std::vector<Slot<Bytes>>> slots;
  std::vector<Cut> cuts;
};

/// How much a container keeps of what a ceiling has no room for, from most to least.
enum class Keeps : std::uint8_t {
  what_kills_called_for,
  the_template,
  what_it_has_or_kills_called_for,
  what_it_has,
  what_peers_have,
  what_its_rule_keeps,
  nothing
};

/// The most that a pod's containers may have together.
struct Ceiling {
  Reason reason{};
  std::string source;  ///< For people: `quota "compute"`.
  Resources most;
  Keeps keeps = Keeps::what_it_has;
  /// What a container gives up in this resize is not yet free for another, whose growth may be applied alone.
  bool counts_allocated = false;
};

}  // namespace snug::fitting
