#include "updater/disruption_limit.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace snug {
namespace {

constexpr Duration window = std::chrono::minutes(1);

}  // namespace

DisruptionLimit::DisruptionLimit(const UpdaterSettings& settings)
    : settings_(settings), evictions_{.tokens = static_cast<double>(settings.rate_burst)}, resizes_(evictions_) {}

Allowance DisruptionLimit::allowance(Time now) const {
  const auto recent = static_cast<int>(std::ranges::count_if(started_, [&](Time at) { return now - at < window; }));
  int under_way = 0;
  for (const auto& [vpa, count] : under_way_) {
    under_way += count;
  }
  const int left = std::min(settings_.disruptions_per_minute - recent, settings_.disruptions_at_once - under_way);
  return {.disruptions = std::max(left, 0),
          .evictions = whole_tokens(evictions_, now),
          .resizes = whole_tokens(resizes_, now)};
}

void DisruptionLimit::charge(const Key& vpa, const Plan& plan, Time now) {
  std::erase_if(started_, [&](Time at) { return now - at >= window; });
  for (const Action& action : plan.actions) {
    if (action.disrupts) {
      started_.push_back(now);
    }
    if (action.kind == Action::Kind::evict) {
      take(evictions_, now);
    } else if (action.kind == Action::Kind::resize && !action.urgent) {
      take(resizes_, now);
    }
  }
  if (plan.disruptions_under_way > 0) {
    under_way_[vpa] = plan.disruptions_under_way;
  } else {
    forget(vpa);
  }
}

void DisruptionLimit::forget(const Key& vpa) { under_way_.erase(vpa); }

double DisruptionLimit::tokens(const Bucket& bucket, Time now) const {
  const std::chrono::duration<double> elapsed = std::max(now - bucket.counted, Duration::zero());
  return std::min<double>(bucket.tokens + elapsed.count() * settings_.rate_limit, settings_.rate_burst);
}

int DisruptionLimit::whole_tokens(const Bucket& bucket, Time now) const {
  return settings_.rate_limit > 0 ? static_cast<int>(std::floor(tokens(bucket, now))) : std::numeric_limits<int>::max();
}

void DisruptionLimit::take(Bucket& bucket, Time now) const {
  if (settings_.rate_limit > 0) {
    bucket = {.tokens = tokens(bucket, now) - 1, .counted = now};
  }
}

}  // namespace snug
