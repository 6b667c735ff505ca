#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "model/selector.h"
#include "model/units.h"

namespace snug {

using Counter = std::function<void(const Labels& labels)>;

/// A histogram, with one series for each set of labels.
struct Distribution {
  using Series = std::function<void(double value)>;

  void operator()(const Labels& labels, double value) const { series(labels)(value); }

  /// It is served from the first call on, and keeps its address.
  std::function<const Series&(const Labels& labels)> series;
};

/// Reports one series. Series with equal labels must not repeat.
using Report = std::function<void(const Labels& labels, double value)>;

/// In cores or bytes, as Prometheus wants them.
template <Unit U>
double in_base_units(U amount) {
  return static_cast<double>(amount.count()) / (U::resource == Resource::cpu ? 1000 : 1);
}

/// What `/metrics` serves. Counters and histograms must not outlive it.
class Metrics {
 public:
  Metrics();
  ~Metrics();

  Counter counter(const std::string& name, const std::string& help);
  /// One without labels, which is served as 0 until it counts, so that `increase` sees its first step too.
  Counter counter_from_zero(const std::string& name, const std::string& help);
  Distribution histogram(const std::string& name, const std::string& help, std::vector<double> bounds);

  /// Upstream's `<prefix>_execution_latency_seconds`, whose label is `step`.
  Distribution step_latency(const std::string& prefix);

  /// A gauge is read from current state at each scrape, so it costs no memory and never outlives its object.
  void gauge(std::string name, std::string help, std::function<void(const Report&)> read);

  /// Drops the counters of a deleted object: each series that carries all of `labels`.
  void forget(const Labels& labels);

  /// In Prometheus's text format.
  std::string text() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Times the steps of one pass. It reports the step `total` when it ends.
class StepTimer {
 public:
  using Clock = std::chrono::steady_clock;

  explicit StepTimer(const Distribution& histogram, Clock::time_point began = Clock::now())
      : histogram_(histogram), began_(began) {}

  void finished(const std::string& step);
  void end() const;

 private:
  const Distribution& histogram_;
  Clock::time_point began_;
  Clock::time_point step_began_ = began_;
};

}  // namespace snug
