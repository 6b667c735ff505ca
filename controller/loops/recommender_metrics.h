#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "controller/telemetry/metrics.h"
#include "model/pod.h"
#include "model/usage.h"
#include "model/vpa.h"

namespace snug {

/// Upstream's label `vpa_size_log2`.
std::string size_label(std::size_t pods);

/// Upstream's `vpa_recommender_`, `vpa_quality_` and `vpa_resources_` metrics, and the count of kills.
class RecommenderMetrics {
 public:
  /// What the gauges say of a VPA. It is kept, so that a scrape unpacks none.
  struct Standing {
    UpdateMode mode{};
    bool has_recommendation = false;
    bool matches_pods = false;
    bool unsupported = false;

    auto operator<=>(const Standing&) const = default;
  };
  using VisitVpa = std::function<void(const Standing& standing, std::size_t histories)>;

  static Standing standing_of(const Vpa& vpa);

  RecommenderMetrics(Metrics& metrics, std::function<void(const VisitVpa&)> for_each_vpa);

  void sampled(const Vpa& vpa, std::string_view container, const UsageSample& sample) const;
  void killed(const Vpa& vpa, const Pod& pod) const;
  void publishing(const Vpa& vpa, const Recommendation& next, std::size_t pods, Time now) const;
  void source_answered(bool failed) const;

  const Distribution steps;

 private:
  struct Quality {
    Distribution over;
    Distribution under;
    Distribution recommended;
  };

  /// What decides the series in which a sample counts.
  struct Case {
    UpdateMode mode{};
    Resource resource{};
    bool oom = false;
    bool missing = false;
    bool over = false;

    auto operator<=>(const Case&) const = default;
  };

  struct Comparison {
    Labels by_resource;
    Distribution::Series relative;
    Distribution::Series recommended;
    Distribution::Series distance;
  };

  Comparison series_for(const Case& of_sample) const;
  template <Unit U>
  void compare(const Vpa& vpa, std::string_view container, U used, bool oom) const;

  Distribution first_recommendation_;
  Counter responses_;
  Counter kills_;
  Counter resource_reads_;
  Counter missing_;
  Distribution relative_;
  Distribution changes_;
  PerResource<Quality> quality_;
  mutable std::map<Case, Comparison> comparisons_;  ///< To build the labels would cost more than the sample itself.
};

}  // namespace snug
