#include <fmt/format.h>

#include <algorithm>

#include "model/fit/rules.h"
#include "model/quantity.h"
#include "model/sizes.h"

namespace snug::fitting {
namespace {

/// A value that may fall as far as `least`.
template <Unit U>
struct Share {
  const Slot<U>* slot;
  U* value;
  U least;
};

/// Whether `container` runs while `init` does, or, for a null `init`, once the pod has started.
bool runs_beside(const Container& container, const Container* init) {
  if (container.kind == ContainerKind::init) {
    return &container == init;
  }
  return init == nullptr || (container.kind == ContainerKind::native_sidecar && &container < init);
}

/// Each keeps the same fraction of what it has above its least, and together they use all of `room`.
template <Unit U>
void share_out(const std::vector<Share<U>>& shares, U room) {
  __int128 wanted = 0;
  for (const Share<U>& share : shares) {
    wanted += (*share.value - share.least).count();
    room -= share.least;
  }
  __int128 left = std::max(room, U{}).count();
  for (const Share<U>& share : shares) {
    const __int128 own = (*share.value - share.least).count();
    const __int128 kept = left >= wanted ? own : own * left / wanted;
    *share.value = share.least + U::saturated(kept);
    wanted -= own;
    left -= kept;
  }
}

template <Unit U>
void cap_beside(const Container* init, const Pod& pod, Side side, std::vector<Share<U>> shares, U room) {
  std::erase_if(shares, [&](const Share<U>& share) { return !runs_beside(*share.slot->container, init); });
  for (const Container& container : pod.containers) {
    const bool fixed =
        std::ranges::none_of(shares, [&](const Share<U>& share) { return share.slot->container == &container; });
    if (fixed && runs_beside(container, init)) {
      room -= or_zero<U>(container.resources.*side);
    }
  }
  share_out(shares, room);
}

template <Unit U>
void cap_each_phase(const Pod& pod, Side side, const std::vector<Share<U>>& shares, U room) {
  for (const Container& container : pod.containers) {
    if (container.kind == ContainerKind::init) {
      cap_beside(&container, pod, side, shares, room);
    }
  }
  cap_beside(nullptr, pod, side, shares, room);
}

/// What containers request less than their templates.
template <Unit U>
U lent(const Draft& draft) {
  const Terms& terms = draft.in.terms;
  U total{};
  for (std::size_t i = 0; i < draft.pod.containers.size(); ++i) {
    const U from_template = or_zero<U>(template_of(terms.pod.containers[i], terms).size.requests);
    total += std::max(from_template - or_zero<U>(draft.pod.containers[i].resources.requests), U{});
  }
  return total;
}

template <Unit U>
U room_under(const Ceiling& ceiling, Side side, const Draft& draft) {
  const U most = (ceiling.most.*side).of<U>().value_or(U::max());
  if (ceiling.counts_allocated) {
    const auto total = [&](const Pod& pod) { return or_zero<U>(containers_total(pod).*side); };
    return std::max({most, total(with_allocated(draft.in.terms.pod)), total(draft.before)}) -
           (total(with_allocated(draft.pod)) - total(draft.pod));
  }
  return ceiling.keeps <= Keeps::what_it_has ? std::max(most, or_zero<U>(containers_total(draft.before).*side)) : most;
}

template <Unit U>
U kept_of(const Slot<U>& slot, Side side, Keeps keeps) {
  const U had = or_zero<U>(slot.had.*side);
  const U from_template = std::max(had, or_zero<U>(slot.origin.proven.*side));
  const bool is_limit = side == &Resources::limits || slot.tied;
  switch (keeps) {
    case Keeps::what_kills_called_for:
      return is_limit ? std::max(from_template, slot.urgent_limit) : from_template;
    case Keeps::the_template:
      return from_template;
    case Keeps::what_it_has_or_kills_called_for:
      return is_limit ? std::max(had, slot.urgent_limit) : had;
    case Keeps::what_it_has:
      return had;
    case Keeps::what_peers_have:
      return std::min(had, (slot.peers.*side).template of<U>().value_or(had));
    case Keeps::what_its_rule_keeps:
      return is_limit ? slot.kept_limit : U{};
    case Keeps::nothing:
      break;
  }
  return {};
}

/// Brings one side of the pod under the ceiling, as far as `keeps` and `least_of` each slot allow.
template <Unit U>
void cap(Draft& draft, const Ceiling& ceiling, Side side, Keeps keeps, const auto& least_of) {
  if (!(ceiling.most.*side).of<U>()) {
    return;
  }
  const bool limits = side == &Resources::limits;
  std::vector<Share<U>> shares;
  std::vector<U> wanted;
  for (const Slot<U>& slot : draft.slots.of<U>()) {
    if (!limits || slot.writes_limit) {
      U& value = limits ? slot.limit() : slot.request();
      shares.push_back({&slot, &value, std::min(value, std::max(least_of(slot), kept_of(slot, side, keeps)))});
      wanted.push_back(value);
    }
  }
  // A container may always return to its template, so no other grows into what it has lent.
  const U reserved = keeps == Keeps::what_kills_called_for && !limits ? lent<U>(draft) : U{};
  cap_each_phase(draft.pod, side, shares, room_under<U>(ceiling, side, draft) - reserved);
  for (std::size_t i = 0; i < shares.size(); ++i) {
    if (*shares[i].value < wanted[i]) {
      draft.cut(*shares[i].slot, ceiling.reason,
                fmt::format("a {} of {} wanted, but {} has room for {}", limits ? "limit" : "request",
                            to_text(wanted[i]), ceiling.source, to_text(*shares[i].value)));
    }
  }
}

/// Growth is given up first.
void in_stages(const Ceiling& ceiling, const auto& stage) {
  if (ceiling.keeps > Keeps::what_it_has) {
    stage(Keeps::what_it_has);
  }
  stage(ceiling.keeps);
}

}  // namespace

Resources containers_total(const Pod& pod) {
  const Pod bare{.containers = pod.containers};
  const Totals requests = total_requests(bare);
  const Totals limits = total_limits(bare);
  return {{requests.cpu, requests.memory}, {limits.cpu, limits.memory}};
}

Pod with_allocated(const Pod& pod) {
  Pod counted{.containers = pod.containers, .pod_resources = pod.pod_resources, .overhead = pod.overhead};
  for (Container& container : counted.containers) {
    const Resources in_force = resources_in_force(container);
    for_each_resource([&]<Unit U>(U) {
      Resources& size = container.resources;
      size.requests.of<U>() =
          std::max({size.requests.of<U>(), in_force.requests.of<U>(), container.status.allocated.of<U>()});
      size.limits.of<U>() = std::max(size.limits.of<U>(), in_force.limits.of<U>());
    });
  }
  return counted;
}

Resources injected_later(const Inputs& in) { return in.surroundings.peers->injected_after(in.terms.pod); }

Resources beside_containers(const Inputs& in) {
  return sum(injected_later(in), {in.terms.pod.overhead, in.terms.pod.overhead});
}

Ceiling on_containers(Ceiling ceiling, const Pod& pod, const Resources& beside) {
  for (const Side side : {&Resources::requests, &Resources::limits}) {
    for_each_resource([&]<Unit U>(U) {
      std::optional<U>& most = (ceiling.most.*side).of<U>();
      most =
          most && !(pod.pod_resources.*side).of<U>() ? std::optional(*most - or_zero<U>(beside.*side)) : std::nullopt;
    });
  }
  return ceiling;
}

void cap_requests(Draft& draft, const Ceiling& ceiling) {
  in_stages(ceiling, [&](Keeps keeps) {
    for_each_resource([&]<Unit U>(U) {
      cap<U>(draft, ceiling, &Resources::requests, keeps, [](const Slot<U>& slot) { return slot.least_request; });
    });
  });
}

/// Limits first give up their distance from the requests. Only then do they take the requests down with them.
void cap_limits(Draft& draft, const Ceiling& ceiling) {
  in_stages(ceiling, [&](Keeps keeps) {
    for_each_resource([&]<Unit U>(U) {
      cap<U>(draft, ceiling, &Resources::limits, keeps,
             [](const Slot<U>& slot) { return std::max(slot.least_limit, slot.request()); });
      cap<U>(draft, ceiling, &Resources::limits, keeps,
             [](const Slot<U>& slot) { return std::max(slot.least_limit, slot.least_request); });
    });
  });
  draft.for_each_slot([](const auto& slot) {
    if (slot.writes_limit) {
      slot.request() = std::min(slot.request(), slot.limit());
    }
  });
}

bool breaks(const Draft& draft, const Ceiling& ceiling) {
  if (ceiling.keeps < Keeps::what_it_has) {
    return false;
  }
  const Resources total = containers_total(draft.pod);
  bool broken = false;
  for (const Side side : {&Resources::requests, &Resources::limits}) {
    for_each_resource(
        [&]<Unit U>(U) { broken = broken || or_zero<U>(total.*side) > room_under<U>(ceiling, side, draft); });
  }
  return broken;
}

}  // namespace snug::fitting
