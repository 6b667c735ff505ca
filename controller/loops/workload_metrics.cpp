#include "controller/loops/workload_metrics.h"

#include "cluster/cache/lookup.h"
#include "controller/loops/workload_forecast.h"
#include "model/sizes.h"

namespace snug {
namespace {

/// Time and the room on the nodes move a forecast too, so each is made anew after this many refreshes.
constexpr std::size_t refreshes_between_forecasts = 15;

}  // namespace

WorkloadMetrics::WorkloadMetrics(const Context& context, const UpdaterSettings& settings, const RecentUsage& usage)
    : context_(context), settings_(settings), usage_(usage) {
  const std::string sizes = " over all its pods: as in the template, in force, and as snug would apply them";
  const std::string requests = "A workload's requests" + sizes + "; and as recommended.";
  const std::string limits = "A workload's limits" + sizes + ".";
  declare<Millicores>("snug_workload_cpu_requests_cores", requests, &Resources::requests);
  declare<Bytes>("snug_workload_memory_requests_bytes", requests, &Resources::requests);
  declare<Millicores>("snug_workload_cpu_limits_cores", limits, &Resources::limits);
  declare<Bytes>("snug_workload_memory_limits_bytes", limits, &Resources::limits);
  context.cache.subscribe([this](const Key& key, Urgency) {
    if (const auto found = sums_.find(key); found != sums_.end()) {
      found->second.current = false;
    }
  });
}

template <Unit U>
void WorkloadMetrics::declare(const std::string& name, const std::string& help, Amounts Resources::* side) {
  context_.metrics.gauge(name, help, [this, side](const Report& report) {
    const bool active = context_.active();
    for (const auto& [key, sums] : sums_) {
      if (!active || is_gone(key)) {
        continue;
      }
      for (const auto& [label, size] : {std::pair{"original", &sums.original},
                                        {"in_force", &sums.in_force},
                                        {"forecast", &sums.forecast},
                                        {"target", &sums.target}}) {
        // No limit is not a limit of zero.
        if (const Amounts& amounts = size->*side; amounts.of<U>() || side == &Resources::requests) {
          report({{"vpa_namespace", key.ns}, {"vpa_name", key.name}, {"size", label}},
                 in_base_units(or_zero<U>(amounts)));
        }
      }
    }
  });
}

bool WorkloadMetrics::is_gone(const Key& key) const { return !key.name.empty() && !context_.cache.vpas.contains(key); }

Task<> WorkloadMetrics::refresh() {
  const Cache& cache = context_.cache;
  Pace pace;
  std::size_t turn = ++refreshes_;
  for (auto key = cache.vpas.after({}); key; key = cache.vpas.after(*key)) {
    Sums& sums = sums_[*key];
    if (++turn % refreshes_between_forecasts == 0 || !sums.current) {
      sums = sums_of(*cache.vpas.find(*key));
    }
    co_await pace.step();
  }
  std::map<Key, Sums> without_vpa;
  for (const std::string& ns : cache.family().namespaces()) {
    if (context_.scope.contains(ns)) {
      add_pods_without_vpa(ns, without_vpa);
    }
    co_await pace.step();
  }
  std::erase_if(sums_, [this](const auto& entry) { return entry.first.name.empty() || is_gone(entry.first); });
  sums_.merge(without_vpa);
}

WorkloadMetrics::Sums WorkloadMetrics::sums_of(const Vpa& vpa) const {
  const Cache& cache = context_.cache;
  // The first samples change a forecast, and nothing announces them.
  Sums sums{.current = !usage_.cpu_peaks_of(vpa.key, now()).empty()};
  for (const PodForecast& pod : forecast_of(cache, vpa, context_.settings, settings_, usage_, now()).pods) {
    for (const ContainerForecast& each : pod.containers) {
      sums.original = sum(sums.original, size_before_snug(cache, &vpa, *pod.pod, *find_container(*pod.pod, each.name)));
      sums.in_force = sum(sums.in_force, each.in_force);
      sums.forecast = sum(sums.forecast, each.size);
      sums.target = sum(sums.target, {overlaid(each.in_force, {target_of(vpa, each.name)}).requests});
    }
  }
  return sums;
}

void WorkloadMetrics::add_pods_without_vpa(const std::string& ns, std::map<Key, Sums>& sums) const {
  const Cache& cache = context_.cache;
  for (const Key& key : cache.family().sized_pods_without_vpa(ns)) {
    const Desk::Errand errand(cache.desk);
    const Pod& pod = *cache.pods.find(key);
    if (vpa_for(cache, pod) != nullptr) {
      continue;
    }
    Sums& left = sums[{.ns = ns}];
    for (const Container& container : pod.containers) {
      if (container.kind != ContainerKind::init) {
        left.original = sum(left.original, size_before_snug(cache, nullptr, pod, container));
        left.forecast = left.in_force = sum(left.in_force, resources_in_force(container));
        left.target.requests = left.in_force.requests;
      }
    }
  }
}

}  // namespace snug
