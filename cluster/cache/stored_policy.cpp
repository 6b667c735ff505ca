#include "cluster/cache/stored_policy.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "cluster/cache/decode.h"
#include "cluster/cache/fields.h"
#include "cluster/cache/windows.h"

namespace snug {
namespace {

/// Reads each field, and notes what is wrong with it. The schema refuses most of that, but it may be another version's.
class PolicyReader {
 public:
  explicit PolicyReader(SizingPolicy& policy) : policy_(policy) {}

  void read(Json spec) {
    policy_.namespaces = selector(spec["namespaceSelector"], "namespaceSelector");
    policy_.workloads = selector(spec["workloadSelector"], "workloadSelector");
    policy_.priority = decode_int(spec["priority"]).value_or(0);
    if (const Json create = spec["createVPAs"]; create.present()) {
      policy_.creates_vpas =
          value(create["updateMode"], "createVPAs.updateMode", parse_update_mode, "an update mode", UpdateMode::off)
              .value_or(UpdateMode::off);
    }
    policy_.algorithm = value(spec["algorithm"], "algorithm", parse_algorithm, "an algorithm", Algorithm::steady);
    for (const Resource resource : {Resource::cpu, Resource::memory}) {
      const auto parse = [&](std::string_view text) { return parse_limit_rule(text, resource); };
      of(policy_.limits, resource) =
          value(spec["limits"][name_of(resource)], fmt::format("limits.{}", name_of(resource)), parse,
                "a limit rule for this resource", LimitRule::keep);
    }
    policy_.min_history = value(spec["minHistory"], "minHistory", decode_duration, "a duration such as 72h",
                                Duration(std::chrono::days(3650)));
    if (const Json list = spec["disruptionWindows"]; list.present()) {
      read_windows(list.items(), policy_.windows.emplace());
    }
  }

 private:
  void complain(std::string_view path, Json found, std::string_view expected) {
    policy_.problems.push_back(fmt::format("spec.{}: {} is not {}", path, found.dump(), expected));
  }

  /// Empty if the field is missing.
  template <class T>
  std::optional<T> value(Json field, std::string_view path, const auto& parse, std::string_view expected, T cautious) {
    if (!field.present()) {
      return std::nullopt;
    }
    const std::optional<T> parsed = parse(field.text());
    if (!parsed) {
      complain(path, field, expected);
    }
    return parsed.value_or(cautious);
  }

  /// A key or a value that no label can have would, under `NotIn`, select everything.
  std::optional<Selector> selector(Json field, std::string_view path) {
    Selector read = decode_label_selector(field).value_or(Selector{});
    if (parse_selector(to_string(read)) == read) {
      return read;
    }
    complain(path, field, "a label selector, so the policy selects nothing");
    return std::nullopt;
  }

  static std::optional<std::chrono::minutes> parse_clock(std::string_view text) {
    const auto number = [](std::string_view digits) {
      unsigned short parsed = 0;
      const auto [end, error] = std::from_chars(digits.begin(), digits.end(), parsed);
      return error == std::errc{} && end == digits.end() ? std::optional<int>(parsed) : std::nullopt;
    };
    const std::size_t colon = text.find(':');
    if (colon == std::string_view::npos) {
      return std::nullopt;
    }
    const auto hour = number(text.substr(0, colon));
    const auto minute = number(text.substr(colon + 1));
    const bool valid = hour && minute && *minute < 60 && *hour * 60 + *minute <= 24 * 60;
    return valid ? std::optional(std::chrono::minutes(*hour * 60 + *minute)) : std::nullopt;
  }

  std::bitset<7> days(Json list, const std::string& path) {
    constexpr auto names = std::to_array<std::string_view>({"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"});
    std::bitset<7> named;
    for (const Json day : list.items()) {
      if (const auto* found = std::ranges::find(names, day.text()); found != names.end()) {
        named.set(found - names.begin());
      } else {
        complain(path, day, "a day such as Mon");
      }
    }
    return list.present() ? named : named.set();
  }

  void read_windows(const std::vector<Json>& list, std::vector<DisruptionWindow>& windows) {
    using std::chrono::minutes;
    for (std::size_t i = 0; i < list.size(); ++i) {
      const std::size_t problems_before = policy_.problems.size();
      const auto path = [&](std::string_view field) { return fmt::format("disruptionWindows[{}].{}", i, field); };
      const auto clock = [&](std::string_view field, minutes unset) {
        return value(list[i][field], path(field), parse_clock, "a time such as 09:00", unset).value_or(unset);
      };
      const Json zone = list[i]["timeZone"];
      DisruptionWindow window{.days = days(list[i]["days"], path("days")),
                              .from = clock("from", minutes(0)),
                              .to = clock("to", std::chrono::hours(24)),
                              .time_zone = zone.present() ? zone.string() : "UTC"};
      if (!is_time_zone(window.time_zone)) {
        complain(path("timeZone"), zone, "a time zone such as Europe/Berlin");
      }
      if (window.from == window.to) {
        complain(path("to"), list[i]["to"], "another time than `from`; for a whole day, leave both out");
      }
      if (policy_.problems.size() == problems_before) {
        windows.push_back(std::move(window));
      }
    }
  }

  SizingPolicy& policy_;
};

}  // namespace

StoredPolicy decode_sizing_policy(Json object) {
  const Json metadata = object["metadata"];
  SizingPolicy policy{.name = metadata["name"].string(), .generation = metadata["generation"].integer().value_or(0)};
  PolicyReader(policy).read(object["spec"]);
  return {.spec = std::make_shared<const SizingPolicy>(std::move(policy)),
          .uid = metadata["uid"].string(),
          .conditions = decode_conditions(object)};
}

}  // namespace snug
