#include "cluster/usage/prometheus_history.h"

#include <fmt/format.h>

#include <cctype>
#include <charconv>
#include <cmath>
#include <set>

#include "cluster/kube/credential_file.h"
#include "cluster/usage/pod_names.h"
#include "platform/json/quote.h"
#include "platform/log/log.h"

namespace snug {

using namespace std::chrono_literals;

namespace {

/// Prometheus refuses over 11,000 a series. Fewer keep each answer small.
constexpr int points_per_query = 1000;
constexpr Duration rate_window = 5min;

bool is_name_character(unsigned char c) { return std::isalnum(c) != 0 || c == '_'; }

/// As Prometheus spells a Kubernetes label.
std::string sanitised(std::string name) {
  std::ranges::replace_if(name, std::not_fn(is_name_character), '_');
  return name;
}

void require_label_name(std::string_view flag, const std::string& name) {
  if (name.empty() || name != sanitised(name)) {
    throw PrometheusError(fmt::format("{}: \"{}\" is not a label name", flag, name));
  }
}

std::string without_braces(const std::string& matcher) {
  std::string text = kube::trimmed(matcher);
  return text.starts_with('{') && text.ends_with('}') ? text.substr(1, text.size() - 2) : text;
}

/// Not NaN, infinite or negative.
std::optional<double> usable(std::string_view text) {
  double value = 0;
  const bool parsed = std::from_chars(text.begin(), text.end(), value).ec == std::errc();
  return parsed && value >= 0 && value < 1e15 ? std::optional(value) : std::nullopt;
}

Time time_of(Json seconds) {
  return Time(Duration(std::llround(std::clamp(seconds.number().value_or(0), 0.0, 1e12) * 1000)));
}

UsageSample& sample_at(std::vector<UsageSample>& series, Time at) {
  const auto place = std::ranges::lower_bound(series, at, {}, &UsageSample::at);
  return place != series.end() && place->at == at ? *place : *series.insert(place, {.at = at});
}

template <Unit U>
Task<> take(JsonDocument answer, const HistoryOptions& options, PastUsage& past) {
  Pace pace;
  for (const Json series : answer["data"]["result"].items()) {
    if (const auto points = points_of(series); !points.empty()) {
      const Json labels = series["metric"];
      auto& samples = past[labels[options.container_label].string()][labels[options.pod_label].string()];
      for (const auto& [at, value] : points) {
        sample_at(samples, at).used.template of<U>() =
            U(std::llround(U::resource == Resource::cpu ? value * 1000 : value));
      }
    }
    co_await pace.step();
  }
}

/// Of a matrix's series. A vector's are all equally new.
Time last_seen(Json series) {
  const std::vector<Json> points = series["values"].items();
  const std::vector<Json> last = points.empty() ? points : points.back().items();
  return last.empty() ? Time() : time_of(last.front());
}

ByName<ByName<Labels>> newest_labels(const JsonDocument& answer, const HistoryOptions::PodLabels& options) {
  std::multimap<Time, Json> oldest_first;
  for (const Json series : answer["data"]["result"].items()) {
    oldest_first.emplace(last_seen(series), series["metric"]);
  }
  ByName<ByName<Labels>> pods;
  for (const auto& [time, metric] : oldest_first) {
    Labels labels;
    for (const auto& [name, value] : metric.members()) {
      if (name.starts_with(options.prefix)) {
        labels.emplace_back(name.substr(options.prefix.size()), value.text());
      }
    }
    pods[metric[options.namespace_label].string()][metric[options.name_label].string()] = std::move(labels);
  }
  return pods;
}

void add_selected(const ByName<Labels>& candidates, Selector selector, std::vector<std::string>& names) {
  for (Requirement& requirement : selector) {
    requirement.key = sanitised(requirement.key);
  }
  for (const auto& [name, labels] : candidates) {
    if (!labels.empty() && matches(selector, labels)) {
      names.push_back(name);
    }
  }
}

}  // namespace

std::string pattern_of(const PodsOfWorkload& pods) {
  std::set<std::string> patterns;
  std::ranges::transform(pods.owners, std::inserter(patterns, patterns.end()), pod_name_pattern);
  std::ranges::transform(pods.names, std::inserter(patterns, patterns.end()), literal_pattern);
  patterns.erase("");
  return fmt::to_string(fmt::join(patterns, "|"));
}

std::string extra_terms(const HistoryOptions& options) {
  const std::string matcher = without_braces(options.matcher);
  return matcher.empty() ? "" : "," + matcher;
}

std::vector<std::pair<Time, double>> points_of(Json series) {
  std::vector<std::pair<Time, double>> points;
  for (const Json point : series["values"].items()) {
    const std::vector<Json> pair = point.items();
    if (const auto value = pair.size() == 2 ? usable(pair[1].text()) : std::nullopt) {
      points.emplace_back(time_of(pair[0]), *value);
    }
  }
  return points;
}

void declare_history_flags(Flags& flags, HistoryOptions& options) {
  flags.add("--history-length", options.length, "How far back to read usage");
  flags.add("--history-resolution", options.resolution, "The time between the samples that are read", 1s);
  flags.add("--history-cpu-metric", options.cpu_metric, "The counter of containers' CPU seconds");
  flags.add("--history-memory-metric", options.memory_metric, "The gauge of containers' memory");
  flags.add("--prometheus-cadvisor-job-name", options.job, "Read only this job's series");
  flags.add("--prometheus-matcher", options.matcher, "Read only series that also match this, such as cluster=\"prod\"");
  flags.add("--container-namespace-label", options.namespace_label, "The label of those series with the namespace");
  flags.add("--container-pod-name-label", options.pod_label, "The label of those series with the pod's name");
  flags.add("--container-name-label", options.container_label,
            "The label of those series, and of external metrics, with the container's name");
  flags.add("--metric-for-pod-labels", options.pod_labels.query,
            "A query whose series carry pods' labels, to find pods whose names do not show their owner");
  flags.add("--pod-label-prefix", options.pod_labels.prefix, "What those series put before each of a pod's labels");
  flags.add("--pod-namespace-label", options.pod_labels.namespace_label, "Their label with the namespace");
  flags.add("--pod-name-label", options.pod_labels.name_label, "Their label with the pod's name");
}

PrometheusHistory::PrometheusHistory(PrometheusOptions connection, HistoryOptions options)
    : prometheus_(std::move(connection)), options_(std::move(options)) {
  require_label_name("--container-namespace-label", options_.namespace_label);
  require_label_name("--container-pod-name-label", options_.pod_label);
  require_label_name("--container-name-label", options_.container_label);
}

Task<PastUsage> PrometheusHistory::read(PodsOfWorkload pods, Time end) {
  if (pods.selector && !pods.selector->empty()) {
    co_await refresh_pod_labels(end);
    add_selected(pod_labels_[pods.ns], *pods.selector, pods.names);
  }
  const std::string selector = selector_for(pods);
  const Duration step = options_.resolution;
  PastUsage past;
  for (Time first = end - options_.length / step * step; first <= end; first += points_per_query * step) {
    const Time last = std::min(end, first + (points_per_query - 1) * step);
    co_await take<Millicores>(co_await prometheus_.query_range(cpu_query(selector), first, last, step), options_, past);
    co_await take<Bytes>(co_await prometheus_.query_range(memory_query(selector), first, last, step), options_, past);
  }
  co_return past;
}

std::string PrometheusHistory::nothing_found(PodsOfWorkload pods) const {
  // The names may be thousands, and change with every rollout. The owners' patterns cover them where there are any.
  const auto has_pattern = [](const OwnerRef& owner) { return !pod_name_pattern(owner).empty(); };
  pods.names.resize(std::ranges::any_of(pods.owners, has_pattern) ? 0 : std::min<std::size_t>(pods.names.size(), 3));
  return fmt::format("Prometheus at {} has no usage for {}{}; if it should, check the --container-*-label flags",
                     prometheus_.address(), options_.memory_metric, selector_for(pods));
}

/// PromQL takes every escape that JSON makes.
std::string PrometheusHistory::selector_for(const PodsOfWorkload& pods) const {
  std::string terms =
      fmt::format(R"({0}={1},{2}=~{3},{2}!="",{4}!="",{4}!="POD")", options_.namespace_label, json_quote(pods.ns),
                  options_.pod_label, json_quote(pattern_of(pods)), options_.container_label);
  terms += options_.job.empty() ? "" : ",job=" + json_quote(options_.job);
  return "{" + terms + extra_terms(options_) + "}";
}

/// A rate over a whole long step would hide bursts, and understate a pod that ran for only part of it. But a short
/// window may hold too few scrapes, so the longer one stands behind it.
std::string PrometheusHistory::cpu_query(const std::string& selector) const {
  const auto rate = [&](Duration window) {
    return fmt::format("rate({}{}[{}ms])", options_.cpu_metric, selector, window.count());
  };
  const Duration step = options_.resolution;
  const std::string fine = step <= rate_window ? rate(step)
                                               : fmt::format("quantile_over_time(0.9, {}[{}ms:{}ms])",
                                                             rate(rate_window), step.count(), rate_window.count());
  return per_container(fine) + " or " + per_container(rate(std::max(step, rate_window)));
}

std::string PrometheusHistory::memory_query(const std::string& selector) const {
  return per_container(
      fmt::format("max_over_time({}{}[{}ms])", options_.memory_metric, selector, options_.resolution.count()));
}

/// One container has several series when it restarts or is scraped twice, and a sum would count it twice.
std::string PrometheusHistory::per_container(const std::string& expression) const {
  return fmt::format("max by ({}, {}) ({})", options_.pod_label, options_.container_label, expression);
}

/// The query covers the whole cluster, so one answer serves all workloads for a while.
Task<> PrometheusHistory::refresh_pod_labels(Time at) {
  if (options_.pod_labels.query.empty() || steady_now() < pod_labels_expire_) {
    co_return;
  }
  try {
    pod_labels_ = newest_labels(co_await prometheus_.query(options_.pod_labels.query, at), options_.pod_labels);
    pod_labels_expire_ = steady_now() + 10min;
  } catch (const PrometheusError& error) {
    log::warning("--metric-for-pod-labels failed, so past pods are found by name alone", {{"error", error.what()}});
  }
}

}  // namespace snug
