#include "controller/loops/workload_forecast.h"

#include <algorithm>

#include "cluster/cache/lookup.h"
#include "controller/loops/workload_view.h"
#include "model/new_pod.h"
#include "model/sizes.h"
#include "model/template.h"
#include "model/turned_on.h"

namespace snug {
namespace {

/// For a workload with no live pod, such as a CronJob between runs. A finished pod shows more than a cached template.
std::optional<Pod> first_pod_of(const Cache& cache, const Vpa& vpa) {
  const Owner* target = cache.owners.find(owner_key(vpa.key.ns, vpa.target_ref));
  if (target == nullptr || !target->pod_template) {
    return std::nullopt;
  }
  const Sizes& written = target->pod_template->containers;
  const auto finished = cache.pods_below(vpa.key.ns, vpa.target_ref);
  Pod pod = finished.empty() ? Pod{} : **std::ranges::max_element(finished, {}, &Pod::created);
  std::erase_if(pod.containers, [&](const Container& each) { return !written.contains(each.name); });
  if (pod.containers.size() != written.size()) {
    pod = pod_from(*target->pod_template);
  }
  pod.key = {.ns = vpa.key.ns};
  pod.owner = vpa.target_ref;
  pod.node.clear();
  pod.deleting = false;
  return as_arrived(with_sizes(std::move(pod), written), cache.limit_ranges_in(vpa.key.ns));
}

}  // namespace

const PodForecast* Forecast::newest() const {
  const auto found = std::ranges::max_element(
      pods, {}, [](const PodForecast& each) { return std::pair(!each.on_heavy_node(), each.pod->created); });
  if (found != pods.end()) {
    return &*found;
  }
  return next ? &*next : nullptr;
}

Forecast forecast_of(const Cache& cache, const Vpa& vpa, const Settings& flags, const UpdaterSettings& updater,
                     const RecentUsage& usage, Time now) {
  const Vpa on = turned_on(vpa);
  const WorkloadView view(cache, on, flags, usage, now);
  Forecast result{.pods = forecast(view.workload, updater, now)};

  const std::optional<Pod> first = result.pods.empty() ? first_pod_of(cache, on) : std::nullopt;
  if (result.pods.empty() && !first) {
    return result;
  }
  const Pod& pod = first ? *first : *result.newest()->pod;
  const Terms terms = view.lookup().terms_for(pod);
  Fit fit = on.problems.empty() ? fit_new_pod(terms, view.lookup().surroundings_of(pod)) : Fit{sizes_of(pod)};
  result.next = forecast_with(fit.sizes, terms);
  result.cuts = std::move(fit.cuts);
  return result;
}

Resources size_before_snug(const Cache& cache, const Vpa* vpa, const Pod& pod, const Container& container) {
  if (pod.node.empty() || (vpa == nullptr && pod.record.original.empty())) {
    return resources_in_force(container);
  }
  const PodTemplate* pod_template =
      vpa != nullptr ? pod_template_for(cache, *vpa, pod) : pod_template_for(cache, stand_in_for(cache, pod), pod);
  return template_of(pod, container, pod_template, cache.limit_ranges_in(pod.key.ns)).size;
}

}  // namespace snug
