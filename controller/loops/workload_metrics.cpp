#include "controller/loops/workload_metrics.h"

#include <set>

#include "cluster/cache/lookup.h"
#include "controller/loops/workload_forecast.h"
#include "model/sizes.h"

namespace snug {

WorkloadMetrics::WorkloadMetrics(const Context& context, const UpdaterSettings& settings, const RecentUsage& usage)
    : context_(context), settings_(settings), usage_(usage) {
  const std::string sizes = " over all its pods: as in the template, in force, and as snug would apply them";
  const std::string requests = "A workload's requests" + sizes + "; and as recommended.";
  const std::string limits = "A workload's limits" + sizes + ".";
  declare<Millicores>("snug_workload_cpu_requests_cores", requests, &Resources::requests);
  declare<Bytes>("snug_workload_memory_requests_bytes", requests, &Resources::requests);
  declare<Millicores>("snug_workload_cpu_limits_cores", limits, &Resources::limits);
  declare<Bytes>("snug_workload_memory_limits_bytes", limits, &Resources::limits);
}

template <Unit U>
void WorkloadMetrics::declare(const std::string& name, const std::string& help, Amounts Resources::* side) {
  context_.metrics.gauge(name, help, [this, side](const Report& report) {
    for (const auto& [key, sums] : sums_) {
      if (!context_.active() || (!key.name.empty() && context_.cache.vpas.find(key) == nullptr)) {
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

Task<> WorkloadMetrics::refresh() {
  const Cache& cache = context_.cache;
  const auto cached = std::views::keys(cache.vpas.all());
  const std::vector<Key> keys(cached.begin(), cached.end());
  std::map<Key, Sums> sums;
  Pace pace;
  for (const Key& key : keys) {
    if (const Vpa* vpa = cache.vpas.find(key)) {
      sums[key] = sums_of(*vpa);
    }
    co_await pace.step();
  }
  std::set<std::string> namespaces;
  for (const auto& [key, pod] : cache.pods.all()) {
    if (!pod.record.original.empty() && context_.scope.contains(key.ns)) {
      namespaces.insert(namespaces.end(), key.ns);
    }
  }
  for (const std::string& ns : namespaces) {
    add_pods_without_vpa(ns, sums);
    co_await pace.step();
  }
  sums_ = std::move(sums);
}

WorkloadMetrics::Sums WorkloadMetrics::sums_of(const Vpa& vpa) const {
  const Cache& cache = context_.cache;
  Sums sums;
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
  for (const Pod& pod : cache.pods.in(ns)) {
    if (pod.record.original.empty() || !is_live(pod) || vpa_for(cache, pod) != nullptr) {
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
