#include "recommender/bounds.h"

#include <algorithm>
#include <cmath>

#include "model/sizes.h"

namespace snug {
namespace {

/// Two decimals of the largest binary unit that fits, as upstream prints it and reads it back.
Bytes humanized(Bytes amount) {
  constexpr std::int64_t tebibyte = std::int64_t{1} << 40;
  std::int64_t unit = 1;
  while (unit < tebibyte && amount.count() >= unit * 1024) {
    unit *= 1024;
  }
  const double hundredths = std::nearbyint(units_of(amount) / static_cast<double>(unit) * 100);
  return scale_up(Bytes(unit), static_cast<std::int64_t>(hundredths), 100);
}

}  // namespace

Bounds::Bounds(const Vpa& vpa, std::string_view container, std::size_t containers, const RecommenderSettings& settings)
    : settings_(&settings),
      policy_(&policy_for(vpa, container)),
      maximum_{max_allowed<Millicores>(*policy_, settings), max_allowed<Bytes>(*policy_, settings)},
      whole_cores_(settings.integer_cpu && std::ranges::find(vpa.integer_cpu, container) != vpa.integer_cpu.end()) {
  const double share = 1 / static_cast<double>(std::max<std::size_t>(containers, 1));
  minimum_ = {.cpu = scaled(truncated<Millicores>(settings.pod_min_millicores * 0.001 * 1000), share),
              .memory = scaled(truncated<Bytes>(settings.pod_min_mebibytes * units_of(1_Mi)), share)};
}

template <Unit U>
U Bounds::rounded(U amount) const {
  amount = up_to_multiple(std::max(amount, minimum_.of<U>()), settings_->round_to.of<U>());
  if constexpr (U::resource == Resource::cpu) {
    return whole_cores_ ? up_to_multiple(amount, 1_cores) : amount;
  } else {
    return settings_->humanize_memory ? humanized(amount) : amount;
  }
}

template <Unit U>
U Bounds::capped(U amount) const {
  return std::min(std::max(amount, policy_->min_allowed.of<U>().value_or(U{})), maximum_.of<U>().value_or(U::max()));
}

template <Unit U>
U Bounds::bounded(U request) const {
  const U least = (settings_->pod_min_given.of<U>() ? minimum_ : least_below_target).template of<U>();
  return capped(up_to_multiple(std::max(request, least), settings_->round_to.of<U>()));
}

template Millicores Bounds::bounded(Millicores) const;
template Bytes Bounds::bounded(Bytes) const;

ContainerRecommendation Bounds::recommendation(const Estimates& estimates) const {
  ContainerRecommendation result;
  for_each_resource([&]<Unit U>(U) {
    if (policy_->controlled.of<U>()) {
      const Estimate<U>& estimate = estimates.of<U>();
      result.uncapped_target.of<U>() = rounded(estimate.size);
      result.target.of<U>() = capped(*result.uncapped_target.of<U>());
      result.lower_bound.of<U>() = capped(rounded(estimate.lower_bound));
      result.upper_bound.of<U>() = capped(rounded(estimate.upper_bound));
    }
  });
  return result;
}

}  // namespace snug
