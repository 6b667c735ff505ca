#include "cluster/usage/prometheus.h"

#include <fmt/core.h>

#include <cstdlib>

#include "cluster/kube/credential_file.h"
#include "platform/log/log.h"

namespace snug {
namespace {

constexpr std::size_t max_answer_bytes = 64 << 20;

std::string seconds(Duration duration) { return fmt::format("{:.3f}", static_cast<double>(duration.count()) / 1000); }

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::pair<std::string, std::string> parse_header(const std::string& text) {
  const std::size_t split = text.find_first_of(":=");
  std::string name = kube::trimmed(text.substr(0, split));
  if (split == std::string::npos || name.empty() || name.find(' ') != std::string::npos) {
    throw std::invalid_argument("expected NAME: VALUE, such as \"X-Scope-OrgID: team-a\"");
  }
  return {std::move(name), kube::trimmed(text.substr(split + 1))};
}

http::Url url_of(const PrometheusOptions& options) {
  try {
    return http::Url::parse(kube::trimmed(options.address));
  } catch (const std::invalid_argument& error) {
    throw PrometheusError(fmt::format("--prometheus-address: {}", error.what()));
  }
}

http::ClientOptions connection_to(const http::Url& url, const PrometheusOptions& options) {
  http::ClientOptions connection{.url = url, .idle_connections = 2};
  if (url.scheme != "https") {
    return connection;
  }
  try {
    http::ClientTls tls{.insecure = options.insecure};
    tls.ca = options.ca_file.empty() ? "" : kube::read_authority(options.ca_file);
    connection.tls = http::make_context(tls);
    return connection;
  } catch (const std::runtime_error& error) {
    throw PrometheusError(fmt::format("--prometheus-ca-file: {}", error.what()));
  }
}

JsonDocument leniently(const std::string& text) {
  try {
    return JsonDocument(text);
  } catch (const JsonError&) {
    return JsonDocument("null");
  }
}

std::string explain(int status, const JsonDocument& answer) {
  if (answer["error"].is_string()) {
    return answer["error"].string();
  }
  if (status == 401 || status == 403) {
    return "check --prometheus-bearer-token-file, --username and --password, or --prometheus-header; Amazon's managed "
           "Prometheus takes only signed requests, so reach it through a signing proxy such as aws-sigv4-proxy";
  }
  return status == 429 || status >= 500 ? "it is overloaded or not ready"
                                        : "this is not its query API; check the port and path in --prometheus-address";
}

/// Thanos, and a Prometheus that reads from others, report a store that is down as a warning on a success. The query
/// engine's own warnings are about the query, and leave nothing out.
std::optional<std::string> missing_part(const JsonDocument& answer) {
  constexpr std::size_t most_quoted = 300;
  for (const Json warning : answer["warnings"].items()) {
    if (!warning.text().starts_with("PromQL ")) {
      return std::string(warning.text().substr(0, most_quoted));
    }
    log::debug("Prometheus has a remark on a query", {{"warning", warning.text()}});
  }
  // VictoriaMetrics has a field for it.
  return answer["isPartial"].is_true() ? std::optional<std::string>("isPartial is set") : std::nullopt;
}

}  // namespace

void declare_prometheus_flags(Flags& flags, PrometheusOptions& options) {
  flags.add("--prometheus-address", options.address, "URL of Prometheus, Thanos or Mimir, with any path prefix");
  flags.add("--prometheus-insecure", options.insecure, "Do not check its certificate");
  flags.add("--prometheus-ca-file", options.ca_file, "Authority of its certificate, if not one of the system's");
  flags.add("--prometheus-query-timeout", options.timeout, "How long one query may take");
  flags.add("--username", options.username, "User for basic authentication; else $PROMETHEUS_USERNAME");
  flags.add("--password", options.password, "Password for basic authentication; else $PROMETHEUS_PASSWORD");
  flags.add("--prometheus-bearer-token", options.bearer_token, "Token to send, instead of a user and password");
  flags.add("--prometheus-bearer-token-file", options.bearer_token_file,
            "File with that token, read for each query; it outranks --prometheus-bearer-token");
  flags.add({.names = "--prometheus-header",
             .help = "A header for each query, such as \"X-Scope-OrgID: team-a\"; may be repeated",
             .type = "NAME:VALUE",
             .set = [&options](const std::string& text) { options.headers.push_back(parse_header(text)); }});
}

Prometheus::Prometheus(PrometheusOptions options)
    : options_(std::move(options)), url_(url_of(options_)), client_(connection_to(url_, options_)) {}

Task<JsonDocument> Prometheus::query(std::string expression, Time at) const {
  return ask("/api/v1/query", {{"query", std::move(expression)}, {"time", seconds(at.time_since_epoch())}});
}

Task<JsonDocument> Prometheus::query_range(std::string expression, Time first, Time last, Duration step) const {
  return ask("/api/v1/query_range", {{"query", std::move(expression)},
                                     {"start", seconds(first.time_since_epoch())},
                                     {"end", seconds(last.time_since_epoch())},
                                     {"step", seconds(step)}});
}

Task<JsonDocument> Prometheus::ask(std::string path, http::Query form) const {
  form.emplace_back("timeout", seconds(options_.timeout));
  form.emplace_back("partial_response", "false");  // For Thanos. The others ignore it.
  // A POST, because a query that names many pods is too long for a URL.
  http::Request request{"POST", std::move(path), options_.headers, http::encode(form)};
  request.headers.emplace_back("Content-Type", "application/x-www-form-urlencoded");
  if (std::string value = authorization(); !value.empty() && http::header(request.headers, "Authorization").empty()) {
    request.headers.emplace_back("Authorization", std::move(value));
  }

  const Instant began = steady_now();
  http::Response response{.status = 0};
  try {
    response = co_await client_.send(std::move(request), {options_.timeout, max_answer_bytes});
  } catch (const http::Error& error) {
    response.body = fmt::format("{}; {}", error.what(),
                                error.sent ? "check its load, or ask for less with --history-length or "
                                             "--history-resolution"
                                           : "check --prometheus-address");
  }
  if (options_.observe) {
    options_.observe(response.status, std::chrono::ceil<Duration>(steady_now() - began));
  }
  if (response.status == 0) {
    throw PrometheusError(fmt::format("no answer from Prometheus at {}: {}", address(), response.body));
  }
  JsonDocument answer = leniently(response.body);
  if (answer["status"].text() != "success") {
    throw PrometheusError(
        fmt::format("Prometheus at {} answered {}: {}", address(), response.status, explain(response.status, answer)));
  }
  if (const auto missing = missing_part(answer)) {
    throw PrometheusError(fmt::format("Prometheus at {} gave only part of the data: {}", address(), *missing));
  }
  co_return answer;
}

std::string Prometheus::authorization() const {
  if (!options_.bearer_token_file.empty()) {
    try {
      return "Bearer " + kube::trimmed(kube::read_file(options_.bearer_token_file, "--prometheus-bearer-token-file"));
    } catch (const kube::ConfigError& error) {
      throw PrometheusError(error.what());
    }
  }
  if (!options_.bearer_token.empty()) {
    return "Bearer " + kube::trimmed(options_.bearer_token);
  }
  if (!url_.user.empty()) {
    return http::basic_authorization(url_.user, url_.password);
  }
  const std::string user = options_.username.empty() ? variable("PROMETHEUS_USERNAME") : options_.username;
  const std::string password = options_.password.empty() ? variable("PROMETHEUS_PASSWORD") : options_.password;
  return user.empty() ? "" : http::basic_authorization(user, password);
}

}  // namespace snug
