#include "recommender/classic.h"

#include <algorithm>
#include <chrono>

namespace snug {
namespace {

constexpr double cpu_sample_weight = 0.1;
constexpr double millicores_per_core = 1000;

template <Unit U>
U amount_of(double cores_or_bytes) {
  return truncated<U>(cores_or_bytes * (U::resource == Resource::cpu ? millicores_per_core : 1));
}

template <Unit U>
Estimate<U> estimate_from(const Histogram& histogram, const PercentileSettings& shares, double margin,
                          double confidence) {
  if (histogram.empty()) {
    return {};
  }
  const auto with_margin = [&](U base) { return base + scaled(base, margin); };
  const auto [low, middle, high] = histogram.percentiles({shares.lower_bound, shares.percentile, shares.upper_bound});
  const U observed = amount_of<U>(middle);
  const double caution = 1 + 0.001 / confidence;
  return {
      .basis = Basis::percentile,
      .observed = observed,
      .size = with_margin(observed),
      .lower_bound = scaled(with_margin(amount_of<U>(low)), 1 / (caution * caution)),
      .upper_bound = scaled(with_margin(amount_of<U>(high)), 1 + 1 / confidence),
  };
}

}  // namespace

Classic::Classic(const EstimateSettings& settings)
    : histograms_{.cpu = {Resource::cpu, settings.percentiles.cpu.half_life},
                  .memory = {Resource::memory, settings.percentiles.memory.half_life}} {}

void Classic::add_cpu(Millicores used, Time at, int samples) {
  histograms_.cpu.add(units_of(used) / millicores_per_core, cpu_sample_weight * samples, at);
  first_sample_ = std::min(first_sample_.value_or(at), at);
  last_sample_ = std::max(last_sample_.value_or(at), at);
  samples_ += samples;
}

void Classic::add_memory(MemoryWindow& window, Bytes used, Time at, Duration interval) {
  add_peak(window, &MemoryWindow::usage_peak, used, at, interval);
}

void Classic::add_kill(MemoryWindow& window, Bytes needed, Time at, Duration interval) {
  add_peak(window, &MemoryWindow::kill_peak, needed, at, interval);
}

void Classic::merge(const Classic& other) {
  histograms_.cpu.merge(other.histograms_.cpu);
  histograms_.memory.merge(other.histograms_.memory);
  if (other.first_sample_) {
    first_sample_ = std::min(first_sample_.value_or(Time::max()), *other.first_sample_);
  }
  last_sample_ = std::max(last_sample_, other.last_sample_);
  samples_ += other.samples_;
}

void Classic::add_peak(MemoryWindow& window, Bytes MemoryWindow::* kind, Bytes peak, Time at, Duration interval) {
  if (window.end == Time::min()) {
    window.end = at;
  }
  if (at >= window.end) {
    window = {.end = window.end + ((at - window.end) / interval + 1) * interval};
  } else if (const Bytes counted = std::max(window.usage_peak, window.kill_peak); peak > counted) {
    histograms_.memory.subtract(units_of(counted), 1, window.end);
  } else {
    return;
  }
  histograms_.memory.add(units_of(peak), 1, window.end);
  window.*kind = peak;
}

Estimates Classic::estimate(const EstimateSettings& settings) const {
  Estimates estimates;
  for_each_resource([&]<Unit U>(U) {
    const PercentileSettings& shares = settings.percentiles.of<U>();
    estimates.of<U>() =
        estimate_from<U>(histograms_.of<U>(), shares, settings.margin, confidence(shares.confidence_interval));
  });
  return estimates;
}

double Classic::confidence(Duration interval) const {
  if (!first_sample_ || !last_sample_ || *last_sample_ <= *first_sample_) {
    return 0;
  }
  using Minutes = std::chrono::duration<double, std::ratio<60>>;
  const double by_span =
      static_cast<double>((*last_sample_ - *first_sample_).count()) / static_cast<double>(interval.count());
  return std::min(by_span, static_cast<double>(samples_) / Minutes(interval).count());
}

Duration Classic::span() const {
  return first_sample_ && last_sample_ ? std::max(*last_sample_ - *first_sample_, Duration{}) : Duration{};
}

Duration Classic::sampled() const { return std::min<Duration>(span(), std::chrono::minutes(samples_)); }

std::optional<Bytes> Classic::highest_memory() const {
  const Histogram& memory = histograms_.memory;
  return memory.empty() ? std::nullopt : std::optional(amount_of<Bytes>(memory.percentiles({1, 1, 1}).back()));
}

ClassicCheckpoint Classic::save() const {
  return {.cpu = histograms_.cpu.save(),
          .memory = histograms_.memory.save(),
          .first_sample = first_sample_,
          .last_sample = last_sample_,
          .samples = samples_};
}

void Classic::load(const ClassicCheckpoint& checkpoint, Time now) {
  histograms_.cpu.load(checkpoint.cpu, now);
  histograms_.memory.load(checkpoint.memory, now);
  const auto no_later_than_now = [&](std::optional<Time> time) { return time ? std::min(*time, now) : time; };
  first_sample_ = no_later_than_now(checkpoint.first_sample);
  last_sample_ = no_later_than_now(checkpoint.last_sample);
  samples_ = std::clamp<std::int64_t>(checkpoint.samples, 0, static_cast<std::int64_t>(most_units));
}

}  // namespace snug
