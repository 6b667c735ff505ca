#include "recommender/history.h"

#include <algorithm>

#include "model/turned_on.h"
#include "recommender/adviser.h"
#include "recommender/container_history.h"

namespace snug {
namespace {

bool tunes_estimate(const ContainerPolicy& policy) { return policy.memory_interval || policy.memory_interval_count; }

/// No role acts on either in mode Off.
void add_advice_once_on(Advice& advice, Advice once_on) {
  advice.following = std::move(once_on.following);
  for (const auto& entry : once_on.recommendation) {
    const ContainerRecommendation* now = find_in(advice.recommendation, entry.first);
    for_each_resource([&]<Unit U>(U) {
      if (const auto target = entry.second.target.of<U>(); now != nullptr && target != now->target.of<U>()) {
        advice.observed.containers[entry.first].target_once_on.of<U>() = target;
      }
    });
  }
}

}  // namespace

History::History(const RecommenderSettings& settings) : settings_(&settings) {}
History::History(History&&) noexcept = default;
History& History::operator=(History&&) noexcept = default;
History::~History() = default;

bool History::observe(const Vpa& vpa, const Pod& pod, const PodSituation& situation, Time now) {
  if (pod.phase == Phase::pending) {
    return false;
  }
  bool killed = false;
  for (const Container& container : pod.containers) {
    if (container.kind != ContainerKind::init) {
      const Treatment how = treatment(vpa, container.name);
      killed = find_or_add(container.name, now).observe(pod, container, situation, how, now) || killed;
    }
  }
  return killed;
}

void History::keep_only(std::span<const Pod* const> pods) {
  std::vector<PodId> ids(pods.size());
  std::ranges::transform(pods, ids.begin(), [](const Pod* pod) { return id_of(*pod); });
  std::ranges::sort(ids);
  std::vector<Bytes> excesses;
  for (ContainerHistory& container : containers_) {
    container.keep_only(ids);
    container.forget_nodes_without(pods);
    std::ranges::copy(container.excesses(), std::back_inserter(excesses));
  }
  const std::optional<Bytes> left_out = excess_left_out(std::move(excesses));
  for (ContainerHistory& container : containers_) {
    container.leave_out(left_out);
  }
}

void History::add_sample(const Vpa& vpa, const Pod& pod, std::string_view container, const UsageSample& sample) {
  if (ContainerHistory* history = find(container)) {
    history->add_sample(pod, sample, treatment(vpa, container));
  }
}

void History::add_past(const Vpa& vpa, std::string_view container, std::span<const UsageSeries> pods,
                       std::span<const std::string> nodes) {
  Time last;
  for (const UsageSeries& series : pods) {
    last = series.empty() ? last : std::max(last, series.back().at);
  }
  if (last > Time{}) {
    find_or_add(container, last).add_past(pods, nodes, treatment(vpa, container));
  }
}

void History::add_eviction(const Vpa& vpa, std::string_view container, Bytes used, Time at, std::string_view node) {
  if (ContainerHistory* history = find(container)) {
    history->add_eviction(used, at, node, treatment(vpa, container));
  }
}

void History::add_probe_kill(const Pod& pod, std::string_view container, Time at) {
  const Container* killed = find_container(pod, container);
  if (ContainerHistory* history = find(container); history != nullptr && killed != nullptr) {
    history->add_probe_kill(pod, *killed, at);
  }
}

std::vector<std::string> History::expire(const Vpa& vpa, Time now) {
  std::vector<std::string> expired;
  for (const ContainerHistory& container : containers_) {
    const Treatment how = treatment(vpa, container.name());
    const std::int64_t count = how.policy.memory_interval_count.value_or(settings_->estimate.memory_interval_count);
    if (!is_current(container) && (now - container.last_seen()) / how.memory_interval() >= count) {
      expired.push_back(container.name());
    }
  }
  std::erase_if(containers_, [&](const ContainerHistory& container) {
    return std::ranges::find(expired, container.name()) != expired.end();
  });
  return expired;
}

AlgorithmChoice History::algorithm(const Vpa& vpa) const {
  using Source = AlgorithmChoice::Source;
  if (const VpaSettings own = settings_for(vpa, *settings_); own.algorithm) {
    const Origin origin = own.origins.algorithm;
    return {*own.algorithm, origin == Origin::annotation      ? Source::annotation
                            : origin == Origin::sizing_policy ? Source::sizing_policy
                                                              : Source::flag};
  }
  if (tunes_estimate(*settings_) ||
      std::ranges::any_of(vpa.policies, [](const ContainerPolicy& policy) { return tunes_estimate(policy); })) {
    return {Algorithm::classic, Source::tuned_estimate};
  }
  // No pod runs at upstream's sizes under a VPA that snug created, so there is nothing to stay close to.
  if (!vpa.enrolled &&
      std::ranges::any_of(containers_, [](const ContainerHistory& container) { return container.facts().inherited; })) {
    return {Algorithm::classic, Source::inherited};
  }
  return {Algorithm::adaptive, Source::by_default};
}

Advice History::recommend(const Vpa& vpa, Time now) const {
  const auto advised = [&](const ContainerHistory& container) {
    return is_current(container) && !policy_for(vpa, container.name()).off;
  };
  // Upstream knows no sidecars, so they take no share of the pod's minimum from the others.
  const auto sharing = std::ranges::count_if(
      containers_, [&](const ContainerHistory& container) { return advised(container) && !container.facts().sidecar; });
  Adviser adviser(vpa, *settings_, algorithm(vpa), sharing, now);
  for (const ContainerHistory& container : containers_) {
    if (advised(container)) {
      adviser.add(container, treatment(vpa, container.name()));
    }
    if (is_current(container)) {
      adviser.add_total(container, treatment(vpa, container.name()));
    }
  }
  Advice advice = std::move(adviser).finish();
  if (vpa.mode == UpdateMode::off) {
    add_advice_once_on(advice, recommend(turned_on(vpa), now));
  } else if (is_just_turned_on(vpa)) {
    // They stand in for the status until that is written.
    for (auto& [name, seen] : advice.observed.containers) {
      seen.target_once_on = observed_of(vpa, name).target_once_on;
    }
  }
  return advice;
}

void History::load(const Checkpoint& checkpoint, Time now) {
  ContainerHistory loaded(checkpoint.container, *settings_, now);
  loaded.load(checkpoint, now);
  if (ContainerHistory* known = find(checkpoint.container)) {
    known->merge(loaded, now);
  } else {
    find_or_add(checkpoint.container, now) = std::move(loaded);
  }
}

std::vector<Checkpoint> History::worth_saving(Time now) const {
  std::vector<Checkpoint> checkpoints;
  for (const ContainerHistory& container : containers_) {
    if (container.worth_saving(now)) {
      checkpoints.push_back(container.save());
    }
  }
  return checkpoints;
}

std::vector<Checkpoint> History::save() const {
  std::vector<Checkpoint> checkpoints(containers_.size());
  std::ranges::transform(containers_, checkpoints.begin(), &ContainerHistory::save);
  return checkpoints;
}

void History::saved(const Checkpoint& checkpoint, Time now) {
  if (ContainerHistory* container = find(checkpoint.container)) {
    container->saved(checkpoint, now);
  }
}

std::size_t History::container_count() const { return containers_.size(); }

ContainerHistory* History::find(std::string_view container) {
  const auto found = std::ranges::find(containers_, container, &ContainerHistory::name);
  return found == containers_.end() ? nullptr : &*found;
}

ContainerHistory& History::find_or_add(std::string_view container, Time now) {
  if (ContainerHistory* found = find(container)) {
    return *found;
  }
  containers_.reserve(containers_.size() + 1);
  return containers_.emplace_back(std::string(container), *settings_, now);
}

Treatment History::treatment(const Vpa& vpa, std::string_view container) const {
  const Algorithm chosen = algorithm(vpa).algorithm;
  return {.settings = *settings_,
          .vpa = vpa,
          .policy = policy_for(vpa, container),
          .algorithm = chosen,
          .own = settings_for(vpa, *settings_, chosen)};
}

/// Whether the pods have that container, or while there are none, whether the last ones had it.
bool History::is_current(const ContainerHistory& container) const {
  return container.has_pods() || std::ranges::none_of(containers_, [&](const ContainerHistory& other) {
           return other.has_pods() || other.last_seen() - container.last_seen() > std::chrono::hours(1);
         });
}

}  // namespace snug
