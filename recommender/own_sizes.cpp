#include "recommender/own_sizes.h"

#include <algorithm>

#include "model/own_size.h"
#include "recommender/observed.h"

namespace snug {
namespace {

/// One write carries every node's size, so the steps are wider than the shared size's.
constexpr double least_own_margin = 1.04;
constexpr double own_margin = 1.1;
constexpr Precision<Bytes> own_peak_precision{.margin = 1.05, .multiple = 1_Mi, .too_high = 1.1};
constexpr PerResource<Precision<Millicores>, Precision<Bytes>> own_target_precision{
    .cpu = {.margin = own_margin, .multiple = 10_m, .too_high = 1.2},
    .memory = {.margin = own_margin, .multiple = 1_Mi, .too_high = 1.1}};

Amounts own_target(const HeavyNode& node, const Amounts& published, const Treatment& treatment, const Bounds& bounds,
                   Time now) {
  const Amounts used = highest_of(node.days);
  Amounts target;
  for_each_resource([&]<Unit U>(U) {
    if (used.of<U>()) {
      target.of<U>() = figure_for(std::optional(scaled(*used.of<U>(), least_own_margin)), published.of<U>(),
                                  own_target_precision.of<U>());
    }
  });
  if (now < node.kill_limit.until) {
    target.memory = std::max(target.memory, std::optional(node.kill_limit.limit));
  }
  if (target.memory && treatment.caps_kills() && now < node.kill_cap.until) {
    const Bytes most = most_under(node.kill_cap, treatment.in_ratio(Resource::memory));
    target.memory = std::min(*target.memory, std::max(most, or_zero<Bytes>(used)));
  }
  for_each_resource([&]<Unit U>(U) {
    std::optional<U>& each = target.of<U>();
    each = treatment.policy.controlled.of<U>()
               ? std::min(each, std::optional(bounds.maximum().of<U>().value_or(U::max())))
               : std::nullopt;
  });
  return target;
}

OwnSize own_size(const HeavyNode& node, const OwnSize& published, const Treatment& treatment, const Bounds& bounds,
                 Time now) {
  const std::optional<Bytes> peak = highest_of(node.days).memory;
  OwnSize size{.memory_peak = figure_for(peak, published.memory_peak, own_peak_precision)};
  if (peak && *peak <= node.killed_at) {
    // The limit that a kill hit gets its bump, and no margin as well.
    size.memory_peak = std::min(*size.memory_peak, node.killed_at);
  }
  if (treatment.algorithm != Algorithm::classic) {
    size.target = own_target(node, published.target, treatment, bounds, now);
  }
  if (node.kill_limit.limit > 0_B) {
    size.kill_limit = node.kill_limit.limit;
    size.kill_limit_until = std::chrono::floor<std::chrono::seconds>(node.kill_limit.until);
  }
  if (treatment.caps_kills() && now < node.kill_cap.until) {
    size.leak_cap = node.kill_cap.limit;
  }
  return size;
}

}  // namespace

ByName<OwnSize> own_sizes(const ContainerHistory& container, const Treatment& treatment, const Bounds& bounds,
                          Time now) {
  const ByName<OwnSize>& published = own_sizes_of(treatment.vpa, container.name());
  ByName<OwnSize> sizes;
  for (const auto& [name, node] : container.facts().nodes.heavy) {
    const OwnSize* before = find_in(published, name);
    if (const OwnSize size = own_size(node, before != nullptr ? *before : OwnSize{}, treatment, bounds, now);
        size != OwnSize{}) {
      sizes.emplace(name, size);
    }
  }
  return sizes;
}

Millicores cpu_for_left_out(const NodeHistory& nodes) {
  return scaled(or_zero<Millicores>(highest_of(nodes.left_out)), own_margin);
}

}  // namespace snug
