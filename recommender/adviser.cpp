#include "recommender/adviser.h"

#include <fmt/chrono.h>

#include <algorithm>

#include "model/quantity.h"
#include "recommender/memory_request.h"
#include "recommender/observed.h"
#include "recommender/own_sizes.h"

namespace snug {
namespace {

using namespace std::chrono_literals;

/// A following size is looked at again this long after it was written, and lapses a while after that.
constexpr Duration following_review = 1h;
constexpr Duration following_grace = 15min;

bool due_for_review(const Following& following, Time now) { return now >= following.expires - following_grace; }

/// Where usage is unknown, no size is out of bounds and the one in use stands.
template <Unit U>
void keep_if_unknown(Estimate<U>& estimate, const SizeInUse& in_use, bool stale) {
  const U published = in_use.published.of<U>().value_or(U{});
  if (estimate.basis == Basis::unknown) {
    estimate.observed = estimate.size = std::max(published, in_use.requested.of<U>());
    estimate.upper_bound = std::max(truncated<U>(most_units), estimate.size);
  } else if (stale && published > estimate.size) {
    estimate.basis = Basis::unknown;
    estimate.observed = estimate.size = published;
    estimate.upper_bound = std::max(estimate.upper_bound, published);
  }
}

/// Upstream's checkpoint leaves out the day's peak and kill, which its last recommendation still covers.
bool lacks_upstreams_last_day(const CheckpointExtras& facts) {
  return facts.inherited && facts.week.memory_peaks.size() < 24;
}

/// A target made of the size in use and the pod's minimum would resize pods on no evidence.
bool has_nothing_to_say(const Estimates& estimates, const SizeInUse& in_use) {
  return estimates.cpu.basis == Basis::unknown && estimates.memory.basis == Basis::unknown &&
         in_use.published == Amounts{};
}

std::optional<Time> if_ever(Time time) { return time > Time{} ? std::optional(time) : std::nullopt; }

ContainerEvidence evidence_of(const ContainerHistory& container, const Estimates& estimates, const Bounds& bounds) {
  const CheckpointExtras& facts = container.facts();
  ContainerEvidence evidence{.first_sample = container.first_sample(),
                             .last_sample = if_ever(std::max(facts.last_cpu, facts.last_memory)),
                             .last_kill = if_ever(facts.last_kill)};
  for_each_resource([&]<Unit U>(U) {
    const Estimate<U>& estimate = estimates.of<U>();
    const U minimum = bounds.minimum().of<U>();
    evidence.targets.of<U>() = {.basis = estimate.size < minimum ? Basis::minimum : estimate.basis,
                                .observed = estimate.observed,
                                .estimate = std::max(estimate.size, minimum)};
  });
  return evidence;
}

}  // namespace

Adviser::Adviser(const Vpa& vpa, const RecommenderSettings& settings, AlgorithmChoice choice, std::size_t sharing,
                 Time now)
    : vpa_(vpa),
      settings_(settings),
      sharing_(sharing),
      now_(now),
      advice_{.choice = choice, .observed = {.recommender = vpa.recommender, .algorithm = choice.algorithm}} {}

void Adviser::add(const ContainerHistory& container, const Treatment& treatment) {
  const Algorithm algorithm = treatment.algorithm;
  const ContainerPolicy& policy = treatment.policy;
  const CheckpointExtras& facts = container.facts();
  const Replicas replicas = container.replicas(treatment);
  const SizeInUse in_use = in_use_of(container, replicas);
  const Bounds bounds(vpa_, container.name(), sharing_, settings_);
  std::optional<std::string> youth = youth_of(container, treatment);
  const ContainerObserved observed = to_publish(container, replicas, treatment, youth.has_value(), now_);

  Estimates estimates = container.estimate(treatment, in_use);
  const Bytes sampled = estimates.memory.observed;
  if (algorithm != Algorithm::classic) {
    bump_once(facts.needs, or_zero<Bytes>(observed.peak), estimates.memory);
  }
  keep_if_unknown(estimates.cpu, in_use, is_stale(facts.last_cpu));
  keep_if_unknown(estimates.memory, in_use, is_stale(facts.last_memory) || lacks_upstreams_last_day(facts));
  if (algorithm != Algorithm::classic) {
    apply_needs(facts.needs, treatment.in_ratio(Resource::cpu), in_use.free.cpu || boost_for(vpa_, container.name()),
                estimates);
    const Millicores left_out = cpu_for_left_out(facts.nodes);
    raise_to(estimates.cpu, left_out, Basis::busy_hours, left_out);
  }
  if (algorithm != Algorithm::classic && treatment.caps_kills()) {
    apply_cap(facts.needs, treatment.in_ratio(Resource::memory), sampled, in_use.published.memory, now_,
              estimates.memory);
  }
  note_stale_usage(container, policy, replicas);
  if (has_nothing_to_say(estimates, in_use)) {
    return;
  }
  advice_.recommendation.emplace(container.name(), bounds.recommendation(estimates));
  advice_.evidence.emplace(container.name(), evidence_of(container, estimates, bounds));
  advice_.observed.containers.emplace(container.name(), observed);
  if (ByName<OwnSize> own = own_sizes(container, treatment, bounds, now_); !own.empty()) {
    advice_.observed.own_sizes.emplace(container.name(), std::move(own));
  }
  if (youth) {
    advice_.notes.push_back(
        {.reason = Reason::low_confidence, .container = container.name(), .detail = std::move(*youth)});
  }

  const bool follows = algorithm == Algorithm::adaptive || algorithm == Algorithm::lean;
  if (follows && in_use.free.cpu && policy.controlled.cpu) {
    follow_cpu(container, bounds);
  }
  if (follows && in_use.free.memory && policy.controlled.memory && !observed.young) {
    follow_memory(container, replicas, bounds);
  }
  note_kills_at_cap(container, policy, bounds);
}

void Adviser::add_total(const ContainerHistory& container, const Treatment& treatment) {
  if (treatment.algorithm != Algorithm::lean) {
    return;
  }
  if (const Amounts total = total_to_publish(container, treatment); total != Amounts{}) {
    advice_.observed.totals.emplace(container.name(), total);
  }
}

/// A change of memory alone does not put the review off, or CPU would wait longer to fall.
Advice Adviser::finish() && {
  if (!following_.cpu.empty() || !following_.memory.empty()) {
    const auto& before = vpa_.following;
    following_.expires =
        before && before->cpu == following_.cpu && !due_for_review(*before, now_)
            ? before->expires
            : Time(std::chrono::floor<std::chrono::seconds>(now_)) + following_review + following_grace;
    advice_.following = std::move(following_);
  }
  return std::move(advice_);
}

SizeInUse Adviser::in_use_of(const ContainerHistory& container, const Replicas& replicas) const {
  SizeInUse in_use{.free = replicas.free, .requested = replicas.requested};
  if (const auto published = vpa_.recommendation.find(container.name()); published != vpa_.recommendation.end()) {
    in_use.published = published->second.uncapped_target;
  }
  if (container.facts().inherited) {
    // Upstream's histogram knows a week that the hours do not.
    in_use.young_hours = 7UL * 24;
  }
  return in_use;
}

template <Unit U>
std::optional<U> Adviser::standing(ByName<U> Following::* list, const ContainerHistory& container) const {
  const auto& published = vpa_.following;
  const U* request = published && published->expires > now_ ? find_in((*published).*list, container.name()) : nullptr;
  return request != nullptr ? std::optional(*request) : std::nullopt;
}

bool Adviser::may_lower() const { return vpa_.following && due_for_review(*vpa_.following, now_); }

void Adviser::follow_cpu(const ContainerHistory& container, const Bounds& bounds) {
  const Load load = container.load_now();
  if (is_known(load) && !is_stale(container.facts().last_cpu) && !bounds.whole_cores()) {
    const Millicores request = following_request(load, standing(&Following::cpu, container), may_lower());
    following_.cpu.emplace(container.name(),
                           bounds.bounded(std::max(request, cpu_for_left_out(container.facts().nodes))));
  }
}

/// Unlike the load, the week's use holds without fresh samples. While pods run unseen nothing falls, though.
void Adviser::follow_memory(const ContainerHistory& container, const Replicas& replicas, const Bounds& bounds) {
  const CheckpointExtras& facts = container.facts();
  const bool stale = is_stale(facts.last_memory);
  const bool unseen = stale && replicas.running_since != Time::max();
  const std::optional<Bytes> current = standing(&Following::memory, container);
  const std::optional<Bytes> needed = memory_to_cover(container, advice_.choice.algorithm, stale, now_);
  if (!needed || lacks_upstreams_last_day(facts) || (unseen && !current)) {
    return;
  }
  const bool falls = may_lower() && !unseen;
  const Bytes request = bounds.bounded(following_request(*needed, current, falls));
  following_.memory.emplace(container.name(), request);
  if (const Bytes to_start = memory_to_start(facts.needs); to_start > request) {
    const std::optional<Bytes> before = standing(&Following::memory_to_start, container);
    following_.memory_to_start.emplace(container.name(), bounds.bounded(following_request(to_start, before, falls)));
  }
}

void Adviser::note_stale_usage(const ContainerHistory& container, const ContainerPolicy& policy,
                               const Replicas& replicas) {
  const CheckpointExtras& facts = container.facts();
  const Time last =
      std::min(policy.controlled.cpu ? facts.last_cpu : now_, policy.controlled.memory ? facts.last_memory : now_);
  if (replicas.running_since == Time::max() || !is_stale(std::max(last, replicas.running_since))) {
    return;
  }
  const auto seconds =
      static_cast<std::time_t>(std::chrono::floor<std::chrono::seconds>(last).time_since_epoch().count());
  advice_.notes.push_back({.reason = Reason::usage_stale,
                           .container = container.name(),
                           .detail = last > Time{} ? fmt::format("no usage since {:%FT%TZ}", fmt::gmtime(seconds))
                                                   : "no usage has been reported yet"});
}

void Adviser::note_kills_at_cap(const ContainerHistory& container, const ContainerPolicy& policy,
                                const Bounds& bounds) {
  const CheckpointExtras& facts = container.facts();
  const std::optional<Bytes>& cap = bounds.maximum().memory;
  if (cap && policy.controlled.memory && !policy.requests_only && now_ - facts.last_kill < 24h &&
      facts.request_at_kill >= *cap) {
    advice_.notes.push_back({.reason = Reason::killed_at_max_allowed,
                             .container = container.name(),
                             .detail = fmt::format("killed for memory at its maxAllowed of {}", to_text(*cap))});
  }
}

}  // namespace snug
