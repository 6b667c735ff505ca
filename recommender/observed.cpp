#include "recommender/observed.h"

#include <fmt/format.h>

#include <algorithm>

namespace snug {
namespace {

using namespace std::chrono_literals;

constexpr Precision<Millicores> cpu_peak_precision{.margin = 1.1, .multiple = 50_m, .too_high = 1.25};
/// A limit rises to 1.2 times this figure, so its margin stays below the least change that the updater makes.
constexpr Precision<Bytes> memory_peak_precision{.margin = 1.01, .multiple = 1_B, .too_high = 1.1};
constexpr Precision<Bytes> far_from_limit_precision{.margin = 1.01, .multiple = 16_Mi, .too_high = 1.1};
constexpr PerResource<Precision<Millicores>, Precision<Bytes>> last_hour_precision{
    .cpu = {.margin = 1.1, .multiple = 10_m, .too_high = 1.5},
    .memory = {.margin = 1.05, .multiple = 1_Mi, .too_high = 1.25}};

std::optional<Bytes> memory_peak_figure(std::optional<Bytes> truth, std::optional<Bytes> published, Bytes least_limit,
                                        Bytes killed_at) {
  const bool far = truth && (*truth + far_from_limit_precision.multiple) * 2 <= least_limit;
  const auto figure = figure_for(truth, published, far ? far_from_limit_precision : memory_peak_precision);
  // The limit that a kill hit gets its bump, and no margin as well.
  return truth && *truth <= killed_at ? std::min(*figure, killed_at) : figure;
}

/// A resource that has never been sampled keeps its size anyway, so it does not keep the other one young.
Duration history_of(const CheckpointExtras& facts, const ContainerPolicy& policy) {
  const Peaks& peaks = facts.peaks;
  const Duration cpu = peaks.sampled.cpu + peaks.cpu_without_peaks;
  const bool by_cpu = policy.controlled.cpu && facts.last_cpu > Time{};
  const bool by_memory = policy.controlled.memory && facts.last_memory > Time{};
  const Duration memory = by_memory || !by_cpu ? peaks.sampled.memory : Duration::max();
  const Duration sampled = by_cpu ? std::min(cpu, memory) : memory;
  return std::max(sampled, span_of(peaks.runs));
}

/// Coarse, since each new text is a write of the VPA's status.
std::string rounded_up(Duration left) {
  return left > 1h ? fmt::format("{}h", std::chrono::ceil<std::chrono::hours>(left).count())
                   : fmt::format("{}m", std::chrono::ceil<std::chrono::minutes>(left).count());
}

}  // namespace

std::optional<std::string> youth_of(const ContainerHistory& container, const Treatment& treatment) {
  const CheckpointExtras& facts = container.facts();
  if (const Duration left = treatment.own.min_history - history_of(facts, treatment.policy); left > Duration{}) {
    return fmt::format(
        "needs {} more of history{}", rounded_up(left),
        facts.peaks.runs.first_sample > Time{} ? ", or three finished runs that span the whole time" : "");
  }
  if (facts.peaks.days.empty() || std::max(facts.last_cpu, facts.last_memory) == Time{}) {
    return "needs a first sample";
  }
  return std::nullopt;
}

ContainerObserved to_publish(const ContainerHistory& container, const Replicas& replicas, const Treatment& treatment,
                             bool young, Time now) {
  const Peaks& peaks = container.facts().peaks;
  const Needs& needs = container.facts().needs;
  const ContainerObserved& before = observed_of(treatment.vpa, container.name());
  const Amounts peak = highest_use(peaks);
  ContainerObserved observed{
      .young = young,
      .peak = {.cpu = figure_for(peak.cpu, before.peak.cpu, cpu_peak_precision),
               .memory = memory_peak_figure(peak.memory, before.peak.memory, replicas.least_limit, needs.killed_at)}};
  for_each_resource([&]<Unit U>(U) {
    const Duration history = std::max(peaks.sampled.of<U>(), span_of(peaks.runs));
    observed.long_history.of<U>() = peak.of<U>() && history >= treatment.own.min_limit_history;
    if (treatment.own.limit_rules.of<U>() == LimitRule::proportional) {
      observed.last_hour.of<U>() =
          figure_for(use_in_last_hour(peaks, now).of<U>(), before.last_hour.of<U>(), last_hour_precision.of<U>());
    }
  });
  if (needs.kill_limit.limit > 0_B) {
    observed.kill_limit = needs.kill_limit.limit;
    observed.kill_limit_until = std::chrono::floor<std::chrono::seconds>(needs.kill_limit.until);
  }
  // A VPA that was restored ahead of its checkpoint knows of kills that this history does not.
  if (young && now < before.kill_limit_until && before.kill_limit > observed.kill_limit) {
    observed.kill_limit = before.kill_limit;
    observed.kill_limit_until = std::max(before.kill_limit_until, observed.kill_limit_until);
  }
  if (treatment.caps_kills() && now < needs.kill_cap.until) {
    observed.leak_cap = needs.kill_cap.limit;
  }
  return observed;
}

Amounts total_to_publish(const ContainerHistory& container, const Treatment& treatment) {
  const TotalUse& total = container.facts().total;
  const Amounts* before = treatment.vpa.observed ? find_in(treatment.vpa.observed->totals, container.name()) : nullptr;
  Amounts published;
  for_each_resource([&]<Unit U>(U) {
    if (total.sampled.of<U>() >= treatment.own.min_limit_history) {
      published.of<U>() = figure_for(highest_of(total.days).of<U>(), before != nullptr ? before->of<U>() : std::nullopt,
                                     Precision<U>{.margin = 1.01, .multiple = U(1), .too_high = 1.05});
    }
  });
  return published;
}

}  // namespace snug
