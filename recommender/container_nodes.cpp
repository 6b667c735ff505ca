#include <algorithm>

#include "model/kill.h"
#include "model/own_size.h"
#include "recommender/container_history.h"

/// Sorts the use of a DaemonSet's pods into the shared history and those of the heavy nodes.
namespace snug {
namespace {

using namespace std::chrono_literals;

/// Long enough for a pod to be replaced, or its node to restart.
constexpr Duration longest_absence = 1h;

/// The lower of two middle ones, so that one node in two can be heavy.
template <Unit U>
U median_among(std::vector<U> values) {
  if (values.empty()) {
    return {};
  }
  const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

template <Unit U>
Amounts only(U amount) {
  Amounts amounts;
  amounts.of<U>() = amount;
  return amounts;
}

template <Unit U>
U own_use(const NodeHistory& nodes, std::string_view name) {
  const HeavyNode* node = find_in(nodes.heavy, name);
  return node != nullptr ? or_zero<U>(highest_of(node->days)) : U{};
}

}  // namespace

/// Pods that have not reported in this hour, or have gone in it, count as low, lest the busiest stand for all.
template <Unit U>
void ContainerHistory::learn_usual(bool hour_ends) {
  const Time hour = *facts_.week.open;
  std::vector<U> values;
  for (const Replica& replica : replicas_) {
    const Time last = replica.last_sample.of<U>();
    if (last == loaded_samples_.of<U>() || last >= hour - 1h) {
      values.push_back(std::max(replica.use().template of<U>(), own_use<U>(facts_.nodes, replica.node)));
    }
  }
  values.resize(std::max(values.size(), pods_this_hour_));
  if (hour_ends && !highest_of(facts_.nodes.usual).of<U>()) {
    std::erase(values, U{});
  }
  if (const U median = median_among(std::move(values)); median > U{}) {
    add_to_day(facts_.nodes.usual, only(median), hour);
  }
}

template <Unit U>
void ContainerHistory::sort_use(bool hour_ends) {
  learn_usual<U>(hour_ends);
  const std::optional<U> usual = highest_of(facts_.nodes.usual).of<U>();
  if (!usual) {
    return;
  }
  for (auto& [name, node] : facts_.nodes.heavy) {
    if (or_zero<U>(highest_of(node.days)) <= heavy_above(*usual)) {
      share<U>(node);
    }
  }
  for (Replica& replica : replicas_) {
    const U used = replica.last_sample.of<U>() >= *facts_.week.open - 1h ? replica.use().template of<U>() : U{};
    const bool heavy = used > heavy_above(*usual) || own_use<U>(facts_.nodes, replica.node) > U{};
    if constexpr (U::resource == Resource::cpu) {
      replica.heavy_on_cpu = heavy;
    }
    if (heavy && used > U{}) {
      add_to_day(facts_.nodes.heavy[replica.node].days, only(used), *facts_.week.open);
    } else if constexpr (U::resource == Resource::memory) {
      share_memory(used, *facts_.week.open);
    }
  }
}

void ContainerHistory::share_memory(Bytes used, Time at) {
  if (used > 0_B) {
    add_to_day(facts_.peaks, {.memory = used}, at);
    facts_.week.memory_peak = std::max(facts_.week.memory_peak, std::optional(used));
  }
}

template <Unit U>
void ContainerHistory::share(HeavyNode& node) {
  for (Peak& day : node.days) {
    if constexpr (U::resource == Resource::memory) {
      share_memory(day.used.memory, day.at);
    }
    day.used.of<U>() = U{};
  }
  std::erase_if(node.days, [](const Peak& day) { return day.used == Totals{}; });
}

void ContainerHistory::sort_by_node(bool hour_ends) {
  NodeHistory& nodes = facts_.nodes;
  if (daemon_set_ && facts_.week.open) {
    sort_use<Millicores>(hour_ends);
    sort_use<Bytes>(hour_ends);
    std::erase_if(nodes.left_out, [&](const Peak& day) { return day.at + Peaks::length + 24h < *facts_.week.open; });
  }
  std::erase_if(nodes.heavy, [&](const auto& entry) {
    return entry.second.days.empty() && entry.second.kill_limit.until <= last_seen_;
  });
  leave_out(excess_left_out(excesses()));
}

std::vector<Bytes> ContainerHistory::excesses() const {
  std::vector<Bytes> all;
  const Amounts usual = highest_of(facts_.nodes.usual);
  for (const auto& [name, node] : facts_.nodes.heavy) {
    all.push_back(excess_of(node, usual, last_seen_));
  }
  return all;
}

void ContainerHistory::leave_out(std::optional<Bytes> most_excess) {
  if (!most_excess) {
    return;
  }
  const Amounts usual = highest_of(facts_.nodes.usual);
  for (auto entry = facts_.nodes.heavy.begin(); entry != facts_.nodes.heavy.end();) {
    if (excess_of(entry->second, usual, last_seen_) > *most_excess) {
      ++entry;
    } else {
      share_all(entry->second);
      entry = facts_.nodes.heavy.erase(entry);
    }
  }
}

void ContainerHistory::share_all(HeavyNode& node) {
  share<Bytes>(node);
  add_days(facts_.nodes.left_out, node.days);
  if (last_seen_ < node.kill_limit.until) {
    snug::add_kill(facts_.needs, node.killed_at, node.kill_limit.limit);
    call_for(facts_.needs.kill_limit, node.kill_limit.limit, node.kill_limit.until - Peaks::length);
  }
}

void ContainerHistory::forget_nodes_without(std::span<const Pod* const> pods) {
  ByName<HeavyNode>& heavy = facts_.nodes.heavy;
  if (heavy.empty()) {
    return;
  }
  for (auto& [name, node] : heavy) {
    node.absent_since = node.absent_since > Time{} ? node.absent_since : last_seen_;
  }
  for (const Pod* pod : pods) {
    if (const auto found = heavy.find(node_of(*pod)); found != heavy.end()) {
      found->second.absent_since = {};
    }
  }
  std::erase_if(heavy, [&](const auto& entry) {
    return entry.second.absent_since > Time{} && entry.second.absent_since + longest_absence < last_seen_;
  });
}

/// The limit that was hit is the node's peak, and the limit of its next pod is no lower than the bump.
void ContainerHistory::add_own_kill(HeavyNode& node, Bytes hit, const Template& origin, const Treatment& treatment,
                                    Time at) {
  const Bytes needed = bumped(hit, treatment.policy, treatment.settings);
  if (treatment.caps_kills()) {
    cap_kills(node.kill_cap, origin, hit, at);
  }
  add_to_day(node.days, {.memory = hit}, at);
  node.killed_at = at < node.kill_limit.until ? std::max(node.killed_at, hit) : hit;
  call_for(node.kill_limit, treatment.caps_kills() ? std::min(needed, node.kill_cap.limit) : needed, at);
}

/// A pod that is gone has no known node. Its use was most likely that of one of the heavy nodes, so each of them
/// gets it. Where there is none, the shared history does.
void ContainerHistory::place_gone_pods() {
  ByName<HeavyNode>& heavy = facts_.nodes.heavy;
  HeavyNode gone;
  std::erase_if(heavy, [&](const auto& entry) {
    if (entry.first.starts_with(unknown_node)) {
      snug::merge(gone, entry.second);
    }
    return entry.first.starts_with(unknown_node);
  });
  for_each_resource([&]<Unit U>(U zero) {
    bool placed = false;
    for (auto& [name, node] : heavy) {
      if (!highest_of(node.days).of<U>()) {
        continue;
      }
      placed = true;
      for (const Peak& day : gone.days) {
        if (day.used.of<U>() > zero) {
          add_to_day(node.days, only(day.used.of<U>()), day.at);
        }
      }
    }
    if (!placed) {
      share<U>(gone);
    }
  });
}

}  // namespace snug
