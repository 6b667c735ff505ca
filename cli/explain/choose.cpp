#include "cli/explain/choose.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "cli/output/kind_names.h"
#include "cluster/cache/lookup.h"

namespace snug::explain {
namespace {

using inspect::Snapshot;
using Vpas = std::vector<const Vpa*>;

Vpas vpas_where(const Snapshot& snapshot, const auto& wanted) {
  Vpas found;
  for (const Vpa& vpa : std::views::values(snapshot.cache.vpas.all())) {
    if (wanted(vpa)) {
      found.push_back(&vpa);
    }
  }
  return found;
}

[[noreturn]] void refuse(const Snapshot& snapshot, std::string_view kind, const std::string& name,
                         const std::vector<std::string>& known) {
  const std::string suggestion = inspect::suggestion(name, known);
  throw std::runtime_error(
      fmt::format("there is no {} \"{}\" {}.{}", kind, name, where(snapshot),
                  suggestion.empty() ? " `snug report` lists what there is. " + where_else(snapshot) : suggestion));
}

/// Above each object of that kind and name. An empty kind is any.
Vpas above(const Snapshot& snapshot, const std::string& kind, const std::string& name, std::vector<std::string> known) {
  const Cache& cache = snapshot.cache;
  Vpas found = vpas_where(snapshot, [&](const Vpa& vpa) {
    return vpa.target_ref.name == name && (kind.empty() || names_kind(kind, vpa.target_ref.kind));
  });
  std::string lacking;
  const auto consider = [&](const std::string& ns, const OwnerRef& object, const std::optional<OwnerRef>& owner) {
    const bool in_scope = snapshot.ns.empty() || ns == snapshot.ns;
    if (in_scope && (kind.empty() ? !owner : names_kind(kind, object.kind))) {
      known.push_back(object.name);
      if (object.name == name) {
        lacking = fmt::format("{} {}/{}", object.kind, ns, name);
        std::ranges::copy(cache.vpas_above(ns, owner), std::back_inserter(found));
      }
    }
  };
  for (const auto& [key, owner] : cache.owners.all()) {
    consider(key.ns, owner.self, owner.owner);
  }
  for (const auto& [key, pod] : cache.pods.all()) {
    consider(key.ns, {.kind = "Pod", .name = key.name}, pod.owner);
  }
  if (found.empty() && !lacking.empty()) {
    throw std::runtime_error(
        fmt::format("{} has no VPA. `snug report -o vpa` prints one in mode Off, which changes nothing.", lacking));
  }
  if (found.empty()) {
    refuse(snapshot, kind.empty() ? "VPA or workload" : kind, name, known);
  }
  return found;
}

Vpas named(const Snapshot& snapshot, const std::string& text) {
  const std::size_t slash = text.find('/');
  const std::string kind = slash == std::string::npos ? "" : text.substr(0, slash);
  const std::string name = text.substr(slash + 1);
  if (!kind.empty() && !names_kind(kind, "VerticalPodAutoscaler")) {
    return above(snapshot, kind, name, {});
  }
  std::vector<std::string> known;
  std::ranges::transform(snapshot.cache.vpas.keys(), std::back_inserter(known), &Key::name);
  const Vpas found = vpas_where(
      snapshot, [&](const Vpa& vpa) { return vpa.key.name == name || (kind.empty() && vpa.target_ref.name == name); });
  if (found.empty() && !kind.empty()) {
    refuse(snapshot, "VPA", name, known);
  }
  return found.empty() ? above(snapshot, kind, name, known) : found;
}

}  // namespace

Vpas choose(const Snapshot& snapshot, const std::vector<std::string>& names, const Selector& selector) {
  if (!snapshot.serves_vpas) {
    throw std::runtime_error(
        "the cluster has no VerticalPodAutoscaler CRD. Install snug as docs/install.md says; `snug report` works "
        "without it.");
  }
  Vpas chosen = vpas_where(snapshot, [&](const Vpa&) { return names.empty(); });
  for (const std::string& name : names) {
    for (const Vpa* vpa : named(snapshot, name)) {
      if (std::ranges::find(chosen, vpa) == chosen.end()) {
        chosen.push_back(vpa);
      }
    }
  }
  std::erase_if(chosen, [&](const Vpa* vpa) {
    const auto pods = live_pods(snapshot.cache, *vpa);
    return !matches(selector, labels_of(snapshot, *vpa, pods.empty() ? nullptr : pods.front()));
  });
  return chosen;
}

}  // namespace snug::explain
