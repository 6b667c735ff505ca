#include <algorithm>
#include <ranges>

#include "model/following.h"
#include "model/own_size.h"
#include "model/sizes.h"
#include "updater/records.h"
#include "updater/view/steps.h"

/// A kill, a crash loop or lost readiness soon after a decrease makes the size before it a floor.
namespace snug::planning {
namespace {

/// After a restart, a pod that is not Ready may just be starting.
constexpr Duration time_to_be_back = 5min;

bool killed_since(const Container& container, Time since) {
  const auto killed = [&](const std::optional<Termination>& end) {
    return end && end->oom_killed && end->finished >= since;
  };
  return killed(container.status.terminated) || killed(container.status.last_termination);
}

bool lost_readiness(PodView& pod, const Resize& resize, Time now) {
  const auto restarted = [&](const Container& each) { return restarted_since(resize, each); };
  return resize.was_ready && !pod.pod.ready &&
         !(std::ranges::any_of(pod.pod.containers, restarted) &&
           pod.remarks.waits(now, pod.pod.ready_changed + time_to_be_back));
}

struct Harm {
  Changes decreases;
  bool by_kill = false;
};

/// A kill points at memory; the other signs at whatever was lowered.
Harm harm_from(const PodView& pod, const Sizes& good, Time since, bool pod_suffers) {
  const bool any_killed =
      std::ranges::any_of(pod.pod.containers, [&](const Container& each) { return killed_since(each, since); });
  if (!any_killed && !pod_suffers) {
    return {};
  }
  Changes decreases = changes_between(pod.pod, good, pod.spec);
  std::erase_if(decreases, [&](const Change& change) {
    const bool suffers = !any_killed || (change.resource == Resource::memory && killed_since(*change.container, since));
    return !suffers || !exceeds(change.from, change.to);
  });
  return {std::move(decreases), any_killed};
}

/// A kill at a limit that did not fall is what makes a node heavy, whether or not the recommender has said so yet.
bool speaks_for_its_node_alone(const Change& change, const Given& given, const PodView& pod, bool by_kill) {
  return own_size_of(given.vpa, pod.pod, change.container->name).target != Amounts{} ||
         (is_of_daemon_set(pod.pod) && by_kill && !change.lowers_memory_limit());
}

void set_floors(const Harm& harm, const Given& given, PodView& pod, Record& record) {
  const Time now = given.now;
  for (const Change& change : harm.decreases) {
    const std::string& name = change.container->name;
    if (above(change.from, floor_in(pod.record.floors, name, now)) == Resources{}) {
      continue;
    }
    raise_floor(pod.record.floors, name, change.from, Reason::harm_after_decrease, now + floor_lasts);
    pod.has_news = true;
    if (change.resource == Resource::cpu && is_followed(pod.record, name, Resource::cpu)) {
      stop_following(record, Resource::cpu, now);
    } else if (!speaks_for_its_node_alone(change, given, pod, harm.by_kill)) {
      // Requests only: the pod's author can write the size, and the policy bounds requests.
      raise_floor(record.edit().floors, name, {.requests = change.from.requests}, Reason::harm_after_decrease,
                  now + floor_lasts);
    }
  }
}

/// The eviction that this pod may be the smaller replacement of.
const PastChange* recent_eviction(const WorkloadRecord& record, const Pod& pod, Time now) {
  for (const PastChange& change : std::views::reverse(record.changes)) {
    if (change.eviction && now < change.at + harm_watch && pod.created + 1min >= change.at) {
      return &change;
    }
  }
  return nullptr;
}

}  // namespace

void watch_for_harm(const Given& given, PodView& pod, Record& record) {
  const Time now = given.now;
  const bool crashing =
      std::ranges::any_of(pod.pod.containers, [](const Container& each) { return each.status.crash_looping; });
  const auto& resize = pod.record.resize;
  if (resize && resize->phase == Resize::Phase::applied && now < resize->watch_until) {
    const bool suffers = (crashing && resize->was_stable) || lost_readiness(pod, *resize, now);
    set_floors(harm_from(pod, resize->good, resize->sent, suffers), given, pod, record);
  } else if (const PastChange* eviction = recent_eviction(*record, pod.pod, now)) {
    set_floors(harm_from(pod, eviction->from, pod.pod.created, crashing), given, pod, record);
  }
}

}  // namespace snug::planning
