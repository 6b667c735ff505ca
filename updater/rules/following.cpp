#include <algorithm>

#include "model/sizes.h"
#include "updater/rules/rules.h"

/// Where it is free, a container's CPU request follows the load. Its limit stays with the held size.
namespace snug::planning {
namespace {

/// Or a LimitRange would refuse it.
Millicores least_request_under(Millicores limit, const Surroundings& surroundings) {
  Millicores least;
  for (const LimitRangeItem& rule : surroundings.limit_ranges) {
    if (const auto ratio = rule.max_ratio_milli.cpu; ratio > 0) {
      least = std::max(least, scale_up(limit, 1000, *ratio));
    }
  }
  return least;
}

}  // namespace

std::optional<Millicores> followed_cpu(const Vpa& vpa, const Pod& pod, const Container& container, Time now) {
  if (!vpa.following || now >= vpa.following->expires || now < vpa.record.no_following_until || !resizes_pods(vpa)) {
    return std::nullopt;
  }
  const Millicores* load = find_in(vpa.following->cpu, container.name);
  if (load == nullptr || !held_aim(vpa, pod, container, now).cpu || !container.resources.requests.cpu ||
      cost_of(container, Resource::cpu, vpa.record) != Cost::free || qos_of(pod) != Qos::burstable) {
    return std::nullopt;
  }
  return std::max({std::optional(*load), floor_of(vpa.record.floors, container.name, now).requests.cpu,
                   floor_of(pod.record.floors, container.name, now).requests.cpu});
}

bool is_followed(const PodRecord& record, const Container& container) {
  return std::ranges::find(record.followed, container.name) != record.followed.end();
}

void follow_load(const Pass& pass, Candidate& candidate, Sizes& sizes) {
  const Pod& pod = *candidate.pod;
  Aims loads;
  for (const Container& container : pod.containers) {
    if (const auto load = followed_cpu(pass.vpa, pod, container, pass.now);
        load && pass.now >= pass.record.no_following_until) {
      loads[container.name].cpu = load;
    }
  }
  if (loads.empty()) {
    return;
  }
  const Sizes fitted = fit_in_place(pass, candidate, loads, {}).sizes;
  for (const auto& [name, load] : loads) {
    Resources& size = sizes[name];
    std::optional<Millicores> request = size_of(fitted, name).requests.cpu;
    if (const auto limit = size.limits.cpu; limit && request) {
      // Just below the limit, or the pod might become Guaranteed.
      const Millicores most = std::max(*limit - 1_m, size.requests.cpu.value_or(0_m));
      request = std::min(std::max(*request, least_request_under(*limit, surroundings_of(pass, candidate))), most);
    }
    if (request != size.requests.cpu) {
      size.requests.cpu = request;
      candidate.following.push_back(name);
    }
  }
}

void stop_following(Pass& pass) {
  if (pass.record.no_following_until <= pass.now) {
    pass.record.no_following_until = pass.now + 24h;
  }
}

}  // namespace snug::planning
