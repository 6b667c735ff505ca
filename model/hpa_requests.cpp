#include "model/hpa_requests.h"

#include <algorithm>

#include "model/left_alone.h"
#include "model/resize_cost.h"
#include "model/sizes.h"

namespace snug {
namespace {

constexpr std::int64_t hpa_margin_percent = 115;

/// The way back must be free, since it is taken when the workload is at its busiest.
bool may_lower_under_hpa(const Container& container, Resource resource, const Terms& terms) {
  return is_sized(container, terms.vpa, terms.pod_template) &&
         of(policy_for(terms.vpa, container.name).controlled, resource) && qos_of(terms.pod) == Qos::burstable &&
         terms.pod.pod_resources == Resources{} && scaled_by_hpa(container.name, resource, terms) &&
         changes_freely(terms.pod, container, resource, terms.vpa, terms.settings);
}

/// The HPA's target for the container of that name, or for the whole pod; zero if it has none.
template <Unit U>
int utilisation_for(const Hpa& hpa, std::string_view name) {
  const PerResource<int>* targets = find_in(hpa.utilisation, name);
  const int percent = targets != nullptr ? targets->of<U>() : 0;
  // The kubelet evicts first those that use more memory than they request.
  return U::resource == Resource::memory ? std::min(percent, 100) : percent;
}

template <Unit U>
U request_to_rest(U total, const Hpa& hpa, int utilisation) {
  if (utilisation <= 0) {
    return {};
  }
  const U step = Totals{1_m, 1_Mi}.of<U>();
  const U request = scale_up(total, hpa_margin_percent, std::int64_t{hpa.min_replicas} * utilisation);
  return step * scale_up(request, 1, step.count()).count();
}

/// One container's part in the pod's request.
template <Unit U>
struct HpaShare {
  const Container* container;
  U request;
  U most;  ///< The template's. For a container that may not be lowered, it is `request` too.
};

/// False if the use of a container that counts is not known.
template <Unit U>
bool add_requests(ByName<Amounts>& requests, const Hpa& hpa, const Terms& terms) {
  const int for_pod = utilisation_for<U>(hpa, "");
  std::vector<HpaShare<U>> shares;
  U lacking;
  for (const Container& container : terms.pod.containers) {
    const int for_container = utilisation_for<U>(hpa, container.name);
    if (container.kind == ContainerKind::init || (for_pod <= 0 && for_container <= 0)) {
      continue;
    }
    const Amounts* totals = find_in(terms.vpa.observed->totals, container.name);
    if (totals == nullptr || !totals->of<U>()) {
      return false;
    }
    const U share = request_to_rest(*totals->of<U>(), hpa, for_pod);
    const U from_template = or_zero<U>(template_of(container, terms).size.requests);
    const U wanted = std::max({share, request_to_rest(*totals->of<U>(), hpa, for_container), least_below_target.of<U>(),
                               or_zero<U>(policy_for(terms.vpa, container.name).min_allowed)});
    const U request =
        may_lower_under_hpa(container, U::resource, terms) ? std::min(wanted, from_template) : from_template;
    shares.push_back({&container, request, from_template});
    lacking += share - request;
  }
  // The HPA divides the pod's use by the sum of its requests, so the others make up for a busy sidecar.
  std::ranges::sort(shares, std::greater(), [](const HpaShare<U>& each) { return each.most - each.request; });
  for (const HpaShare<U>& each : shares) {
    const U added = std::clamp(lacking, U{}, each.most - each.request);
    lacking -= added;
    if (each.request + added < each.most) {
      requests[each.container->name].template of<U>() = each.request + added;
    }
  }
  return true;
}

}  // namespace

bool lowers_under_hpa(const Vpa& vpa) {
  return vpa.observed && vpa.observed->algorithm == Algorithm::lean && resizes_pods(vpa);
}

std::optional<ByName<Amounts>> requests_under(const Hpa& hpa, const Terms& terms) {
  ByName<Amounts> requests;
  if (!lowers_under_hpa(terms.vpa) || hpa.min_replicas <= 0) {
    return requests;
  }
  const bool known = add_requests<Millicores>(requests, hpa, terms) && add_requests<Bytes>(requests, hpa, terms);
  return known ? std::optional(std::move(requests)) : std::nullopt;
}

Amounts lowered_under_hpa(const Container& container, const Terms& terms) {
  const Amounts* recorded = find_in(terms.record.under_hpa.requests, container.name);
  Amounts lowered;
  if (recorded == nullptr || !lowers_under_hpa(terms.vpa)) {
    return lowered;
  }
  const Amounts from_template = template_of(container, terms).size.requests;
  for_each_resource([&]<Unit U>(U) {
    if (recorded->of<U>() < from_template.of<U>() && may_lower_under_hpa(container, U::resource, terms)) {
      lowered.of<U>() = recorded->of<U>();
    }
  });
  return lowered;
}

std::string describe_hpa(const Container& container, Resource resource, const Terms& terms) {
  std::string fact = "an HPA scales on its utilisation";
  if (!terms.vpa.observed || terms.vpa.observed->algorithm != Algorithm::lean) {
    return fact;
  }
  const Amounts lowered = lowered_under_hpa(container, terms);
  if (resource == Resource::cpu ? lowered.cpu.has_value() : lowered.memory.has_value()) {
    return fact + ", and lean has lowered it as far as adds no replica";
  }
  if (terms.now < terms.record.under_hpa.template_until) {
    return fact + ", and has been at maxReplicas in the last eight days";
  }
  if (!may_lower_under_hpa(container, resource, terms)) {
    return fact + "; lean lowers it only in a Burstable pod that is resized in place without a restart";
  }
  return fact + (terms.vpa.observed->totals.contains(container.name)
                     ? "; lean lowers it while that HPA rests at minReplicas, if the week's use allows"
                     : "; lean lowers it only after --min-limit-history");
}

}  // namespace snug
