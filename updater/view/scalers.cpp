#include <algorithm>

#include "updater/view/steps.h"

/// An HPA that is gone still counts for a while, as it may only be being applied anew.
namespace snug::planning {
namespace {

/// KEDA deletes its HPA for as long as scaling is paused.
Duration remembered_for(Scaler scaler) { return scaler == Scaler::keda ? Duration(7 * 24h) : Duration(1h); }

ByName<PerResource<Scaler>> scalers_of(std::span<const Hpa> hpas) {
  ByName<PerResource<Scaler>> scalers;
  for (const Hpa& hpa : hpas) {
    for (const auto& [container, scaled] : hpa.utilisation) {
      for (const Resource resource : {Resource::cpu, Resource::memory}) {
        if (of(scaled, resource) > 0) {
          Scaler& scaler = of(scalers[container], resource);
          scaler = std::max(scaler, hpa.keda ? Scaler::keda : Scaler::hpa);
        }
      }
    }
  }
  return scalers;
}

}  // namespace

void track_scalers(const Given& given, Record& record) {
  auto present = scalers_of(given.workload.hpas);
  if (present == record->scalers) {
    return;
  }
  WorkloadRecord& edited = record.edit();
  for (const Resource resource : {Resource::cpu, Resource::memory}) {
    for (const auto& [container, scalers] : edited.scalers) {
      if (of(scalers, resource) != Scaler::none) {
        of(edited.hpa_until[container], resource) = given.now + remembered_for(of(scalers, resource));
      }
    }
    for (const auto& [container, scalers] : present) {
      if (of(scalers, resource) != Scaler::none) {
        of(edited.hpa_until[container], resource) = {};
      }
    }
  }
  std::erase_if(edited.hpa_until, [](const auto& entry) { return entry.second == PerResource<Time>{}; });
  edited.scalers = std::move(present);
}

}  // namespace snug::planning
