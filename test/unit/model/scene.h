#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "model/aim.h"
#include "model/new_pod.h"

namespace snug::test {

/// All that bears on a pod's size, but for the pod and its VPA.
struct Around {
  std::vector<LimitRangeItem> limit_ranges;
  std::vector<Quota> quotas;
  ByName<Resources> neighbours_need;
  NodeRoom nodes;
  std::vector<Totals> declared_nodes;
  std::vector<Hpa> hpas;
  std::optional<PodTemplate> owner;
  std::vector<Pod> pods;
  int replicas = 1;
  int surge = 0;
  Settings flags;
  bool paused = false;
  int missing = 0;
  bool unforeseen = false;
  bool replicas_outdated = false;
  std::optional<Node> node;
  std::vector<Vacancy> vacancies;
  std::vector<Arrival> arrivals;
  bool sees_all_pods = true;
};

/// Owns what `terms` and `surroundings` point to.
class Scene {
 public:
  Scene(Pod pod, Vpa vpa, Around around, Time now)
      : pod_(std::move(pod)),
        vpa_(std::move(vpa)),
        around_(std::move(around)),
        settings_(settings_for(vpa_, around_.flags)),
        now_(now) {}
  Scene(const Scene&) = delete;
  Scene& operator=(const Scene&) = delete;

  Terms terms() const {
    return {pod_, vpa_, settings_, now_, owner(), around_.limit_ranges, around_.hpas, around_.paused};
  }

  Surroundings surroundings() const {
    std::vector<Peers::Member> members;
    members.reserve(around_.pods.size());
    for (const Pod& peer : around_.pods) {
      members.push_back({&peer, owner()});
    }
    return {.quotas = around_.quotas,
            .neighbours_need = around_.neighbours_need,
            .nodes = around_.nodes,
            .declared_nodes = around_.declared_nodes,
            .peers = std::make_shared<Peers>(members, around_.limit_ranges, around_.quotas),
            .replicas = around_.replicas,
            .surge = around_.surge,
            .missing = around_.missing,
            .unforeseen = around_.unforeseen,
            .replicas_outdated = around_.replicas_outdated,
            .node = around_.node ? &*around_.node : nullptr,
            .vacancies = around_.vacancies,
            .arrivals = around_.arrivals,
            .sees_all_pods = around_.sees_all_pods};
  }

  Fit create() const { return fit_new_pod(terms(), surroundings()); }

  /// Towards the pod's own aims, unless `ask` has others.
  Fit resize(Ask ask) const {
    if (ask.aims.empty()) {
      ask.aims = aims_of(terms());
    }
    return fit_running(ask, terms(), surroundings());
  }

  std::optional<Cut> refusal_of(const Sizes& sizes) const { return admission_refusal(sizes, terms(), surroundings()); }

 private:
  const PodTemplate* owner() const { return around_.owner ? &*around_.owner : nullptr; }

  Pod pod_;
  Vpa vpa_;
  Around around_;
  VpaSettings settings_;
  Time now_;
};

}  // namespace snug::test
