#pragma once

#include <functional>
#include <string>

#include "controller/admission/ruling.h"
#include "controller/cache/cache.h"
#include "controller/cache/scope.h"
#include "controller/http/message.h"
#include "controller/telemetry/metrics.h"

namespace snug {

/// What admission asks the rest of snug before it sizes a pod.
struct AdmissionGates {
  std::function<bool()> synced;  ///< The cache is filled.
  /// Another autoscaler is at work in that namespace.
  std::function<bool(const std::string& ns)> holds_back = [](const std::string&) { return false; };
};

struct ReviewSettings {
  Scope scope;
  std::string install;  ///< Whose probes it answers.
  Millicores most_boost;
  bool dry_run = false;  ///< Decide, log and count, but neither patch nor refuse.
  AdmissionGates gates;
};

/// Answers AdmissionReviews from the cache alone. A pod is always allowed.
class Reviewer {
 public:
  Reviewer(const Cache& cache, ReviewSettings settings, Metrics& metrics);

  http::Response respond(const http::Request& request, Time now) const;

 private:
  Ruling review(Json request, std::string_view resource, Time now) const;
  Ruling review_pod(Json request, Time now) const;
  Ruling review_vpa(Json request) const;

  const Cache& cache_;
  ReviewSettings settings_;
  Counter pods_;
  Histogram latency_;
  Histogram steps_;
};

}  // namespace snug
