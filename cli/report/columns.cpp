#include "cli/report/columns.h"

#include <fmt/core.h>

#include <array>

#include "cli/output/text.h"
#include "recommender/estimate.h"

namespace snug::report {
namespace {

struct Sum {
  std::string_view name;
  Totals Figures::* of;
  bool needs_target = false;
  bool wide = false;
  bool last_in_csv = false;
};

constexpr auto sums =
    std::to_array<Sum>({{.name = "template", .of = &Figures::from_template, .wide = true, .last_in_csv = true},
                        {.name = "request", .of = &Figures::requested},
                        {.name = "forecast", .of = &Figures::forecast, .needs_target = true, .last_in_csv = true},
                        {.name = "target", .of = &Figures::target, .needs_target = true, .wide = true},
                        {.name = "waste", .of = &Figures::waste, .needs_target = true},
                        {.name = "short", .of = &Figures::shortfall, .needs_target = true, .wide = true},
                        {.name = "freed", .of = &Figures::freed}});

template <Unit U>
Datum datum_of(U amount) {
  return {output::readable(amount), units_of(amount) / (U::resource == Resource::cpu ? 1000 : 1)};
}

Column column_of(const Sum& sum, std::string_view subject, std::string key, std::function<Datum(const Totals&)> show) {
  return {subject,
          sum.name,
          std::move(key),
          sum.wide,
          [sum, show](const Figures& figures) {
            return sum.needs_target && figures.sized == 0 ? Datum{} : show(figures.*sum.of);
          },
          sum.last_in_csv};
}

}  // namespace

std::vector<Column> columns_for(const Prices& prices, bool wide) {
  std::vector<Column> columns;
  for_each_resource([&]<Unit U>(U) {
    const bool cpu = U::resource == Resource::cpu;
    const std::string_view subject = cpu ? "CPU" : "Memory";
    const auto key = [&](std::string_view name) {
      return fmt::format("{}_{}_{}", snug::name_of(U::resource), name, cpu ? "cores" : "bytes");
    };
    columns.push_back({subject, "used", key("used"), true, [](const Figures& figures) {
                         return figures.used.of<U>() ? datum_of(*figures.used.of<U>()) : Datum{};
                       }});
    for (const Sum& sum : sums) {
      columns.push_back(
          column_of(sum, subject, key(sum.name), [](const Totals& each) { return datum_of(each.of<U>()); }));
    }
  });
  for (const Sum& sum : prices.given() ? std::span(sums) : std::span<const Sum>()) {
    columns.push_back(column_of(sum, "Cost", fmt::format("cost_{}", sum.name), [prices](const Totals& each) {
      return Datum{fmt::format("{:.2f}", prices.of(each)), prices.of(each)};
    }));
    columns.back().wide |= sum.of == &Figures::requested || sum.of == &Figures::forecast;
  }
  std::erase_if(columns, [&](const Column& column) { return column.wide && !wide; });
  return columns;
}

std::string name_of(const Entry& entry) { return output::lower_case(entry.workload.kind) + "/" + entry.workload.name; }

std::string mode_of(const Entry& entry) { return entry.mode.empty() ? "no VPA" : entry.mode; }

std::string pods_of(const Entry& entry) { return fmt::format("{}{}", entry.shown().pods, entry.run ? "/run" : ""); }

std::string describe(const Totals& amounts) {
  return fmt::format("{} CPU and {} of memory", output::readable(amounts.cpu), output::readable(amounts.memory));
}

std::string_view how_to_free(Reason kept_by) {
  return kept_by == Reason::low_confidence ? "The target is an early estimate, so wait for more history."
                                           : text_of(kept_by).fix;
}

}  // namespace snug::report
