#include "controller/admission/unsized.h"

#include "cluster/cache/lookup.h"

namespace snug {
namespace {

/// A pod that comes in one apply with its VPA may be reviewed before the VPA is known.
constexpr Duration time_to_learn_of_a_vpa = std::chrono::seconds(2);

bool went_unsized(const Cache& cache, const Pod& pod) {
  if (pod.admitted || upstream_acts_in(cache, pod.key.ns) || !webhook_reaches(cache, pod)) {
    return false;
  }
  const Vpa* vpa = vpa_for(cache, pod);
  return vpa != nullptr && vpa->problems.empty() && sizes_new_pods(*vpa) &&
         pod.created - vpa->created >= time_to_learn_of_a_vpa;
}

}  // namespace

void count_unsized_pods(Cache& cache, const Scope& scope, std::function<bool()> synced, Metrics& metrics) {
  Counter unsized = metrics.counter_from_zero(
      "snug_admission_unsized_pods_total",
      "New pods under a VPA that admission did not size, for any cause. Every replica counts the same pods.");
  cache.on_new_pod = [&cache, &scope, synced = std::move(synced), unsized = std::move(unsized)](const Pod& pod) {
    if (scope.contains(pod.key.ns) && went_unsized(cache, pod) && synced()) {
      unsized({});
    }
  };
}

}  // namespace snug
