#include "cli/report/entry.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/output/text.h"
#include "model/own_size.h"
#include "recommender/estimate.h"

namespace snug::report {
namespace {

using inspect::or_default;
using inspect::Snapshot;

constexpr std::chrono::hours risk_window(24);
/// The most that a Job's `parallelism` may be when its pods have indexes. Others have no bound.
constexpr int most_pods_of_a_run = 100'000;

bool was_killed(const Container& container, Time since) {
  const auto is_kill = [&](const auto& run) { return run && run->oom_killed && run->finished >= since; };
  return is_kill(container.status.terminated) || is_kill(container.status.last_termination);
}

Bytes last_peak(const Week& week, Time now) {
  if (!week.open || now - *week.open > risk_window) {
    return {};
  }
  const auto hours = risk_window - std::chrono::floor<std::chrono::hours>(now - *week.open);
  const auto recent = std::span(week.memory_peaks).last(std::min<std::size_t>(week.memory_peaks.size(), hours.count()));
  const LogAmount peak = recent.empty() ? 0 : std::ranges::max(recent);
  return std::max(week.memory_peak.value_or(0_B), truncated<Bytes>(from_log(peak)));
}

/// For a container that snug has nothing to say about.
ContainerForecast unchanged(const Container& container) {
  const Resources& size = resources_in_force(container);
  return {.name = container.name, .from_template = size, .in_force = size, .size = size, .needed = size.requests};
}

/// Adds a workload's containers to its entry, one by one.
struct Tally {
  /// A young container's estimate is what the reader of mode Off came for. In any other mode it is no waste yet.
  Amounts needed_by(const ContainerForecast& container) const {
    Amounts needed = container.needed;
    for_each_resource([&]<Unit U>(U) {
      if (container.kept_by.of<U>() == Reason::low_confidence && vpa.mode != UpdateMode::off) {
        needed.of<U>() = container.size.requests.of<U>();
      }
    });
    return needed;
  }

  void add_sizes(const ContainerForecast& container, Figures& figures) const {
    for_each_resource([&]<Unit U>(U) {
      const U request = or_zero<U>(container.in_force.requests);
      const U forecast = or_zero<U>(container.size.requests);
      const U needed = or_zero<U>(needed_by(container));
      figures.from_template.of<U>() += or_zero<U>(container.from_template.requests);
      figures.requested.of<U>() += request;
      figures.forecast.of<U>() += forecast;
      figures.target.of<U>() += needed;
      figures.waste.of<U>() += std::max(request - needed, U{});
      figures.shortfall.of<U>() += std::max(needed - request, U{});
      if (const auto reason = container.kept_by.of<U>(); reason && needed < std::min(request, forecast)) {
        entry.kept[*reason].template of<U>() += std::min(request, forecast) - needed;
      }
    });
  }

  template <Unit U>
  void add_use(const ContainerForecast& container, std::optional<U> used, U peak) const {
    if (used) {
      entry.figures.used.of<U>() = or_zero<U>(entry.figures.used) + *used;
    }
    Risk& risk = entry.risk;
    if (const auto limit = container.in_force.limits.of<U>(); limit > U{}) {
      const double share = units_of(std::max(used.value_or(U{}), peak)) / units_of(*limit);
      risk.share_of_limit.of<U>() = std::max(risk.share_of_limit.of<U>(), share);
    }
    const U request = or_zero<U>(container.in_force.requests);
    const U lower_bound = or_zero<U>(or_default(vpa.recommendation, container.name).lower_bound);
    risk.below_bounds |= request > U{} && request < std::min(or_zero<U>(container.needed), lower_bound);
  }

  void show(const ContainerForecast& container) const {
    entry.containers.push_back(
        {.name = container.name,
         .size = container.in_force,
         .from_template = container.from_template,
         .forecast = container.size,
         .target = vpa.recommendation.contains(container.name) ? needed_by(container) : Amounts{},
         .usage = or_default(weeks, container.name)});
  }

  void add(const Pod& pod, const PodForecast* forecast, bool newest) const {
    std::size_t place = 0;
    for (const Container& container : pod.containers) {
      if (container.kind == ContainerKind::init) {
        continue;
      }
      ContainerForecast each = forecast != nullptr ? forecast->containers.at(place++) : unchanged(container);
      const Resources from_template = each.from_template;
      each.from_template = size_before_snug(snapshot.cache, vpa.uid.empty() ? nullptr : &vpa, pod, container);
      add_sizes(each, entry.figures);

      const Amounts& used = or_default(or_default(snapshot.usage, pod.key), container.name).used;
      // A DaemonSet's pods differ by node, so the peak that they share says nothing about one pod's limit.
      const bool shares_peak = vpa.target_ref.kind != "DaemonSet";
      add_use(each, used.cpu, 0_m);
      add_use(each, used.memory, shares_peak ? last_peak(or_default(weeks, container.name), snapshot.now) : 0_B);
      entry.risk.kills += was_killed(container, snapshot.now - risk_window) ? 1 : 0;
      entry.risk.lacks_request |= !each.in_force.requests.memory && !pod.pod_resources.requests.memory;
      if (each.on_heavy_node) {
        entry.heavy_nodes.push_back({std::string(node_of(pod)), each.name, each.in_force, each.size});
      }
      if (newest) {
        each.from_template = forecast != nullptr ? from_template : each.from_template;
        show(each);
      }
    }
  }

  void add_pods(const std::vector<const Pod*>& pods, const Forecast& forecast) const {
    std::map<const Pod*, const PodForecast*> by_pod;
    for (const PodForecast& each : forecast.pods) {
      by_pod[each.pod] = &each;
    }
    const Pod* newest = *std::ranges::max_element(pods, {}, [&](const Pod* pod) {
      const PodForecast* its = or_default(by_pod, pod);
      return std::pair(its == nullptr || !its->on_heavy_node(), pod->created);
    });
    for (const Pod* pod : pods) {
      add(*pod, or_default(by_pod, pod), pod == newest);
    }
    std::ranges::sort(entry.heavy_nodes, {},
                      [](const OnHeavyNode& each) { return std::tie(each.node, each.container); });
    for_each_resource([&]<Unit U>(U) {
      entry.figures.freed.of<U>() = entry.figures.from_template.of<U>() - entry.figures.requested.of<U>();
    });
  }

  void add_next(const PodForecast& next) const {
    if (const Owner* owner = snapshot.cache.owners.find(owner_key(vpa.key.ns, vpa.target_ref));
        owner != nullptr && owner->self.kind == "CronJob") {
      entry.run = entry.figures;
      entry.run->pods = std::clamp(owner->next_run, 1, most_pods_of_a_run);
    }
    for (ContainerForecast each : next.containers) {
      each.in_force = vpa.mode == UpdateMode::off ? each.from_template : each.size;
      show(each);
      for (int pod = 0; entry.run && pod < entry.run->pods; ++pod) {
        add_sizes(each, *entry.run);
      }
    }
  }

  Entry& entry;
  const Vpa& vpa;
  const Snapshot& snapshot;
  const ByName<Week>& weeks;
};

}  // namespace

Figures& Figures::operator+=(const Figures& other) {
  workloads += other.workloads;
  sized += other.sized;
  pods += other.pods;
  for_each_resource([&]<Unit U>(U) {
    for (const auto sum : {&Figures::from_template, &Figures::requested, &Figures::forecast, &Figures::target,
                           &Figures::waste, &Figures::shortfall, &Figures::freed}) {
      (this->*sum).template of<U>() += (other.*sum).template of<U>();
    }
    if (other.used.of<U>()) {
      used.of<U>() = used.of<U>().value_or(U{}) + *other.used.of<U>();
    }
  });
  return *this;
}

std::vector<std::string> describe(const Risk& risk) {
  std::vector<std::string> signs;
  if (risk.kills > 0) {
    signs.push_back(output::count_of(risk.kills, "container") + " OOM-killed in the last day");
  }
  for (const auto& [name, share] :
       {std::pair("memory", risk.share_of_limit.memory), {"CPU", risk.share_of_limit.cpu}}) {
    if (share >= Risk::near_limit) {
      signs.push_back(fmt::format("{} at {:.0f}% of the limit", name, 100 * share));
    }
  }
  if (risk.below_bounds) {
    signs.emplace_back("a request below the lower bound");
  }
  if (risk.lacks_request) {
    signs.emplace_back("no memory request");
  }
  return signs;
}

Entry measure(const Snapshot& snapshot, const Subject& subject) {
  Vpa vpa = subject.vpa;
  Entry entry{.ns = vpa.key.ns,
              .workload = vpa.target_ref,
              .vpa = subject.has_vpa() ? vpa.key.name : "",
              .mode = std::string(subject.has_vpa() ? name_of(vpa.mode) : ""),
              .source = vpa.recommendation.empty() ? "" : "VPA"};
  const History history = history_of(snapshot, vpa, snapshot.installs.recommender_of(vpa).settings);
  if (vpa.recommendation.empty() && snapshot.past.contains(owner_key(vpa.key.ns, vpa.target_ref))) {
    Advice advice = history.recommend(vpa, snapshot.now);
    vpa.recommendation = std::move(advice.recommendation);
    vpa.following = std::move(advice.following);
    vpa.observed = std::move(advice.observed);
    entry.source = "Prometheus";
  }
  entry.figures = {
      .workloads = 1, .sized = entry.source.empty() ? 0 : 1, .pods = static_cast<int>(subject.pods.size())};

  ByName<Week> weeks;
  bool remembers_kill = false;
  for (Checkpoint& checkpoint : history.save()) {
    remembers_kill |= snapshot.now - checkpoint.extras->last_kill <= risk_window;
    weeks[checkpoint.container] = std::move(checkpoint.extras->week);
  }
  const bool has_forecast = subject.has_vpa() || !entry.source.empty() || subject.pods.empty();
  const Forecast forecast = has_forecast ? forecast_of(snapshot, vpa) : Forecast{};
  const Tally tally{entry, vpa, snapshot, weeks};
  if (!subject.pods.empty()) {
    tally.add_pods(subject.pods, forecast);
  } else if (forecast.next) {
    tally.add_next(*forecast.next);
  }
  if (vpa.mode == UpdateMode::off && (subject.has_vpa() || !entry.source.empty())) {
    entry.readiness = readiness_of(snapshot, vpa, forecast);
  }
  entry.risk.kills = std::max(entry.risk.kills, remembers_kill ? 1 : 0);
  for (const Condition& condition : vpa.conditions) {
    if (condition.status == "True" && !condition.message.empty()) {
      entry.messages.push_back(condition.message);
    }
  }
  return entry;
}

}  // namespace snug::report
