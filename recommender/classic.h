#pragma once

#include <optional>

#include "recommender/checkpoint.h"
#include "recommender/estimate.h"
#include "recommender/histogram.h"
#include "recommender/settings.h"

namespace snug {

/// One running container's current memory interval, to which it contributes a single peak.
struct MemoryWindow {
  Time end = Time::min();
  Bytes usage_peak;
  Bytes kill_peak;
};

/// Upstream's recommender for one container name.
class Classic {
 public:
  explicit Classic(const EstimateSettings& settings);

  void add_cpu(Millicores used, Time at, int samples = 1);
  void add_memory(MemoryWindow& window, Bytes used, Time at, Duration interval);
  /// `needed` includes the bump.
  void add_kill(MemoryWindow& window, Bytes needed, Time at, Duration interval);
  void merge(const Classic& other);

  /// A resource without samples has the basis `unknown`.
  Estimates estimate(const EstimateSettings& settings) const;

  std::optional<Time> first_sample() const { return first_sample_; }
  std::optional<Time> last_sample() const { return last_sample_; }
  Duration span() const;
  /// The time that the samples stand for, if they came once a minute as upstream's do.
  Duration sampled() const;
  /// The end of the memory histogram's top bucket.
  std::optional<Bytes> highest_memory() const;

  ClassicCheckpoint save() const;
  void load(const ClassicCheckpoint& checkpoint, Time now);

 private:
  void add_peak(MemoryWindow& window, Bytes MemoryWindow::* kind, Bytes peak, Time at, Duration interval);
  double confidence(Duration interval) const;

  PerResource<Histogram> histograms_;
  std::optional<Time> first_sample_;
  std::optional<Time> last_sample_;
  std::int64_t samples_ = 0;
};

}  // namespace snug
