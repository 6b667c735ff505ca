#include "model/turned_on.h"

#include <algorithm>

namespace snug {

Vpa turned_on(Vpa vpa) {
  if (vpa.mode == UpdateMode::off) {
    vpa.mode = mode_once_on;
    take_targets_once_on(vpa);
  }
  return vpa;
}

bool is_just_turned_on(const Vpa& vpa) {
  // Older CRDs drop `observedGeneration`.
  return resizes_pods(vpa) && vpa.observed_generation > 0 && vpa.observed_generation < vpa.generation;
}

void take_targets_once_on(Vpa& vpa) {
  for (auto& entry : vpa.recommendation) {
    ContainerRecommendation& advice = entry.second;
    for_each_resource([&]<Unit U>(U) {
      if (const std::optional<U> target = observed_of(vpa, entry.first).target_once_on.of<U>()) {
        advice.target.of<U>() = advice.uncapped_target.of<U>() = target;
        advice.lower_bound.of<U>() = std::min(advice.lower_bound.of<U>(), target);
      }
    });
  }
}

}  // namespace snug
