#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "model/template.h"

namespace snug {

/// What a workload's pods have together. It is summed once, so that sizing each of them takes constant time.
class Peers {
 public:
  struct Member {
    const Pod* pod = nullptr;
    const PodTemplate* pod_template = nullptr;
  };

  /// One container in the live pods that were made from one template. A boost does not show in it.
  struct Cohort {
    Resources made_from;
    Resources median;
    Resources largest;
  };

  Peers() = default;
  /// `members` may be in any phase. Their pods outlive this.
  Peers(std::span<const Member> members, std::span<const LimitRangeItem> limit_ranges, std::span<const Quota> quotas);

  std::span<const Cohort> cohorts(std::string_view container) const;
  /// Null if no live pod was made from that template.
  const Cohort* cohort(std::string_view container, const Resources& made_from) const;

  /// The container's size in the newest live pod, less a boosted resource.
  const Resources& newest(std::string_view container) const;

  /// What the pods take of that quota, those that are being deleted included.
  const Resources& charged_to(const Quota& quota) const;

  /// What the containers take that a later webhook added to the newest pod, and that `pod` still lacks.
  Resources injected_after(const Pod& pod) const;

  int ready() const { return ready_; }

  /// The live pod with that UID, or null.
  const Pod* find(std::string_view uid) const;

  /// The sums alone, which outlive the pods. It finds none.
  Peers without_pods() const;

 private:
  std::vector<const Pod*> live_;  ///< By UID.
  ByName<std::vector<Cohort>> cohorts_;
  Sizes newest_;
  Sizes injected_;
  int ready_ = 0;
  Sizes charges_;  ///< By the quota's name.
};

}  // namespace snug
