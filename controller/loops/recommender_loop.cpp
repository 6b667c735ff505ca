#include "controller/loops/recommender_loop.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cluster/cache/annotation.h"
#include "cluster/cache/following.h"
#include "cluster/cache/lookup.h"
#include "cluster/cache/records.h"
#include "controller/loops/differences.h"
#include "controller/loops/requests.h"

namespace snug {
namespace {

/// A change that is not worth a write of its own is published after this many passes.
constexpr int passes_between_refreshes = 30;
constexpr int passes_between_countdowns = 10;

/// By the stored text, which has times in whole seconds.
Annotations changed_annotations(const Vpa& vpa, const Advice& advice) {
  Annotations changed;
  const bool describes_targets = vpa.problems.empty() && !advice.recommendation.empty();
  if (describes_targets && (!vpa.observed || vpa.lacks.observed ||
                            (advice.observed != vpa.observed && encode(advice.observed) != encode(*vpa.observed)))) {
    changed[annotation::observed] = encode(advice.observed);
  }
  if (advice.following != vpa.following) {
    changed[annotation::following] =
        advice.following ? std::optional(encode_following(*advice.following)) : std::nullopt;
  }
  return changed;
}

}  // namespace

RecommenderLoop::RecommenderLoop(const Context& context, const RecommenderOptions& options)
    : context_(context),
      options_(options),
      checkpoints_(context),
      metrics_(context.metrics,
               [this](const auto& visit) {
                 const bool active = context_.active();
                 for (const auto& [key, tracked] : tracked_) {
                   if (active && context_.cache.vpas.contains(key)) {
                     visit(tracked->standing, tracked->history.container_count());
                   }
                 }
               }),
      queue_(context.executor, options.workers, [this](Key key) { return reconcile(std::move(key)); }) {
  context.cache.on_eviction = [this](const Eviction& eviction) {
    for_each_history_of(eviction.pod, [&](const Vpa& vpa, const Pod& pod, Tracked& tracked) {
      tracked.history.add_eviction(vpa, eviction.container, eviction.used, eviction.at, pod.node);
      queue_.add(vpa.key);
    });
  };
  context.cache.on_probe_kill = [this](const ProbeKill& kill) {
    for_each_history_of(kill.pod, [&](const Vpa& vpa, const Pod& pod, Tracked& tracked) {
      if (pod.uid == kill.uid) {
        tracked.history.add_probe_kill(pod, kill.container, kill.at);
        queue_.add(vpa.key);
      }
    });
  };
  context.cache.subscribe([this](const Key& key, Urgency urgency) { queue_.add(key, urgency); });
  if (options.use_prometheus) {
    past_.emplace(context, options.prometheus, options.history, [this](const Key& key) { queue_.add(key); });
  }
}

bool RecommenderLoop::handles(const Vpa& vpa) const {
  return vpa.recommender == options_.name || (vpa.recommender.empty() && options_.name == "default");
}

const Advice* RecommenderLoop::unpublished(const Key& vpa) const {
  const auto found = tracked_.find(vpa);
  return found == tracked_.end() ? nullptr : found->second->unpublished.get();
}

std::shared_ptr<RecommenderLoop::Tracked> RecommenderLoop::track(const Vpa& vpa) {
  auto& tracked = tracked_[vpa.key];
  if (!tracked) {
    tracked = std::make_shared<Tracked>(Tracked{{.history = History(options_.settings)}});
    if (vpa.observed) {
      for (const auto& [container, seen] : vpa.observed->containers) {
        if (!seen.young) {
          tracked->had_history.insert(container);
        }
      }
    }
  }
  tracked->seen = now();
  tracked->standing = RecommenderMetrics::standing_of(vpa);
  return tracked;
}

void RecommenderLoop::reset() {
  started_ = false;
  ++term_;
  tracked_.clear();
  orphans_.clear();
}

void RecommenderLoop::for_each_history_of(const Key& key,
                                          const std::function<void(const Vpa&, const Pod&, Tracked&)>& visit) {
  const Pod* pod = context_.cache.pods.find(key);
  if (!pod || !started_ || !context_.active()) {
    return;
  }
  for (const Vpa* vpa : context_.cache.vpas_above(key.ns, pod->owner)) {
    const auto found = tracked_.find(vpa->key);
    if (found != tracked_.end() && found->second->loaded && vpa->problems.empty()) {
      visit(*vpa, *pod, *found->second);
    }
  }
}

void RecommenderLoop::add_samples(const Key& key, const ByName<UsageSample>& samples) {
  for_each_history_of(key, [&](const Vpa& vpa, const Pod& pod, Tracked& tracked) {
    observe(vpa, pod, tracked);
    for (const auto& [container, sample] : samples) {
      tracked.history.add_sample(vpa, pod, container, sample);
      metrics_.sampled(vpa, container, sample);
    }
  });
}

void RecommenderLoop::observe(const Vpa& vpa, const Pod& pod, Tracked& tracked) {
  if (tracked.history.observe(vpa, pod, situation_of(context_.cache, vpa, pod), now())) {
    tracked.urgency = Urgency::urgent;
    metrics_.killed(vpa, pod);
  }
}

Task<> RecommenderLoop::pass(UsageProblems problems, Instant sampling_began) {
  StepTimer timer(metrics_.steps, sampling_began);
  timer.finished("LoadMetrics");
  metrics_.source_answered(!problems.empty());
  usage_problems_ = std::move(problems);
  for (const Key& key : context_.cache.vpas.keys()) {
    queue_.add(key);
  }
  co_await queue_.settle(options_.interval);
  timer.finished("UpdateVPAs");
  if (steady_now() >= next_collection_) {
    next_collection_ = steady_now() + options_.checkpoints_gc_interval;
    co_await collect_garbage();
  }
  timer.finished("GarbageCollect");
  timer.end();
}

Task<Next> RecommenderLoop::reconcile(Key key) {
  const Vpa* vpa = context_.cache.vpas.find(key);
  if (!started_ || !context_.active() || !vpa) {
    co_return Next{};
  }
  if (!handles(*vpa)) {
    co_return next_after(co_await hand_over(*vpa));
  }
  if (options_.yields_to_upstream && upstream_recommends(context_.cache, *vpa, now())) {
    co_return next_after(co_await yield_to_upstream(*vpa));
  }
  const auto tracked = track(*vpa);
  if (!tracked->loaded) {
    tracked->loaded = co_await load(key, *tracked);
    co_return Next{.failed = !tracked->loaded, .at = now()};
  }
  take_over(*vpa, *tracked);
  if (past_ && vpa->problems.empty()) {
    tracked->past = past_->fill(key, {tracked, &tracked->history});
  }
  Advice advice = advise(*vpa, *tracked);
  if (context_.dry_run()) {
    const bool resolved = !state_of(*vpa, *tracked, advice).unsupported;
    tell_differences(key, differences(*vpa, advice.recommendation, resolved), tracked->differences);
    tracked->unpublished = std::make_unique<Advice>(std::move(advice));
    co_return Next{};
  }
  const Written written = co_await publish(key, std::move(advice), *tracked);
  // A checkpoint that cannot be written is tried again on the next pass, and delays no recommendation meanwhile.
  if (written == Written::done && options_.use_checkpoints) {
    co_await save(key, *tracked);
  }
  co_return next_after(written);
}

/// The history goes too, so that the takeover starts from upstream's last checkpoints.
Task<Written> RecommenderLoop::yield_to_upstream(const Vpa& vpa) {
  tracked_.erase(vpa.key);
  const Condition notice = conditions_for(Author::recommender, {{.reason = Reason::upstream_active}}).front();
  if (is_true(vpa.conditions, notice.type)) {
    co_return Written::done;
  }
  auto conditions = vpa.conditions;
  conditions.push_back(notice);
  conditions.back().changed = now();
  co_return co_await write_vpa(context_, write_conditions(vpa, conditions), Urgency::routine);
}

/// Another recommender would keep snug's `LowConfidence` with the other conditions, and nothing would ever fall.
Task<Written> RecommenderLoop::hand_over(const Vpa& vpa) {
  if (!tracked_.contains(vpa.key)) {
    co_return Written::done;
  }
  const Key key = vpa.key;
  auto conditions = vpa.conditions;
  Written written = Written::done;
  if (vpa.snug_wrote && !vpa.observed && !context_.dry_run() &&
      std::erase_if(conditions, [](const Condition& each) { return each.type == low_confidence; }) > 0) {
    written = co_await write_vpa(context_, write_conditions(vpa, conditions), Urgency::routine);
  }
  if (written == Written::done) {
    tracked_.erase(key);
  }
  co_return written;
}

Advice RecommenderLoop::advise(const Vpa& vpa, Tracked& tracked) {
  if (!vpa.problems.empty()) {
    return {.recommendation = vpa.recommendation};
  }
  const auto pods = context_.cache.pods_below(vpa.key.ns, vpa.target_ref);
  for (const Pod* pod : pods) {
    observe(vpa, *pod, tracked);
  }
  tracked.history.keep_only(pods);
  // A first size from one sample would be wrong a moment later.
  if (tracked.past.expected_soon && vpa.recommendation.empty() && tracked.urgency == Urgency::routine) {
    return {};
  }
  Advice advice = tracked.history.recommend(vpa, now());
  std::set<std::string> containers;
  for (const Recommendation* each : {&vpa.recommendation, &std::as_const(advice).recommendation}) {
    std::ranges::copy(std::views::keys(*each), std::inserter(containers, containers.end()));
  }
  for (const std::string& container : containers) {
    const bool unreadable = tracked.unreadable.contains(container);
    if ((unreadable || !tracked.past.read) && !policy_for(vpa, container).off) {
      make_up_for_missing_history(advice, vpa, container, tracked.past.expected_soon && !unreadable);
    }
  }
  return advice;
}

RecommenderState RecommenderLoop::state_of(const Vpa& vpa, const Tracked& tracked, const Advice& advice) const {
  RecommenderState state{
      .has_recommendation = !advice.recommendation.empty(),
      .has_pods = context_.cache.family().live_pods_below(owner_key(vpa.key.ns, vpa.target_ref)) > 0};
  if (!vpa.problems.empty()) {
    state.unsupported = fmt::format("The spec is invalid: {}", fmt::join(vpa.problems, "; "));
  } else if (const auto problem = context_.feeds.target_problem(vpa)) {
    state.unsupported = "Cannot read targetRef. Reason: " + *problem;
  }
  if (const auto problem = usage_problems_.find(vpa.key.ns); problem != usage_problems_.end() && state.has_pods) {
    state.findings.push_back({.reason = Reason::usage_source_failing, .detail = problem->second});
  }
  if (!tracked.past.problem.empty()) {
    state.findings.push_back({.reason = Reason::history_unavailable, .detail = tracked.past.problem});
  }
  if (!tracked.past.not_found.empty()) {
    state.findings.push_back({.reason = Reason::history_not_found, .detail = tracked.past.not_found});
  }
  add_ignored_policies(vpa, state.findings);
  for (const Note& note : advice.notes) {
    state.findings.push_back({.reason = note.reason, .subject = note.container, .detail = note.detail});
  }
  for (const std::string& problem : std::views::values(tracked.unreadable)) {
    state.findings.push_back({.reason = Reason::checkpoint_unreadable, .detail = problem});
  }
  return state;
}

/// What was observed goes first. A target that came without it would be acted on by the limit rule, and the age, of
/// the targets before it. A new `following` alone is no reason to keep a target waiting.
Task<Written> RecommenderLoop::publish(Key key, Advice advice, Tracked& tracked) {
  const Vpa* vpa = context_.cache.vpas.find(key);
  const std::int64_t generation = vpa->generation;
  Annotations annotations = changed_annotations(*vpa, advice);
  // A target that dates from a container's youth must be replaced before anything may fall to it.
  const bool youth_ends = std::ranges::any_of(vpa->recommendation, [&](const auto& entry) {
    const ContainerObserved* seen = find_in(advice.observed.containers, entry.first);
    return seen != nullptr && !seen->young && is_young(*vpa, entry.first);
  });
  if (annotations.contains(annotation::observed) && !youth_ends) {
    const Written written = co_await write_vpa(context_, write_annotations(*vpa, annotations), tracked.urgency);
    vpa = context_.cache.vpas.find(key);
    if (written != Written::done || !vpa || vpa->generation != generation) {
      co_return std::max(written, Written::stale);
    }
    annotations.clear();
    tracked.youth_told = {};
  }
  if (const Written written = co_await publish_status(*vpa, advice, tracked); written != Written::done) {
    co_return written;
  }
  tracked.urgency = Urgency::routine;

  vpa = context_.cache.vpas.find(key);
  if (!vpa || annotations.empty()) {
    co_return Written::done;
  }
  co_return co_await write_vpa(context_, write_annotations(*vpa, annotations), Urgency::routine);
}

Task<Written> RecommenderLoop::publish_status(const Vpa& vpa, const Advice& advice, Tracked& tracked) {
  const auto conditions = replace_conditions(vpa.conditions, Author::recommender,
                                             recommender_conditions(state_of(vpa, tracked, advice)), now());
  const std::int64_t generation = vpa.generation;
  const bool told_lately = now() - tracked.youth_told < passes_between_countdowns * options_.interval;
  const bool news =
      !(told_lately ? same_but_for_time_left(conditions, vpa.conditions) : conditions == vpa.conditions) ||
      differs_enough(vpa.recommendation, advice.recommendation) ||
      (generation != vpa.observed_generation && generation != tracked.published_generation);
  // Until snug has changed the recommendation, it counts as its last writer's.
  const bool due = !vpa.snug_wrote || now() - tracked.published > passes_between_refreshes * options_.interval;
  if (!news && !(due && advice.recommendation != vpa.recommendation)) {
    co_return Written::done;
  }
  metrics_.publishing(vpa, advice.recommendation, live_pods(context_.cache, vpa).size(), now());
  const Written written =
      co_await write_vpa(context_, write_recommendation(vpa, advice.recommendation, conditions), tracked.urgency);
  if (written == Written::done) {
    tracked.published = tracked.youth_told = now();
    tracked.published_generation = generation;
  }
  co_return written;
}

}  // namespace snug
