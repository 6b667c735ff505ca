#include "cli/inspect/snapshot.h"

#include <fmt/core.h>

#include <cstdio>
#include <numeric>
#include <system_error>

#include "cli/output/text.h"
#include "cluster/cache/lookup.h"
#include "controller/loops/past_usage.h"
#include "model/sizes.h"

namespace snug::inspect {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 0; i < b.size(); ++i) {
      diagonal = std::exchange(row[i + 1], std::min({row[i] + 1, row[i + 1] + 1, diagonal + (c == b[i] ? 0 : 1)}));
    }
  }
  return row.back();
}

}  // namespace

Labels labels_of(const Snapshot& snapshot, const Vpa& vpa, const Pod* pod) {
  Labels labels = or_default(snapshot.owner_labels, owner_key(vpa.key.ns, vpa.target_ref));
  if (!vpa.uid.empty()) {
    std::ranges::copy(or_default(snapshot.vpa_labels, vpa.key), std::back_inserter(labels));
  }
  if (pod != nullptr) {
    std::ranges::copy(pod->labels, std::back_inserter(labels));
  }
  return labels;
}

History history_of(const Snapshot& snapshot, const Vpa& vpa, const RecommenderSettings& settings) {
  const Cache& cache = snapshot.cache;
  History history(settings);
  if (!vpa.uid.empty()) {
    for (const Checkpoint& checkpoint : or_default(snapshot.checkpoints, vpa.key)) {
      history.load(checkpoint, snapshot.now);
    }
  }
  const auto pods = cache.pods_below(vpa.key.ns, vpa.target_ref);
  for (const Pod* pod : pods) {
    history.observe(vpa, *pod, situation_of(cache, vpa, *pod), snapshot.now);
  }
  history.keep_only(pods);
  add_past(cache, vpa, or_default(snapshot.past, owner_key(vpa.key.ns, vpa.target_ref)), history);
  for (const Pod* pod : pods) {
    for (const auto& [container, sample] : or_default(snapshot.usage, pod->key)) {
      history.add_sample(vpa, *pod, container, sample);
    }
  }
  history.keep_only(pods);
  return history;
}

RecentUsage recent_usage(const Snapshot& snapshot, const Vpa& vpa) {
  RecentUsage usage(snapshot.installs.updater_of(vpa).settings.stale_after);
  for (const Pod* pod : live_pods(snapshot.cache, vpa)) {
    for (const auto& [container, sample] : or_default(snapshot.usage, pod->key)) {
      usage.add(vpa.key, *pod, container, sample, snapshot.now);
    }
  }
  return usage;
}

Forecast forecast_of(const Snapshot& snapshot, const Vpa& vpa) {
  const Install& install = snapshot.installs.updater_of(vpa);
  RecentUsage usage = recent_usage(snapshot, vpa);
  // No limit falls where use is unknown, but the controller may have a source that the commands lack.
  for (const Pod* pod : live_pods(snapshot.cache, vpa)) {
    for (const Container& container : pod->containers) {
      if (!or_default(snapshot.usage, pod->key).contains(container.name)) {
        const ContainerObserved& seen = observed_of(vpa, container.name);
        const Amounts used = overlaid(Resources{seen.peak}, {seen.last_hour}).requests;
        usage.add(vpa.key, *pod, container.name, {.at = snapshot.now, .used = used}, snapshot.now);
      }
    }
  }
  return snug::forecast_of(snapshot.cache, vpa, install.settings, install.updater, usage, snapshot.now);
}

void adopt_flags_for(const Vpa& vpa, Snapshot& snapshot) {
  const Install& install = snapshot.installs.updater_of(vpa);
  snapshot.cache.own_namespace = install.ns;
  snapshot.cache.declared_nodes = install.larger_nodes;
}

std::string where(const Snapshot& snapshot) {
  return snapshot.ns.empty() ? "in the cluster" : "in namespace " + snapshot.ns;
}

std::string where_else(const Snapshot& snapshot) {
  if (snapshot.ns.empty()) {
    return "Choose another cluster with --context.";
  }
  std::vector<std::string> names;
  std::ranges::transform(std::views::keys(snapshot.cache.namespaces.all()), std::back_inserter(names), &Key::name);
  if (!names.empty() && std::ranges::find(names, snapshot.ns) == names.end()) {
    return fmt::format("That namespace does not exist.{} -A looks in all.", suggestion(snapshot.ns, names));
  }
  return "Choose another namespace with -n, or all with -A.";
}

std::string suggestion(const std::string& typed, const std::vector<std::string>& names) {
  const auto distance = [&](const std::string& name) { return edit_distance(typed, name); };
  const auto nearest = std::ranges::min_element(names, {}, distance);
  const bool close =
      nearest != names.end() && (distance(*nearest) <= 2 + typed.size() / 8 || nearest->starts_with(typed));
  return close ? fmt::format(" Did you mean {}?", *nearest) : "";
}

void print(const Snapshot& snapshot, const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write the output");
  }
  for (const std::string& warning : snapshot.warnings) {
    fmt::print(stderr, "Warning: {}\n", output::printable(warning));
  }
}

}  // namespace snug::inspect
