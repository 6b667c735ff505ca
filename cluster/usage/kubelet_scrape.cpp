#include "cluster/usage/kubelet_scrape.h"

#include <charconv>
#include <cmath>

namespace snug {

using namespace std::chrono_literals;

namespace {

struct Line {
  std::pair<Key, std::string> container;
  double value = 0;
  std::optional<Time> at;
};

std::optional<double> take_number(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  text.remove_prefix(end - text.begin());
  return error == std::errc() && value >= 0 && value < 1e15 ? std::optional(value) : std::nullopt;
}

std::size_t closing_quote(std::string_view text, std::size_t from) {
  while (from < text.size() && text[from] != '"') {
    from += text[from] == '\\' ? 2 : 1;
  }
  return from;
}

/// `name{label="value",...} number timestamp`. The names that matter here hold nothing that needs escaping.
std::optional<Line> parse(std::string_view text, std::string_view name) {
  if (!text.starts_with(name) || !text.substr(name.size()).starts_with('{')) {
    return std::nullopt;
  }
  text.remove_prefix(name.size() + 1);
  Line line;
  auto& [pod, container] = line.container;
  while (!text.starts_with('}')) {
    const std::size_t equals = text.find("=\"");
    const std::size_t end = equals == std::string_view::npos ? equals : closing_quote(text, equals + 2);
    if (end >= text.size()) {
      return std::nullopt;
    }
    for (const auto& [label, field] :
         {std::pair("namespace", &pod.ns), std::pair("pod", &pod.name), std::pair("container", &container)}) {
      if (text.substr(0, equals) == label) {
        *field = text.substr(equals + 2, end - equals - 2);
      }
    }
    text.remove_prefix(end + (text.substr(end).starts_with("\",") ? 2 : 1));
  }
  text.remove_prefix(1);
  const auto value = take_number(text);
  if (!value || container.empty()) {
    return std::nullopt;
  }
  line.value = *value;
  if (const auto milliseconds = take_number(text)) {
    line.at = Time(Duration(std::llround(*milliseconds)));
  }
  return line;
}

/// For a while after a restart, cAdvisor lists the dead container too, with its last timestamp.
void note_periods(const Line& line, std::optional<double> ContainerReading::* field, Readings& readings) {
  const auto found = readings.find(line.container);
  if (found != readings.end() && line.at >= found->second.periods_at) {
    found->second.*field = line.value;
    found->second.periods_at = line.at;
  }
}

/// Nothing if either is missing or the counter went back.
std::optional<double> growth(std::optional<double> before, std::optional<double> after) {
  return before && after && *after >= *before ? std::optional(*after - *before) : std::nullopt;
}

/// Counters begin at zero. Over only a few seconds, the start's whole-second precision would distort the rate.
ContainerReading at_start_of(const ContainerReading& reading) {
  if (!reading.started || *reading.at - *reading.started < 10s || *reading.at - *reading.started > 5min) {
    return {};
  }
  return {.at = reading.started, .cpu_seconds = 0, .periods = 0, .throttled_periods = 0};
}

}  // namespace

void read_resource_line(std::string_view text, Time now, Readings& readings) {
  if (const auto cpu = parse(text, "container_cpu_usage_seconds_total")) {
    readings[cpu->container].cpu_seconds = cpu->value;
    readings[cpu->container].at = cpu->at.value_or(now);
  } else if (const auto memory = parse(text, "container_memory_working_set_bytes")) {
    ContainerReading& reading = readings[memory->container];
    reading.memory_bytes = memory->value;
    reading.at = reading.at.value_or(memory->at.value_or(now));
  } else if (const auto start = parse(text, "container_start_time_seconds")) {
    readings[start->container].started = Time(Duration(std::llround(start->value * 1000)));
  }
}

void read_cadvisor_line(std::string_view text, Readings& readings) {
  if (const auto all = parse(text, "container_cpu_cfs_periods_total")) {
    note_periods(*all, &ContainerReading::periods, readings);
  } else if (const auto throttled = parse(text, "container_cpu_cfs_throttled_periods_total")) {
    note_periods(*throttled, &ContainerReading::throttled_periods, readings);
  }
}

UsageSample ContainerMeter::update(const ContainerReading& reading) {
  if (!reading.at || reading.at == last_.at) {
    return sample_;
  }
  const bool continues = last_.at < reading.at && last_.started == reading.started &&
                         growth(last_.cpu_seconds, reading.cpu_seconds).has_value();
  const ContainerReading base = continues ? last_ : at_start_of(reading);
  last_ = reading;
  sample_ = {.at = *reading.at};
  // The kubelet reports 0 for a container that it has not measured yet.
  if (reading.memory_bytes > 0) {
    sample_.used.memory = Bytes(std::llround(*reading.memory_bytes));
  }
  if (const auto used = growth(base.cpu_seconds, reading.cpu_seconds)) {
    const double cores = *used / std::chrono::duration<double>(*reading.at - *base.at).count();
    sample_.used.cpu = Millicores(std::llround(std::min(cores * 1000, 1e15)));
  }
  const auto periods = growth(base.periods, reading.periods);
  if (const auto throttled = growth(base.throttled_periods, reading.throttled_periods); throttled && periods > 0) {
    sample_.throttled = std::min(*throttled / *periods, 1.0);
  }
  return sample_;
}

}  // namespace snug
