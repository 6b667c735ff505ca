#include "cli/report/entry.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/output/text.h"
#include "cluster/cache/workload_lookup.h"
#include "model/aim.h"
#include "model/left_alone.h"
#include "recommender/estimate.h"

namespace snug::report {
namespace {

using inspect::or_default;
using inspect::Snapshot;

constexpr std::chrono::hours risk_window(24);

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

/// Adds a workload's containers to its entry, one by one.
struct Tally {
  /// Only what snug would set.
  Amounts wanted(const Container& container, const Terms& terms) const {
    Amounts aim = aim_of(container, terms);
    if (aim.cpu && vpa.following && vpa.following->expires > now && vpa.following->cpu.contains(container.name) &&
        std::ranges::count(terms.pod.record.followed, container.name) > 0) {
      aim.cpu = vpa.following->cpu.at(container.name);
    }
    for_each_resource([&]<Unit U>(U) {
      if (scaled_by_hpa(container.name, U::resource, terms) && aim.of<U>() == container.resources.requests.of<U>()) {
        aim.of<U>().reset();
      }
    });
    return aim;
  }

  ContainerSize size_of(const Pod& pod, const Container& container) const {
    const Terms terms = workload.terms_for(pod);
    const Resources& size = resources_in_force(container);
    // Where no VPA has been, a difference from the template is not an autoscaler's doing.
    const bool untouched = vpa.uid.empty() && pod.record.original.empty();
    return {.name = container.name,
            .size = size,
            .original = (untouched ? size : template_of(container, terms).size).requests,
            .target = wanted(container, terms)};
  }

  template <Unit U>
  void add(const ContainerSize& container, std::optional<U> used, U peak) {
    const U request = container.size.requests.of<U>().value_or(U{});
    const U target = container.target.of<U>().value_or(request);
    Figures& figures = entry.figures;
    figures.requested.of<U>() += request;
    figures.target.of<U>() += target;
    figures.waste.of<U>() += std::max(request - target, U{});
    figures.shortfall.of<U>() += std::max(target - request, U{});
    figures.freed.of<U>() += container.original.of<U>().value_or(U{}) - request;
    if (used) {
      figures.used.of<U>() = figures.used.of<U>().value_or(U{}) + *used;
    }

    Risk& risk = entry.risk;
    if (const auto limit = container.size.limits.of<U>(); limit > U{}) {
      const double share = units_of(std::max(used.value_or(U{}), peak)) / units_of(*limit);
      risk.share_of_limit.of<U>() = std::max(risk.share_of_limit.of<U>(), share);
    }
    const std::optional<U> lower_bound = or_default(vpa.recommendation, container.name).lower_bound.of<U>();
    risk.below_bounds |= request > U{} && request < std::min(target, lower_bound.value_or(U{}));
  }

  void add(const Pod& pod, const Container& container, const Amounts& used, Bytes peak) {
    const ContainerSize size = size_of(pod, container);
    add(size, used.cpu, 0_m);
    add(size, used.memory, peak);
    entry.risk.kills += was_killed(container, now - risk_window) ? 1 : 0;
    entry.risk.lacks_request |= !size.size.requests.memory && !pod.pod_resources.requests.memory;
  }

  Entry& entry;
  const Vpa& vpa;
  Time now;
  const WorkloadLookup& workload;
};

/// In mode Off nothing falls anyway, and the estimate is what the reader came for.
Vpa ignoring_youth_if_off(Vpa vpa) {
  if (vpa.mode == UpdateMode::off) {
    std::erase_if(vpa.conditions, [](const Condition& each) { return each.type == low_confidence; });
    if (vpa.observed) {
      for (auto& [name, seen] : vpa.observed->containers) {
        seen.young = false;
      }
    }
  }
  return vpa;
}

void add_pods(const Snapshot& snapshot, const Subject& subject, const Vpa& stored, const ByName<Week>& weeks,
              Entry& entry) {
  const Vpa vpa = ignoring_youth_if_off(stored);
  const Pod& newest = **std::ranges::max_element(subject.pods, {}, &Pod::created);
  const WorkloadLookup workload(snapshot.cache, vpa, snapshot.installs.updater_of(vpa).settings, snapshot.now);
  Tally tally{entry, vpa, snapshot.now, workload};
  for (const Pod* pod : subject.pods) {
    const ByName<UsageSample>& usage = or_default(snapshot.usage, pod->key);
    for (const Container& container : pod->containers) {
      if (container.kind == ContainerKind::init) {
        continue;
      }
      const Week& week = or_default(weeks, container.name);
      // A DaemonSet's pods differ by node, so the peak that they share says nothing about one pod's limit.
      const Bytes peak = vpa.target_ref.kind == "DaemonSet" ? 0_B : last_peak(week, snapshot.now);
      tally.add(*pod, container, or_default(usage, container.name).used, peak);
      if (pod == &newest) {
        entry.containers.emplace_back(tally.size_of(*pod, container)).usage = week;
      }
    }
  }
}

}  // namespace

Figures& Figures::operator+=(const Figures& other) {
  workloads += other.workloads;
  sized += other.sized;
  pods += other.pods;
  for_each_resource([&]<Unit U>(U) {
    for (const auto sum :
         {&Figures::requested, &Figures::target, &Figures::waste, &Figures::shortfall, &Figures::freed}) {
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
  if (!subject.pods.empty()) {
    add_pods(snapshot, subject, vpa, weeks, entry);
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
