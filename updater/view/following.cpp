#include <algorithm>

#include "model/sizes.h"
#include "updater/view/steps.h"

/// A memory request that follows use is an aim like any other. One for CPU may pass the target, and follows under any
/// limit rule, so it is fitted on top of the aim, whose limit it keeps.
namespace snug::planning {
namespace {

/// Or a LimitRange would refuse it.
Millicores least_request_under(Millicores limit, std::span<const LimitRangeItem> limit_ranges) {
  Millicores least;
  for (const LimitRangeItem& item : limit_ranges) {
    if (const auto ratio = item.max_ratio_milli.cpu; ratio > 0) {
      least = std::max(least, scale_up(limit, 1000, *ratio));
    }
  }
  return least;
}

}  // namespace

void follow_load(const View& view, const PodView& pod, Sizes& sizes) {
  Ask ask{.only_what_must = true};
  for (const Container& container : pod.pod.containers) {
    if (const auto load = aimed_of(pod, container).following) {
      ask.aims[container.name].cpu = load;
    }
  }
  if (ask.aims.empty()) {
    return;
  }
  // On top of `sizes`, as the containers that do not follow grow into the same room.
  const Pod aimed = with_sizes(pod.pod, sizes);
  const Sizes fitted = fit_running(ask, terms_of(view, pod).about(aimed), surroundings_of(view, pod)).sizes;
  for (const auto& [name, load] : ask.aims) {
    Resources& size = sizes[name];
    std::optional<Millicores> request = size_of(fitted, name).requests.cpu;
    if (const auto limit = size.limits.cpu; limit && request) {
      // Just below the limit, or the pod might become Guaranteed.
      const Millicores most = std::max(*limit - 1_m, or_zero<Millicores>(size.requests));
      request = std::min(std::max(*request, least_request_under(*limit, view.workload.limit_ranges)), most);
    }
    size.requests.cpu = request;
  }
}

bool follows_use(const PodView& pod, const Change& change) {
  const Aimed& aimed = aimed_of(pod, *change.container);
  return change.resource == Resource::cpu
             ? aimed.following && aimed.following != aimed.resting.cpu && change.to.requests.cpu != aimed.resting.cpu
             : aimed.aim.memory < aimed.resting.memory && change.to.requests.memory < aimed.resting.memory;
}

void stop_following(Record& record, Resource resource, Time now) {
  if (no_following_until(*record, resource) <= now) {
    no_following_until(record.edit(), resource) = now + 24h;
  }
}

}  // namespace snug::planning
