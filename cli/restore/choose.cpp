#include "cli/restore/choose.h"

#include <map>

#include "cli/explain/choose.h"
#include "cluster/cache/lookup.h"
#include "controller/loops/workload_view.h"

namespace snug::restore {

std::vector<Vpa> vpas_chosen(const inspect::Snapshot& snapshot, const std::vector<std::string>& names,
                             const Selector& selector) {
  std::map<Key, const Vpa*> chosen;
  for (const Vpa* vpa : explain::choose(snapshot, names, selector)) {
    chosen.emplace(vpa->key, vpa);
    for (const Pod* pod : live_pods(snapshot.cache, *vpa)) {
      if (const Vpa* governing = vpa_for(snapshot.cache, *pod)) {
        chosen.emplace(governing->key, governing);
      }
    }
  }
  std::vector<Vpa> vpas;
  vpas.reserve(chosen.size());
  for (const auto& [key, vpa] : chosen) {
    vpas.push_back(*vpa);
  }
  return vpas;
}

std::vector<Vpa> workloads_chosen(inspect::Snapshot& snapshot, const std::vector<std::string>& names,
                                  const Selector& selector) {
  Cache& cache = snapshot.cache;
  std::map<Key, Vpa> stand_ins;
  for (const auto& [key, pod] : cache.pods.all()) {
    const bool in_scope = snapshot.ns.empty() || key.ns == snapshot.ns;
    const bool was_sized = !pod.record.original.empty() || !pod.record_problem.empty();
    if (in_scope && was_sized && is_live(pod) && vpa_for(cache, pod) == nullptr) {
      const Vpa stand_in = stand_in_for(cache, pod);
      stand_ins.try_emplace(stand_in.key, stand_in);
    }
  }
  // A name finds a stand-in as it finds a VPA, even in a cluster that has no such kind.
  snapshot.serves_vpas = true;
  for (const auto& [key, stand_in] : stand_ins) {
    cache.vpas.put(key, stand_in);
  }
  std::vector<Vpa> chosen = vpas_chosen(snapshot, names, selector);
  for (const auto& [key, stand_in] : stand_ins) {
    cache.vpas.erase(key);
  }
  return chosen;
}

}  // namespace snug::restore
