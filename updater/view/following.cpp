#include <algorithm>

#include "model/aim.h"
#include "model/left_alone.h"
#include "model/resize_cost.h"
#include "model/sizes.h"
#include "updater/view/steps.h"

/// Where it is free, a container's CPU request follows the load. Its limit stays with the aim.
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

std::optional<Millicores> followed_cpu(const Container& container, const Aimed& aimed, const Terms& terms) {
  const auto& following = terms.vpa.following;
  if (!following || terms.now >= following->expires || terms.now < terms.record.no_following_until ||
      !resizes_pods(terms.vpa) || terms.vpa.restoring) {
    return std::nullopt;
  }
  const Millicores* load = find_in(following->cpu, container.name);
  if (load == nullptr || !aimed.aim.cpu || !container.resources.requests.cpu ||
      cost_of(container, Resource::cpu, terms.record) != Cost::free || qos_of(terms.pod) != Qos::burstable ||
      scaled_by_hpa(container.name, Resource::cpu, terms)) {
    return std::nullopt;
  }
  return within_policy(std::max(std::optional(*load), aimed.least.requests.cpu), policy_for(terms.vpa, container.name));
}

std::vector<std::string> follow_load(const View& view, const PodView& pod, Sizes& sizes) {
  Ask ask{.only_what_must = true};
  for (const Container& container : pod.pod.containers) {
    if (const auto load = aimed_of(pod, container).following) {
      ask.aims[container.name].cpu = load;
    }
  }
  std::vector<std::string> following;
  if (ask.aims.empty()) {
    return following;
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
    if (request != size.requests.cpu) {
      size.requests.cpu = request;
      following.push_back(name);
    }
  }
  return following;
}

void stop_following(Record& record, Time now) {
  if (record->no_following_until <= now) {
    record.edit().no_following_until = now + 24h;
  }
}

}  // namespace snug::planning
