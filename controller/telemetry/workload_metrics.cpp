#include "controller/telemetry/workload_metrics.h"

#include "cluster/cache/lookup.h"
#include "model/template.h"

namespace snug {
namespace {

template <Unit U>
struct Requests {
  U original;
  U in_force;
  U target;
};

template <Unit U>
void add(Requests<U>& sum, const Vpa& vpa, const Container& container, const Template& origin) {
  const U in_force = or_zero<U>(resources_in_force(container).requests);
  sum.in_force += in_force;
  sum.original += or_zero<U>(origin.size.requests);
  sum.target += target_of(vpa, container.name).of<U>().value_or(in_force);
}

template <Unit U>
Requests<U> requests_of(const Cache& cache, const Vpa& vpa) {
  Requests<U> sum;
  for (const Pod* pod : live_pods(cache, vpa)) {
    if (vpa_for(cache, *pod) != &vpa) {
      continue;
    }
    const PodTemplate* pod_template = pod_template_for(cache, vpa, *pod);
    for (const Container& container : pod->containers) {
      if (container.kind != ContainerKind::init) {
        add(sum, vpa, container, template_of(*pod, container, pod_template, cache.limit_ranges_in(vpa.key.ns)));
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
        "A workload's requests over all its pods: as in the template, in force, and as recommended.",
        [&cache, active](const Report& report) {
          if (active()) {
            report_all<U>(cache, report);
          }
        });
  });
}

}  // namespace snug
