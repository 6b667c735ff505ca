#include "cluster/cache/census.h"

#include <algorithm>
#include <vector>

#include "cluster/cache/lookup.h"
#include "cluster/cache/neighbours.h"

namespace snug {
namespace {

constexpr Duration census_life = std::chrono::seconds(1);
constexpr std::size_t pods_per_change = 16;
/// Below this, to count anew takes less time than the rest of a review.
constexpr std::size_t fewest_pods_to_keep = 64;

}  // namespace

std::shared_ptr<const Census> take_census(const Cache& cache, const Vpa& vpa) {
  const std::string& ns = vpa.key.ns;
  std::vector<Quota> quotas;
  std::ranges::copy(cache.quotas.in(ns), std::back_inserter(quotas));
  Census census{.neighbours_need = neighbours_need(cache, ns, vpa.target_ref, quotas)};
  std::vector<Peers::Member> members;
  for (const Pod* pod : cache.pods_below(ns, vpa.target_ref)) {
    const bool as_the_last = !members.empty() && members.back().pod->owner == pod->owner;
    members.push_back({pod, as_the_last ? members.back().pod_template : pod_template_for(cache, vpa, *pod)});
    if (is_live(*pod)) {
      ++census.live;
      census.scheduled[pod->owner] += pod->node.empty() ? 0 : 1;
      if (pin_of(pod->placement) == nullptr) {
        census.placements.insert(pod->placement);
      }
    }
  }
  census.peers = std::make_shared<Peers>(members, cache.limit_ranges_in(ns), quotas);
  return std::make_shared<Census>(std::move(census));
}

RecentCensuses::RecentCensuses(Cache& cache) : cache_(cache) {
  cache.subscribe([this](const Key& vpa, Urgency urgency) {
    const auto found = kept_.find(vpa);
    if (found != kept_.end() && (urgency == Urgency::urgent || --found->second.changes_left == 0)) {
      kept_.erase(found);
    }
  });
}

std::shared_ptr<const Census> RecentCensuses::of(const Vpa& vpa, Time now) {
  const auto is_old = [now](const auto& entry) { return std::chrono::abs(now - entry.second.taken) >= census_life; };
  if (const auto found = kept_.find(vpa.key); found != kept_.end() && !is_old(*found)) {
    return found->second.census;
  }
  std::erase_if(kept_, is_old);
  std::shared_ptr<const Census> census = take_census(cache_, vpa);
  if (census->live >= fewest_pods_to_keep) {
    Census lasting = *census;
    lasting.peers = std::make_shared<Peers>(census->peers->without_pods());
    census = std::make_shared<Census>(std::move(lasting));
    kept_[vpa.key] = {.census = census, .taken = now, .changes_left = census->live / pods_per_change};
  }
  return census;
}

}  // namespace snug
