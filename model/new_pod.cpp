#include "model/new_pod.h"

#include <fmt/format.h>

#include <algorithm>

#include "model/aim.h"
#include "model/following.h"
#include "model/hpa_requests.h"
#include "model/left_alone.h"
#include "model/quantity.h"
#include "model/resize_cost.h"

namespace snug {
namespace {

/// A probe fails a container that boots too slowly, and steady use says nothing of the boot. So where shrinking later
/// is free, it starts as its template would have it.
std::optional<Millicores> cpu_to_boot(const Container& container, const Terms& terms) {
  const bool probed = container.has_liveness_probe || container.has_readiness_probe;
  return probed && changes_freely(terms.pod, container, Resource::cpu, terms.vpa, terms.settings) &&
                 (!scaled_by_hpa(container.name, Resource::cpu, terms) || lowered_under_hpa(container, terms).cpu)
             ? template_of(container, terms).size.requests.cpu
             : std::nullopt;
}

Millicores boosted_request(const Container& container, Millicores base, const StartupBoost& boost,
                           const ContainerPolicy& policy, Millicores most) {
  const Millicores wanted = std::min(base * boost.factor + boost.extra, most > 0_m ? most : Millicores::max());
  const std::optional<Millicores> limit = container.resources.limits.cpu;
  return policy.requests_only && limit && wanted > *limit ? *limit - 1_m : wanted;
}

/// A boost multiplies or adds to the CPU requests in `base`, whatever `maxAllowed` or an HPA says. It is fitted as a
/// resize would be, since a resize has to take it away again.
Sizes with_boost(const Pod& pod, const Sizes& base, const Terms& terms, const Surroundings& surroundings) {
  // Young, so that a boost lowers nothing.
  Vpa unbounded{.conditions = {{std::string(low_confidence), "True"}}};
  Ask ask;
  for (const Container& container : pod.containers) {
    const std::optional<StartupBoost> boost = boost_for(terms.vpa, container.name);
    if (!boost || !is_sized(container, terms.vpa, terms.pod_template)) {
      continue;
    }
    const ContainerPolicy& policy = policy_for(terms.vpa, container.name);
    const Millicores request = boosted_request(container, or_zero<Millicores>(base.at(container.name).requests), *boost,
                                               policy, terms.settings.most_boost);
    if (request > or_zero<Millicores>(container.resources.requests)) {
      unbounded.policies.push_back({.container = container.name, .requests_only = policy.requests_only});
      unbounded.recommendation[container.name].target.cpu = ask.aims[container.name].cpu = request;
    }
  }
  if (ask.aims.empty() || refusal_stands(terms.record, terms.now)) {
    return sizes_of(pod);
  }
  VpaSettings settings = terms.settings;
  settings.container_max = {};
  return fit_running(ask, {pod, unbounded, settings, terms.now, terms.pod_template, terms.limit_ranges}, surroundings)
      .sizes;
}

/// After a refusal, unless the template would be refused for certain.
std::optional<Fit> as_the_template(const Terms& terms, const Surroundings& surroundings) {
  if (!refusal_stands(terms.record, terms.now)) {
    return std::nullopt;
  }
  Fit fit{.cuts = {{.reason = Reason::pod_refused, .detail = terms.record.refusal->message}}};
  for (const Container& container : terms.pod.containers) {
    fit.sizes[container.name] = template_of(container, terms).size;
  }
  return admission_refusal(fit.sizes, terms, surroundings) ? std::nullopt : std::optional(std::move(fit));
}

}  // namespace

/// A pod that is copied from another, or restored from a backup, brings annotations that describe that other pod.
Pod as_arrived(Pod pod, std::span<const LimitRangeItem> limit_ranges) {
  pod.uid.clear();
  pod.phase = Phase::pending;
  pod.admitted = pod.ready = false;
  for (Container& container : pod.containers) {
    container.unobserved = false;
    container.before_boost.reset();
    container.status = {};
  }
  if (!pod.node.empty()) {
    // It names its node itself, and the kubelet there turns it away if it does not fit.
    pod.placement = {.affinity = {{{std::string(name_field), Requirement::Operator::in, {pod.node}}}},
                     .tolerations = {Toleration{}}};
  }
  pod = with_defaults(std::move(pod), limit_ranges);
  pod.record = {.original = sizes_of(pod), .from_webhook = true};
  return pod;
}

Fit fit_new_pod(const Terms& terms, const Surroundings& surroundings) {
  if (std::optional<Fit> fit = as_the_template(terms, surroundings)) {
    return std::move(*fit);
  }
  Aims aims = aims_of_new(terms, *surroundings.peers);
  std::vector<Cut> cuts;
  for (auto& [name, aim] : aims) {
    const Container& container = *find_container(terms.pod, name);
    std::ranges::move(cuts_by(leasts_of_new(container, terms, *surroundings.peers), container, terms),
                      std::back_inserter(cuts));
    if (const auto boot = cpu_to_boot(container, terms); aim.cpu && boot > aim.cpu) {
      aim.cpu = boot;
      cuts.push_back({name, Resource::cpu, Reason::startup_cpu,
                      fmt::format("it starts with {}, and shrinks once Ready", to_text(*boot))});
    }
  }
  Fit fit = fit_new(aims, terms, surroundings);
  fit.cuts.insert(fit.cuts.begin(), cuts.begin(), cuts.end());
  return fit;
}

NewPod admit(const Terms& terms, const Surroundings& surroundings) {
  const Fit fitted = fit_new_pod(terms, surroundings);
  // In mode Off the target is only the base of a boost.
  NewPod pod{.fit = terms.vpa.mode == UpdateMode::off ? Fit{.sizes = sizes_of(terms.pod)} : fitted,
             .record = terms.pod.record};
  pod.boosted = with_boost(with_sizes(terms.pod, pod.fit.sizes), fitted.sizes, terms, surroundings);
  pod.record.intended = pod.boosted;
  for (const auto& [name, size] : pod.fit.sizes) {
    if (size != pod.boosted.at(name)) {
      pod.record.boosts[name] = boost_for(terms.vpa, name).value_or(StartupBoost{}).duration;
      pod.record.last_aims[name] = or_zero<Millicores>(size.requests);
    }
    const Container& container = *find_container(terms.pod, name);
    const std::optional<Bytes> target = target_of(terms.vpa, name).memory;
    if (size.requests.memory != container.resources.requests.memory && size.requests.memory < target &&
        followed_memory_of_new(container, terms)) {
      record_following(pod.record, name, *target);
    }
  }
  return pod;
}

}  // namespace snug
