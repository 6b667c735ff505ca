#pragma once

#include <cstddef>

#include "recommender/advice.h"
#include "recommender/bounds.h"
#include "recommender/container_history.h"

namespace snug {

/// Builds one VPA's advice from the histories of its containers.
class Adviser {
 public:
  /// `sharing` is how many containers share the pod's minimum.
  Adviser(const Vpa& vpa, const RecommenderSettings& settings, AlgorithmChoice choice, std::size_t sharing, Time now);

  void add(const ContainerHistory& container, const Treatment& treatment);
  /// For containers that are not sized too, as an HPA counts them.
  void add_total(const ContainerHistory& container, const Treatment& treatment);
  Advice finish() &&;

 private:
  SizeInUse in_use_of(const ContainerHistory& container, const Replicas& replicas) const;
  bool is_stale(Time last_sample) const { return now_ - last_sample > settings_.stale_after; }
  /// What stands for the container in one of the published `Following`'s lists.
  template <Unit U>
  std::optional<U> standing(ByName<U> Following::* list, const ContainerHistory& container) const;
  bool may_lower() const;
  void follow_cpu(const ContainerHistory& container, const Bounds& bounds);
  void follow_memory(const ContainerHistory& container, const Replicas& replicas, const Bounds& bounds);
  void note_stale_usage(const ContainerHistory& container, const ContainerPolicy& policy, const Replicas& replicas);
  void note_kills_at_cap(const ContainerHistory& container, const ContainerPolicy& policy, const Bounds& bounds);

  const Vpa& vpa_;
  const RecommenderSettings& settings_;
  std::size_t sharing_;
  Time now_;
  Advice advice_;
  Following following_;
};

}  // namespace snug
