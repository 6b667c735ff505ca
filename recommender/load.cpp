#include "recommender/load.h"

#include <algorithm>
#include <cmath>

#include "recommender/estimate.h"

namespace snug {
namespace {

// Judge a change to these with `snug replay`, by CPU slack, CPU over and resizes together.
constexpr double level_half_life = 1.5;  // In slots.
constexpr double deviation_half_life = 288;
constexpr double deviations_needed = 1.7;
constexpr double headroom = 1.05;
constexpr double deviations_of_headroom = 1;
constexpr double least_decrease = 0.87;
constexpr Millicores least_saving = 10_m;

constexpr double slots_an_hour = 12;

/// The weight of `slots` new slots in a mean that has `seen` behind it. A young mean is a plain one.
double weight_of_new(double slots, double seen, double half_life) {
  return std::max(1 - std::exp2(-slots / half_life), slots / (seen + slots));
}

}  // namespace

void add_to(SlotUsage& usage, Millicores used, Duration span) {
  const double slots =
      std::min(static_cast<double>(span.count()) / static_cast<double>(load_slot.count()), slots_an_hour);
  const double total = usage.slots + slots;
  usage = {.mean = static_cast<float>(std::lerp(usage.mean, units_of(used), slots / total)),
           .slots = static_cast<float>(total)};
}

void LoadUpdate::add(const SlotUsage& replica) {
  weight_ += replica.slots;
  sum_ += replica.slots * replica.mean;
  deviation_sum_ += replica.slots * std::abs(replica.mean - before_.level);
  slots_ = std::max<double>(slots_, replica.slots);
}

Load LoadUpdate::result() const {
  if (weight_ <= 0) {
    return before_;
  }
  const double mean = sum_ / weight_;
  if (before_.slots <= 0) {
    return {.level = mean, .latest = mean, .slots = slots_};
  }
  return {.level = std::lerp(before_.level, mean, weight_of_new(slots_, before_.slots, level_half_life)),
          .deviation = std::lerp(before_.deviation, deviation_sum_ / weight_,
                                 weight_of_new(slots_, before_.slots, deviation_half_life)),
          .latest = std::lerp(before_.latest, mean, std::min(slots_, 1.0)),
          .slots = before_.slots + slots_};
}

bool is_known(const Load& load) { return load.slots >= slots_an_hour; }

Millicores following_request(const Load& load, std::optional<Millicores> current, bool may_lower) {
  const double needed = std::max(load.level + deviations_needed * load.deviation, load.latest);
  const auto roomy = truncated<Millicores>(std::ceil(needed * headroom + deviations_of_headroom * load.deviation));
  const bool changes = !current || needed > units_of(*current) ||
                       (may_lower && roomy < scaled(*current, least_decrease) && roomy + least_saving <= *current);
  return changes ? roomy : *current;
}

}  // namespace snug
