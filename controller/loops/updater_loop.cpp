#include "controller/loops/updater_loop.h"

#include "cluster/cache/decode.h"
#include "cluster/cache/lookup.h"
#include "cluster/cache/records.h"
#include "controller/loops/cache_check.h"
#include "controller/loops/requests.h"
#include "controller/loops/workload_view.h"

namespace snug {
namespace {

constexpr std::size_t workers = 8;

/// A large workload is planned again this often, so that a pause or a new target takes effect.
constexpr Duration plan_lasts = std::chrono::seconds(2);

/// A condition whose figures alone have moved is rewritten after this many passes.
constexpr int passes_between_rewrites = 10;

/// A kubelet takes a resize within seconds. To tell of each wait would cost two writes and an Event.
Time worth_telling_from(const Hold& hold, const Cache& cache, const std::string& ns) {
  constexpr Duration usual_resize = std::chrono::seconds(5);
  const Pod* pod = hold.reason == Reason::resize_under_way ? cache.pods.find({ns, hold.pod}) : nullptr;
  return pod != nullptr && pod->record.resize ? pod->record.resize->changed + usual_resize : Time{};
}

Written written_by(Execution::Result result) {
  if (result == Execution::Result::failed) {
    return Written::failed;
  }
  return result == Execution::Result::stale ? Written::stale : Written::done;
}

}  // namespace

UpdaterLoop::UpdaterLoop(const Context& context, const UpdaterSettings& settings, const RecentUsage& usage,
                         UpdaterPeers peers)
    : context_(context),
      settings_(settings),
      usage_(usage),
      peers_(std::move(peers)),
      limit_(settings),
      report_(context),
      queue_(context.executor, workers, [this](Key key) { return reconcile(std::move(key)); }) {
  context.cache.subscribe([this](const Key& key, Urgency urgency) { queue_.add(key, urgency); });
  context.cache.on_pod_without_vpa = [this](const Pod& pod) { look_at_leftovers(pod); };
}

void UpdaterLoop::look_at_all() {
  for (const Key& key : context_.cache.vpas.keys()) {
    queue_.add(key);
  }
  for (const Key& key : std::views::keys(stand_ins_)) {
    queue_.add(key);
  }
}

void UpdaterLoop::look_for_leftovers(const std::string& ns) {
  for (const Key& pod : context_.cache.family().sized_pods_without_vpa(ns)) {
    const Desk::Errand errand(context_.cache.desk);
    look_at_leftovers(*context_.cache.pods.find(pod));
  }
}

/// The cache has the pods of ignored namespaces, but not their VPAs.
void UpdaterLoop::look_at_leftovers(const Pod& pod) {
  if (has_leftovers(pod) && is_live(pod) && context_.scope.contains(pod.key.ns) && context_.active() &&
      !vpa_for(context_.cache, pod) && !upstream_acts_in(context_.cache, pod.key.ns)) {
    const Vpa stand_in = stand_in_for(context_.cache, pod);
    stand_ins_.try_emplace(stand_in.key, stand_in);
    queue_.add(stand_in.key);
  }
}

const Vpa* UpdaterLoop::find(const Key& key) const {
  const auto stand_in = stand_ins_.find(key);
  return stand_in != stand_ins_.end() ? &stand_in->second : context_.cache.vpas.find(key);
}

Task<> UpdaterLoop::pass() {
  StepTimer timer(report_.steps);
  report_.begin_pass();
  Pace pace;
  for (const std::string& ns : context_.cache.family().namespaces()) {
    look_for_leftovers(ns);
    co_await pace.step();
  }
  look_at_all();
  timer.finished("ListVPAs");
  co_await queue_.settle(settings_.interval);
  timer.finished("EvictPods");
  timer.end();
}

Task<Next> UpdaterLoop::reconcile(Key key) {
  const Vpa* vpa = context_.active() ? find(key) : nullptr;
  Decision decision = vpa ? decide(*vpa) : Decision{};
  if (!vpa || (stand_ins_.contains(key) && !decision.has_leftovers && decision.plan.actions.empty())) {
    forget(key);
    co_return Next{};
  }
  const Plan& plan = decision.plan;
  if (context_.dry_run()) {
    report_.would_carry_out(key, plan);
    co_return Next{};
  }
  if (std::ranges::any_of(plan.actions, &Action::disrupts)) {
    // An emergency does not wait for the answer, so the disruptions are left to the next plan.
    const bool hurried = std::ranges::any_of(plan.actions, [](const Action& a) { return a.urgent && !a.disrupts; });
    const bool current = !hurried && co_await pods_are_current(context_, key.ns, vpa->target_ref);
    vpa = find(key);
    decision = vpa ? decide(*vpa, current) : Decision{};
  }
  limit_.charge(key, plan, now());
  Written written = co_await carry_out(key, plan);
  if (const auto failure = failures_.extract(key)) {
    decision.findings.push_back(failure.mapped());
  }
  // After a write the findings are out of date, and that write has put the key on the queue again.
  const bool wrote = written == Written::done && (plan.record || !plan.actions.empty());
  if (wrote) {
    co_return Next{.at = now()};
  }
  written = std::max(written, co_await publish(key, std::move(decision.findings)));
  co_return written == Written::done ? Next{.at = plan.look_again} : next_after(written);
}

void UpdaterLoop::forget(const Key& key) {
  limit_.forget(key);
  report_.forget(key);
  published_.erase(key);
  if (stand_ins_.erase(key) == 0 && context_.active()) {
    look_for_leftovers(key.ns);
  }
}

UpdaterLoop::Decision UpdaterLoop::decide(const Vpa& cached, bool pods_current) {
  std::optional<Vpa> advised;
  if (const Advice* advice = peers_.unpublished_advice(cached.key)) {
    advised = cached;
    advised->recommendation = advice->recommendation;
    advised->following = advice->following;
    advised->observed = advice->observed;
  }
  const Time at = now();
  WorkloadView view(context_.cache, advised ? *advised : cached, context_.settings, usage_, at);
  view.budget.allowance = limit_.allowance(at);
  view.budget.admission_works = peers_.admission_works();
  view.budget.cache_fresh = pods_current && context_.feeds.fresh();

  Decision decision;
  if (upstream_acts_in(context_.cache, cached.key.ns)) {
    decision.findings.push_back({.reason = Reason::upstream_active});
  } else {
    decision.plan = plan(view.workload, view.budget, settings_, at);
    if (cached.lacks.record && cached.record != WorkloadRecord{} && !decision.plan.record) {
      decision.plan.record = cached.record;
    }
  }
  // Otherwise snug's recommender says so.
  if (has_foreign_targets(cached)) {
    add_ignored_policies(cached, decision.findings);
  }
  for (const Hold& hold : decision.plan.holds) {
    if (const Time from = worth_telling_from(hold, context_.cache, cached.key.ns); at < from) {
      decision.plan.look_again = std::min(decision.plan.look_again.value_or(from), from);
    } else {
      decision.findings.push_back({.reason = hold.reason, .subject = hold.pod, .detail = hold.detail});
    }
  }
  if (view.workload.vpa_deleted) {
    decision.plan.record.reset();
    decision.has_leftovers = std::ranges::any_of(
        view.workload.members, [](const Member& each) { return is_live(*each.pod) && has_leftovers(*each.pod); });
  } else if (view.rival) {
    decision.findings.push_back({.reason = Reason::overlapping_vpa, .detail = view.rival->key.name});
  }
  report_.planned(view.workload, decision.plan, decision.findings);
  return decision;
}

Task<Written> UpdaterLoop::carry_out(Key key, const Plan& plan) {
  Written recorded = Written::done;
  if (plan.record) {
    const bool urgent = std::ranges::any_of(plan.actions, &Action::urgent);
    recorded = co_await write_vpa(
        context_, write_annotations(*context_.cache.vpas.find(key), {{state_annotation, encode(*plan.record)}}),
        urgent ? Urgency::urgent : Urgency::routine);
  }
  Written worst = recorded;
  std::optional<Instant> started;
  const Action* last_resize = nullptr;
  for (const Action& action : plan.actions) {
    // A disruption is on record by now, so it goes ahead; other routine work makes way for a kill, or a newer plan.
    const bool makes_way = queue_.urgently_wanted(key) || (started && steady_now() > *started + plan_lasts);
    const bool goes = action.urgent || (recorded == Written::done && (action.disrupts || !makes_way));
    started = started.value_or(steady_now());
    if (!goes) {
      continue;
    }
    Action next = action;
    next.rehearsed = last_resize != nullptr && last_resize->from == action.from && last_resize->to == action.to;
    const Executed executed = co_await execute(key, std::move(next));
    worst = std::max(worst, executed.written);
    if (action.kind == Action::Kind::resize) {
      last_resize = executed.done ? &action : nullptr;
    }
  }
  co_return worst;
}

Task<UpdaterLoop::Executed> UpdaterLoop::execute(Key key, Action action) {
  const Pod* cached = context_.cache.pods.find(action.pod);
  const Pod planned_for = cached ? *cached : Pod{};
  Execution execution(std::move(action), now());
  while (auto call = execution.next()) {
    co_await send(execution, std::move(*call), planned_for);
  }
  report_.executed(key, execution);
  // A failure that is on the pod's record holds back only that pod, and the next plan reports it.
  const Pod* after = context_.cache.pods.find(execution.action().pod);
  const bool on_record = after && after->record.failures && after->record.failures != planned_for.record.failures;
  if (const auto& problem = execution.problem();
      problem && !on_record && execution.result() == Execution::Result::failed) {
    failures_[key] = {.reason = problem->reason, .subject = problem->pod, .detail = problem->detail};
  }
  co_return Executed{.written = on_record ? Written::done : written_by(execution.result()),
                     .done = execution.result() == Execution::Result::done};
}

Task<> UpdaterLoop::send(Execution& execution, Call call, const Pod& planned_for) {
  kube::Request request = request_for(call, planned_for);
  request.urgent = execution.action().urgent;
  // Unlike the other writes an eviction is valid for any version, so one that is throttled is decided anew.
  request.once = call.kind == Call::Kind::evict;
  // It may wait for its turn, and the cache go stale meanwhile.
  const bool disrupts = execution.action().disrupts && (request.once || call.kind == Call::Kind::resize);
  const kube::Client client = context_.client.guarded_by(
      [this, disrupts] { return context_.active() && (!disrupts || context_.feeds.fresh()); });
  const kube::Reply reply = co_await client.send(std::move(request));

  std::optional<Pod> pod;
  if (reply.ok() && call.kind == Call::Kind::update_pdb) {
    put_reply(context_.cache.pdbs, decode_pdb(reply.json().root()));
  } else if (reply.ok() && call.kind != Call::Kind::evict) {
    pod = decode_pod(reply.json().root());
  }
  execution.answer({.status = status_of(reply), .message = reply.message, .pod = pod ? &*pod : nullptr});
  if (pod && !call.dry_run) {
    put_reply(context_.cache.pods, std::move(*pod));
  }
}

Task<Written> UpdaterLoop::publish(Key key, std::vector<Finding> findings) {
  const Vpa* vpa = context_.cache.vpas.find(key);
  if (!vpa) {
    co_return Written::done;
  }
  const auto conditions =
      replace_conditions(vpa->conditions, Author::updater, conditions_for(Author::updater, findings), now());
  const bool overdue = now() - published_[key] > passes_between_rewrites * settings_.interval &&
                       !std::ranges::is_permutation(conditions, vpa->conditions);
  if (same_states(conditions, vpa->conditions) && !overdue) {
    co_return Written::done;
  }
  published_[key] = now();
  co_return co_await write_vpa(context_, write_conditions(*vpa, conditions), Urgency::routine);
}

}  // namespace snug
