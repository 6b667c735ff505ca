#include "model/aim.h"

#include "model/following.h"
#include "model/hpa_requests.h"
#include "model/left_alone.h"
#include "model/own_size.h"
#include "model/quantity.h"
#include "model/sizes.h"

namespace snug {
namespace {

Least after_trouble(const Container& container, const Template& origin, const Terms& terms) {
  Least least{.reason = Reason::trouble_below_template};
  if (const Trouble* trouble = find_in(terms.record.troubles, container.name)) {
    least.sign = trouble->sign;
    for_each_resource([&]<Unit U>(U) {
      if (terms.now < trouble->requests.of<U>()) {
        least.size.requests.of<U>() = origin.proven.requests.of<U>();
      }
      if (terms.now < trouble->limits.of<U>()) {
        least.size.limits.of<U>() = origin.proven.limits.of<U>();
      }
    });
  }
  return least;
}

/// A request that equals its limit in the template rises with that limit's floor, unless it follows use.
Resources own_floor(const Container& container, const Template& origin, const Terms& terms) {
  Resources floor = floor_in(terms.pod_record.floors, container.name, terms.now);
  if (floor.limits.memory && origin.size.requests.memory == origin.size.limits.memory &&
      !hpa_keeps_request(container.name, Resource::memory, terms) && !followed_memory(container, terms)) {
    floor.requests.memory = std::max(floor.requests.memory, floor.limits.memory);
  }
  return floor;
}

Resources shared_floor(const Container& container, const Terms& terms) {
  return {.requests = floor_in(terms.record.floors, container.name, terms.now).requests};
}

/// To this pod it is simply the target, so it is no reason to report.
Least on_heavy_node(const Container& container, const Terms& terms) {
  return {{.requests = own_size_of(terms.vpa, terms.pod, container.name).target}, Reason::off_target};
}

/// `requests`, for the resources that an HPA scales on, unless `lean` has lowered them.
Least under_hpa(const Amounts& requests, const Container& container, const Terms& terms) {
  Least least{.reason = Reason::hpa_conflict};
  const Amounts lowered = lowered_under_hpa(container, terms);
  for_each_resource([&]<Unit U>(U) {
    if (hpa_keeps_request(container.name, U::resource, terms)) {
      least.size.requests.of<U>() = lowered.of<U>() ? lowered.of<U>() : requests.of<U>();
    }
  });
  return least;
}

/// The first pods of a rollout are admitted before the updater has seen one, and so before it has recorded the raise.
Resources raised_for_new(const Container& container, const Template& origin, const Terms& terms, const Peers& peers) {
  Resources raised = lowest(floor_in(terms.record.raised, container.name, terms.now), origin.size);
  if (terms.settings.min_history <= Duration{}) {
    return raised;
  }
  if (const Resources* before = find_in(terms.record.templates, container.name)) {
    return highest(raised, above(origin.size, *before));
  }
  for (const Peers::Cohort& cohort : peers.cohorts(container.name)) {
    raised = highest(raised, above(origin.size, cohort.made_from));
  }
  return raised;
}

/// What snug gave the running pods counts; what an earlier template gave them does not. A DaemonSet's pods differ
/// by node, so its one busy pod does not speak for the others.
Resources size_while_young(const Container& container, const Template& origin, const Terms& terms, const Peers& peers) {
  Resources size = origin.size;
  for (const Peers::Cohort& cohort : peers.cohorts(container.name)) {
    const Resources& running = is_of_daemon_set(terms.pod) ? cohort.median : cohort.largest;
    size = highest(size, above(running, cohort.made_from));
  }
  return size;
}

Amounts aim_above(const Leasts& leasts, std::optional<Bytes> followed, const Container& container, const Terms& terms) {
  Amounts target = target_of(terms.vpa, container.name);
  target.memory = followed ? std::min(target.memory, followed) : target.memory;
  const Amounts least = highest(leasts).requests;
  Amounts aim;
  for_each_resource([&]<Unit U>(U zero) {
    if (policy_for(terms.vpa, container.name).controlled.of<U>() && target.of<U>() > zero) {
      const bool by_hpa = hpa_keeps_request(container.name, U::resource, terms);
      aim.of<U>() = by_hpa ? least.of<U>() : std::max(target.of<U>(), least.of<U>());
    }
  });
  return aim;
}

Amounts running_aim(std::optional<Bytes> followed, const Container& container, const Terms& terms) {
  if (!is_sized(container, terms.vpa, terms.pod_template)) {
    return {};
  }
  const Amounts aim = aim_above(leasts_of(container, terms), followed, container, terms);
  return container.before_boost ? Amounts{.memory = aim.memory} : aim;
}

Aims for_each_sized(const Terms& terms, const auto& aim_for) {
  Aims aims;
  for (const Container& container : terms.pod.containers) {
    if (is_sized(container, terms.vpa, terms.pod_template)) {
      aims.emplace(container.name, aim_for(container));
    }
  }
  return aims;
}

}  // namespace

std::string describe_least(const std::string& amount, const Least& least) {
  return "at least " + amount + (least.sign.empty() ? "" : ", since it " + std::string(least.sign));
}

Leasts leasts_of(const Container& container, const Terms& terms) {
  const Template origin = template_of(container, terms);
  const Resources& has = container.resources;
  const Resources& raised = floor_in(terms.record.raised, container.name, terms.now);
  // A request that another autoscaler lowered stays, so that taking over from it changes nothing.
  const Resources lowered_from = above(size_of(terms.pod.record.original, container.name), has);
  Amounts returned = has.requests;
  for_each_resource([&]<Unit U>(U) {
    if (lowered_from.requests.of<U>()) {
      returned.of<U>() = std::max(returned.of<U>(), origin.proven.requests.of<U>());
    }
  });
  const Least kept = terms.vpa.restoring
                         ? Least{highest(origin.proven, has), Reason::restoring}
                         : Least{is_young(terms.vpa, container.name) ? has : Resources{}, Reason::low_confidence};
  return {{{highest(own_floor(container, origin, terms), shared_floor(container, terms)), Reason::floor},
           after_trouble(container, origin, terms),
           on_heavy_node(container, terms),
           under_hpa(returned, container, terms),
           {lowest(lowest(raised, origin.size), has), Reason::template_raised},
           kept}};
}

Leasts leasts_of_new(const Container& container, const Terms& terms, const Peers& peers) {
  const Template origin = template_of(container, terms);
  // It joins others that were raised, as the HPA's average would jump if it came with less.
  const Peers::Cohort* cohort = peers.cohort(container.name, origin.size);
  const Resources joined = cohort != nullptr ? highest(origin.size, cohort->median) : origin.size;
  Least unproven{.reason = Reason::paused};
  if (terms.paused) {
    unproven.size = peers.newest(container.name);
  }
  if (is_young(terms.vpa, container.name)) {
    unproven = {highest(unproven.size, size_while_young(container, origin, terms, peers)), Reason::low_confidence};
  }
  if (terms.vpa.restoring) {
    unproven = {highest(unproven.size, origin.size), Reason::restoring};
  }
  return {{{shared_floor(container, terms), Reason::floor},
           after_trouble(container, origin, terms),
           on_heavy_node(container, terms),
           under_hpa(joined.requests, container, terms),
           {raised_for_new(container, origin, terms, peers), Reason::template_raised},
           unproven}};
}

Resources highest(const Leasts& leasts) {
  Resources size;
  for (const Least& least : leasts) {
    size = least.size == Resources{} ? size : highest(size, least.size);
  }
  return size;
}

Amounts aim_of(const Container& container, const Terms& terms) {
  return running_aim(followed_memory(container, terms), container, terms);
}

Amounts resting_aim_of(const Container& container, const Terms& terms) {
  return running_aim(std::nullopt, container, terms);
}

Aims aims_of(const Terms& terms) {
  return for_each_sized(terms, [&](const Container& each) { return aim_of(each, terms); });
}

Aims aims_of_new(const Terms& terms, const Peers& peers) {
  return for_each_sized(terms, [&](const Container& each) {
    return aim_above(leasts_of_new(each, terms, peers), followed_memory_of_new(each, terms), each, terms);
  });
}

std::vector<Cut> cuts_by(const Leasts& leasts, const Container& container, const Terms& terms) {
  std::vector<Cut> cuts;
  for (const Least& least : leasts) {
    for_each_resource([&]<Unit U>(U) {
      const auto target = target_for(terms.vpa, terms.pod, container.name).of<U>();
      const auto request = least.size.requests.of<U>();
      if (!target || !request || !policy_for(terms.vpa, container.name).controlled.of<U>()) {
        return;
      }
      if (least.reason == Reason::hpa_conflict) {
        cuts.push_back({container.name, U::resource, least.reason, describe_hpa(container, U::resource, terms)});
      } else if (request > target) {
        cuts.push_back({container.name, U::resource, least.reason, describe_least(to_text(*request), least)});
      }
    });
  }
  return cuts;
}

}  // namespace snug
