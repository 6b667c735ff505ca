#pragma once

#include "model/new_pod.h"
#include "updater/view/view.h"

namespace snug::planning {

/// The pod that the workload would create now, which in a rollout is unlike any that runs.
class NextPod {
 public:
  /// The view has a pod.
  explicit NextPod(const View& view);

  Sizes from_template() const { return sizes_of(pod_); }
  Sizes admitted() const { return admit(terms(), surroundings_).boosted; }
  std::optional<Cut> refusal_of_template() const { return admission_refusal(from_template(), terms(), surroundings_); }

 private:
  Terms terms() const;

  const View& view_;
  const PodTemplate* pod_template_ = nullptr;
  Pod pod_;
  Surroundings surroundings_;
};

/// Null unless an owner has lately failed to create a pod, and has created none since.
const FailedCreate* failing_create(const View& view);

}  // namespace snug::planning
