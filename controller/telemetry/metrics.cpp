#include "controller/telemetry/metrics.h"

#include <fmt/format.h>
#include <prometheus/counter.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <algorithm>
#include <map>
#include <utility>

namespace snug {
namespace {

prometheus::Labels as_map(const Labels& labels) { return {labels.begin(), labels.end()}; }

void append_series(std::string& text, std::string_view name, const Labels& labels, double value) {
  text += name;
  for (const auto& label : labels) {
    text.append(&label == &labels.front() ? "{" : ",").append(label.first).append("=\"");
    for (const char each : label.second) {
      if (each == '\\' || each == '"' || each == '\n') {
        text += '\\';
      }
      text += each == '\n' ? 'n' : each;
    }
    text += '"';
  }
  fmt::format_to(std::back_inserter(text), "{} {}\n", labels.empty() ? "" : "}", value);
}

double seconds(std::chrono::duration<double> duration) { return duration.count(); }

}  // namespace

struct Metrics::State {
  struct Gauge {
    std::string name;
    std::string help;
    std::function<void(const Report&)> read;
  };

  prometheus::Registry registry;
  std::vector<prometheus::Family<prometheus::Counter>*> counters;
  std::vector<Gauge> gauges;
  std::size_t last_size = 0;
};

Metrics::Metrics() : state_(std::make_unique<State>()) {}
Metrics::~Metrics() = default;

Counter Metrics::counter(const std::string& name, const std::string& help) {
  auto& family = prometheus::BuildCounter().Name(name).Help(help).Register(state_->registry);
  state_->counters.push_back(&family);
  return [&family](const Labels& labels) { family.Add(as_map(labels)).Increment(); };
}

Counter Metrics::counter_from_zero(const std::string& name, const std::string& help) {
  Counter count = counter(name, help);
  state_->counters.back()->Add({});
  return count;
}

Distribution Metrics::histogram(const std::string& name, const std::string& help, std::vector<double> bounds) {
  auto& family = prometheus::BuildHistogram().Name(name).Help(help).Register(state_->registry);
  // The family builds a new histogram for every look-up.
  const auto known = std::make_shared<std::map<Labels, Distribution::Series>>();
  return {[&family, known, bounds = std::move(bounds)](const Labels& labels) -> const Distribution::Series& {
    Distribution::Series& series = (*known)[labels];
    if (!series) {
      series = [&added = family.Add(as_map(labels), bounds)](double value) { added.Observe(value); };
    }
    return series;
  }};
}

Distribution Metrics::step_latency(const std::string& prefix) {
  return histogram(
      prefix + "_execution_latency_seconds", "Time spent in each step of a pass.",
      {0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 100, 120, 150, 180, 240, 300});
}

void Metrics::gauge(std::string name, std::string help, std::function<void(const Report&)> read) {
  state_->gauges.push_back({std::move(name), std::move(help), std::move(read)});
}

void Metrics::forget(const Labels& labels) {
  const auto unwanted = as_map(labels);
  for (auto* family : state_->counters) {
    for (const auto& collected : family->Collect()) {
      for (const auto& series : collected.metric) {
        prometheus::Labels all;
        for (const auto& pair : series.label) {
          all.emplace(pair.name, pair.value);
        }
        if (std::ranges::includes(all, unwanted)) {
          family->Remove(&family->Add(all));
        }
      }
    }
  }
}

/// The library would hold every series of a gauge as an object, at ten times the size of its line.
std::string Metrics::text() const {
  std::string text = prometheus::TextSerializer().Serialize(state_->registry.Collect());
  // To grow, a string needs its old and its new room at once. Room that stays unused takes no memory.
  text.reserve(2 * state_->last_size);
  for (const auto& gauge : state_->gauges) {
    fmt::format_to(std::back_inserter(text), "# HELP {0} {1}\n# TYPE {0} gauge\n", gauge.name, gauge.help);
    gauge.read([&](const Labels& labels, double value) { append_series(text, gauge.name, labels, value); });
  }
  state_->last_size = text.size();
  return text;
}

void StepTimer::finished(const std::string& step) {
  const auto now = Clock::now();
  histogram_({{"step", step}}, seconds(now - std::exchange(step_began_, now)));
}

void StepTimer::end() const { histogram_({{"step", "total"}}, seconds(Clock::now() - began_)); }

}  // namespace snug
