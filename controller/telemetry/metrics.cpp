#include "controller/telemetry/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <algorithm>
#include <map>
#include <sstream>
#include <utility>

namespace snug {
namespace {

prometheus::Labels as_map(const Labels& labels) { return {labels.begin(), labels.end()}; }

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
  // The family builds a new histogram for every look-up, and some are observed for each usage sample.
  const auto known = std::make_shared<std::map<Labels, prometheus::Histogram*>>();
  return [&family, known, bounds = std::move(bounds)](const Labels& labels, double value) {
    prometheus::Histogram*& series = (*known)[labels];
    if (series == nullptr) {
      series = &family.Add(as_map(labels), bounds);
    }
    series->Observe(value);
  };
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

std::string Metrics::text() const {
  const prometheus::TextSerializer serializer;
  std::ostringstream out;
  serializer.Serialize(out, state_->registry.Collect());
  for (const auto& gauge : state_->gauges) {
    std::vector<prometheus::MetricFamily> family{
        {.name = gauge.name, .help = gauge.help, .type = prometheus::MetricType::Gauge}};
    gauge.read([&](const Labels& labels, double value) {
      auto& series = family.front().metric.emplace_back();
      series.gauge.value = value;
      for (const auto& [name, text] : labels) {
        series.label.push_back({.name = name, .value = text});
      }
    });
    serializer.Serialize(out, family);
  }
  return std::move(out).str();
}

void StepTimer::finished(const std::string& step) {
  const auto now = Clock::now();
  histogram_({{"step", step}}, seconds(now - std::exchange(step_began_, now)));
}

void StepTimer::end() const { histogram_({{"step", "total"}}, seconds(Clock::now() - began_)); }

}  // namespace snug
