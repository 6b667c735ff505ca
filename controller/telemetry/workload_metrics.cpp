#include "controller/telemetry/workload_metrics.h"

#include "cluster/cache/lookup.h"

namespace snug {
namespace {

template <Unit U>
struct Requests {
  U original;
  U in_force;
  U target;
};

template <Unit U>
void add(Requests<U>& sum, const Vpa& vpa, const Pod& pod, const Container& container) {
  const U in_force = resources_in_force(container).requests.of<U>().value_or(U{});
  const auto original = pod.record.original.find(container.name);
  const auto recommended = vpa.recommendation.find(container.name);
  sum.in_force += in_force;
  sum.original += original == pod.record.original.end() ? in_force : original->second.requests.of<U>().value_or(U{});
  sum.target +=
      recommended == vpa.recommendation.end() ? in_force : recommended->second.target.of<U>().value_or(in_force);
}

template <Unit U>
Requests<U> requests_of(const Cache& cache, const Vpa& vpa) {
  Requests<U> sum;
  for (const Pod* pod : live_pods(cache, vpa)) {
    if (vpa_for(cache, *pod, [](const Vpa&) { return true; }) != &vpa) {
      continue;
    }
    for (const Container& container : pod->containers) {
      if (container.kind != ContainerKind::init) {
        add(sum, vpa, *pod, container);
      }
    }
  }
  return sum;
}

template <Unit U>
void report_all(const Cache& cache, const Report& report) {
  for (const auto& [key, vpa] : cache.vpas.all()) {
    const Requests<U> sum = requests_of<U>(cache, vpa);
    for (const auto& [size, amount] :
         {std::pair{"original", sum.original}, {"in_force", sum.in_force}, {"target", sum.target}}) {
      report({{"vpa_namespace", key.ns}, {"vpa_name", key.name}, {"size", size}}, in_base_units(amount));
    }
  }
}

}  // namespace

void report_workload_requests(Metrics& metrics, const Cache& cache, std::function<bool()> active) {
  for_each_resource([&]<Unit U>(U) {
    metrics.gauge(
        U::resource == Resource::cpu ? "snug_workload_cpu_requests_cores" : "snug_workload_memory_requests_bytes",
        "A workload's requests over all its pods: as first written, in force, and as recommended.",
        [&cache, active](const Report& report) {
          if (active()) {
            report_all<U>(cache, report);
          }
        });
  });
}

}  // namespace snug
