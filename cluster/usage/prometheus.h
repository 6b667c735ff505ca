#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "platform/flags/flags.h"
#include "platform/http/client.h"
#include "platform/json/json.h"

namespace snug {

struct PrometheusOptions {
  std::string address = "http://prometheus.monitoring.svc";
  bool insecure = false;
  std::string ca_file;
  Duration timeout = std::chrono::minutes(5);
  std::string username;
  std::string password;
  std::string bearer_token;
  std::string bearer_token_file;
  http::Headers headers;
  /// Called for each request. Status 0 is no answer.
  std::function<void(int status, Duration took)> observe;
};

/// How to reach Prometheus, and as whom.
void declare_prometheus_flags(Flags& flags, PrometheusOptions& options);

/// Names the cause, for people.
struct PrometheusError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A client of the query API of Prometheus, Thanos or Mimir. All of it throws `PrometheusError`.
class Prometheus {
 public:
  explicit Prometheus(PrometheusOptions options);

  /// Both give the whole answer, whose series are under `data.result`.
  Task<JsonDocument> query(std::string expression, Time at) const;
  Task<JsonDocument> query_range(std::string expression, Time first, Time last, Duration step) const;

  /// For messages.
  std::string address() const { return url_.to_string(); }

 private:
  Task<JsonDocument> ask(std::string path, http::Query form) const;
  std::string authorization() const;

  PrometheusOptions options_;
  http::Url url_;
  http::Client client_;
};

}  // namespace snug
