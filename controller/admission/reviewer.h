#pragma once

#include <functional>
#include <string>

#include "cluster/cache/cache.h"
#include "cluster/cache/census.h"
#include "cluster/cache/scope.h"
#include "controller/admission/ruling.h"
#include "controller/telemetry/metrics.h"
#include "model/settings.h"
#include "platform/http/message.h"

namespace snug {

struct ReviewSettings {
  Scope scope;
  std::string install;           ///< Whose probes it answers.
  bool dry_run = false;          ///< Decide, log and count, but neither patch nor refuse.
  std::function<bool()> synced;  ///< Whether the cache is filled.
};

/// Answers AdmissionReviews from the cache alone. A pod is always allowed.
class Reviewer {
 public:
  /// `flags` outlives it.
  Reviewer(Cache& cache, const Settings& flags, ReviewSettings settings, Metrics& metrics);

  /// While `overflowing`, a pod is allowed as it is.
  http::Response respond(const http::Request& request, Time now, bool overflowing = false) const;

 private:
  Ruling review(Json request, std::string_view resource, Time now, bool overflowing) const;
  Ruling review_pod(Json request, Time now) const;
  Ruling review_vpa(Json request) const;

  Cache& cache_;
  const Settings& flags_;
  ReviewSettings settings_;
  mutable RecentCensuses censuses_;
  Counter pods_;
  Counter overflows_;
  Distribution latency_;
  Distribution steps_;
};

}  // namespace snug
