#include "updater/forecast.h"

#include "model/left_alone.h"
#include "model/new_pod.h"
#include "model/own_size.h"
#include "model/sizes.h"
#include "updater/view/steps.h"

namespace snug {
namespace {

/// What keeps a request above its target, and is no need of the container's.
std::optional<Reason> what_keeps(const Container& container, Resource resource, const Terms& terms) {
  if (is_young(terms.vpa, container.name)) {
    return Reason::low_confidence;
  }
  if (hpa_keeps_request(container.name, resource, terms)) {
    return Reason::hpa_conflict;
  }
  const bool tied =
      qos_of(terms.pod) == Qos::guaranteed && of(terms.settings.limit_rules, resource) != LimitRule::proportional;
  return tied ? std::optional(Reason::guaranteed_waste) : std::nullopt;
}

ContainerForecast forecast_for(const Container& container, const Resources& size, const Terms& terms) {
  ContainerForecast result{.name = container.name,
                           .from_template = template_of(container, terms).size,
                           .in_force = resources_in_force(container),
                           .size = size,
                           .on_heavy_node = own_size_of(terms.vpa, terms.pod, container.name) != OwnSize{},
                           .needed = size.requests};
  if (!is_sized(container, terms.vpa, terms.pod_template)) {
    return result;
  }
  for_each_resource([&]<Unit U>(U zero) {
    const std::optional<U> request = size.requests.of<U>();
    const std::optional<U> target = target_for(terms.vpa, terms.pod, container.name).of<U>();
    // A request that snug has raised above the template's is needed.
    if (policy_for(terms.vpa, container.name).controlled.of<U>() && target > zero && target < request &&
        request <= result.from_template.requests.of<U>() && noticeable(request, target)) {
      result.kept_by.of<U>() = what_keeps(container, U::resource, terms);
      result.needed.of<U>() = result.kept_by.of<U>() ? target : request;
    }
  });
  return result;
}

PodForecast forecast_for(const planning::View& view, const planning::PodView& pod) {
  const Terms terms = terms_of(view, pod);
  const bool in_place = resizes_pods(view.vpa) && pod.pod.phase == Phase::running && !planning::is_boosted(pod.pod) &&
                        !cannot_resize(view, pod);
  Sizes sizes = pod.spec;
  if (may_plan(view)) {
    sizes = in_place ? settled_in_place(view, pod) : fit_new_pod(terms, surroundings_of(view, pod)).sizes;
  }
  PodForecast result = forecast_with(sizes, terms);
  result.pod = &pod.pod;
  result.in_place = in_place;
  for (ContainerForecast& each : result.containers) {
    const planning::Aimed& aimed = aimed_of(pod, *find_container(pod.pod, each.name));
    each.follows_use = {.cpu = in_place && aimed.following,
                        .memory = in_place && aimed.aim.memory < aimed.resting.memory};
    const Amounts wanted{each.follows_use.cpu ? aimed.following : aimed.aim.cpu, aimed.aim.memory};
    for_each_resource([&]<Unit U>(U) {
      if (const auto request = each.size.requests.of<U>();
          wanted.of<U>() > request && noticeable(request, wanted.of<U>())) {
        each.needed.of<U>() = wanted.of<U>();
      }
    });
  }
  return result;
}

}  // namespace

PodForecast forecast_with(const Sizes& sizes, const Terms& terms) {
  PodForecast result;
  for (const Container& container : terms.pod.containers) {
    if (container.kind != ContainerKind::init) {
      result.containers.push_back(forecast_for(container, size_of(sizes, container.name), terms));
    }
  }
  return result;
}

std::vector<PodForecast> forecast(const Workload& workload, const UpdaterSettings& settings, Time now) {
  const planning::View view = planning::view_of(workload, settings, std::chrono::floor<std::chrono::seconds>(now));
  std::vector<PodForecast> pods;
  pods.reserve(view.pods.size());
  for (const planning::PodView& pod : view.pods) {
    pods.push_back(forecast_for(view, pod));
  }
  return pods;
}

}  // namespace snug
