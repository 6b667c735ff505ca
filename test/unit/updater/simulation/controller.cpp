#include "test/unit/updater/simulation/controller.h"

#include <algorithm>
#include <deque>

#include "model/sizes.h"

namespace snug::simulation {
namespace {

constexpr int most_plans_at_once = 30;
constexpr int most_plans = 10'000;

/// As the cache keeps it: a resize under way counts at the larger of its sizes.
void charge_nodes(Cluster& cluster) {
  for (Machine& machine : cluster.machines) {
    Totals& requested = machine.node.requested = machine.neighbours;
    for (const Replica& replica : cluster.replicas) {
      if (replica.machine == &machine) {
        const Totals own = scheduled_requests(*replica.pod);
        requested = {requested.cpu + own.cpu, requested.memory + own.memory};
      }
    }
  }
}

}  // namespace

Controller::Controller(Cluster& cluster, Dice& dice, const UpdaterSettings& settings, Sabotage sabotage)
    : cluster_(cluster), dice_(dice), settings_(settings), sabotage_(sabotage), limit_(settings) {}

void Controller::run_for(Duration time) {
  const Time end = cluster_.now + time;
  // The pass that looks at every workload, whether or not anything has changed.
  plan_at_ = cluster_.now;
  while (cluster_.now < end) {
    cluster_.wake = end;
    step();
    cluster_.now = std::max(cluster_.wake, cluster_.now + 1s);
  }
}

void Controller::crash() {
  cluster_.note("snug is killed");
  // Sooner than a PDB drops a reservation, which nothing can prevent.
  back_at_ = plan_at_ = std::max(back_at_, cluster_.now + dice_.seconds(1, 30));
  limit_ = DisruptionLimit(settings_);
  vpa_.reset();
}

void Controller::step() {
  std::erase_if(late_, [&](const LateCall& each) {
    return cluster_.due(each.arrives) && (cluster_.serve(each.call, each.expects_restart), true);
  });
  cluster_.step();
  if (!cluster_.due(back_at_) || (!watch() && !cluster_.due(plan_at_))) {
    cluster_.due(plan_at_);
    return;
  }
  Outcome outcome = Outcome::wrote;
  for (int count = 0; outcome == Outcome::wrote && vpa_; ++count) {
    if (count == most_plans_at_once || plans == most_plans) {
      throw Violation("the updater writes without end");
    }
    last_plan = decide();
    limit_.charge(vpa_->key, last_plan, cluster_.now);
    outcome = carry_out(last_plan);
    if (outcome != Outcome::idle) {
      cluster_.due(cluster_.now + 1s);
    }
  }
  plan_at_ = outcome == Outcome::idle ? last_plan.look_again.value_or(Time::max()) : cluster_.now + 1s;
  cluster_.due(plan_at_);
}

/// Each kind has a watch of its own, so one can be behind another.
bool Controller::watch() {
  const bool lists = !vpa_;
  bool changed = false;
  const auto follow = [&](auto& cached, const auto& current) {
    if (cached != current && !lists && dice_.percent(trouble)) {
      cluster_.due(cluster_.now + 1s);
    } else if (cached != current) {
      cached = current;
      changed = true;
    }
  };
  std::vector<std::shared_ptr<const Pod>> pods;
  std::ranges::transform(cluster_.replicas, std::back_inserter(pods), &Replica::pod);
  follow(pods_, pods);
  follow(vpa_, cluster_.vpa);
  follow(pdb_, cluster_.pdb);
  return changed;
}

Plan Controller::decide() {
  ++plans;
  charge_nodes(cluster_);
  std::deque<PodMemory> memory;
  Workload workload{.vpa = vpa_.get(),
                    .settings = cluster_.settings_of(*vpa_),
                    .cpu_peaks = {{"app", 1_m}},
                    .surroundings = [&](const Member& member) { return cluster_.surroundings_of(*member.pod); }};
  for (const auto& pod : pods_) {
    Member& member = workload.members.emplace_back(Member{.pod = pod.get(), .owners = cluster_.owners_of(*pod)});
    const Replica* replica = cluster_.find(pod->uid);
    if (replica == nullptr || pod->node.empty()) {
      continue;
    }
    member.node = &replica->machine->node;
    if (has_usage && pod->phase == Phase::running) {
      const Bytes limit = resources_in_force(replica->container()).limits.memory.value_or(Bytes::max());
      const Bytes used = std::min(replica->usage, limit);
      member.memory = &memory.emplace_back(PodMemory{{replica->container().name, {.latest = used, .peak = used}}});
    }
  }

  Budget budget{.allowance = limit_.allowance(cluster_.now)};
  Pdb seen = pdb_ ? *pdb_ : Pdb{};
  seen.disruptions_allowed += sabotage_ == Sabotage::one_too_many ? 1 : 0;
  if (pdb_ && sabotage_ != Sabotage::pdb_unseen) {
    budget.pdbs = {&seen};
  }
  Plan next = plan(workload, budget, settings_, cluster_.now);
  if (sabotage_ == Sabotage::never_reserves) {
    std::erase_if(next.actions, [](const Action& each) { return each.kind == Action::Kind::renew; });
    std::ranges::for_each(next.actions, [](Action& each) { each.pdb_entry.reset(); });
  }
  for (const Action& action : next.actions) {
    check(action, workload);
  }
  return next;
}

void Controller::check(const Action& action, const Workload& workload) const {
  const bool evicts = action.kind == Action::Kind::evict;
  if (evicts && cluster_.setup.mode == UpdateMode::in_place) {
    throw Violation("mode InPlace evicts");
  }
  const Member& member =
      *std::ranges::find_if(workload.members, [&](const Member& each) { return each.pod->uid == action.uid; });
  const Container& container = member.pod->containers.front();
  const auto limit = size_of(action.to, container.name).limits.memory;
  const bool lowers = (evicts || action.kind == Action::Kind::resize) && member.pod->phase == Phase::running &&
                      limit < std::min(resources_in_force(container).limits.memory, container.resources.limits.memory);
  const bool is_dead = evicts && !container.status.running_since;
  if (lowers && (member.memory == nullptr ? !is_dead : *limit <= member.memory->at(container.name).peak)) {
    cluster_.note(action.uid + " would get " + to_string(action.to) + " for " +
                  std::string(text_of(action.reason).name));
    throw Violation("a memory limit goes below usage, or falls with usage unknown");
  }
}

Controller::Outcome Controller::carry_out(const Plan& plan) {
  const bool recorded = !plan.record || store(*plan.record);
  bool all_done = recorded;
  for (const Action& action : plan.actions) {
    if (vpa_ && (recorded || action.urgent)) {
      all_done = execute(action) && all_done;
    }
  }
  if (!all_done) {
    return Outcome::failed;
  }
  return plan.record || !plan.actions.empty() ? Outcome::wrote : Outcome::idle;
}

Controller::Fate Controller::fate() {
  if (between_calls) {
    between_calls();
  }
  if (!dice_.percent(trouble)) {
    return Fate::answered;
  }
  return dice_.one_of(
      {Fate::lost, Fate::lost, Fate::late, Fate::late, Fate::reply_lost, Fate::reply_lost, Fate::crashed});
}

bool Controller::store(const WorkloadRecord& record) {
  const Fate met = fate();
  const bool arrives = met != Fate::lost && met != Fate::late && vpa_ == cluster_.vpa;
  if (arrives) {
    cluster_.edit_vpa().record = record;
  }
  if (met == Fate::crashed) {
    crash();
  } else if (arrives && met == Fate::answered) {
    vpa_ = cluster_.vpa;
  }
  return arrives && met == Fate::answered;
}

bool Controller::execute(const Action& action) {
  if (cluster_.story != nullptr) {
    cluster_.note("snug acts on " + action.uid + ": " + std::string(text_of(action.reason).name));
  }
  Execution execution(action, cluster_.now);
  for (auto call = execution.next(); call && vpa_; call = execution.next()) {
    execution.answer(send(*call, action));
  }
  return vpa_ && (execution.result() == Execution::Result::done || execution.result() == Execution::Result::refused);
}

Reply Controller::send(const Call& call, const Action& action) {
  const Fate met = fate();
  if (met != Fate::answered) {
    cluster_.note("call " + std::to_string(static_cast<int>(call.kind)) +
                  " fails: " + std::to_string(static_cast<int>(met)));
  }
  if (met == Fate::late) {
    late_.push_back({cluster_.now + dice_.seconds(1, 10), call, action.restarts});
  }
  Reply reply = met == Fate::lost || met == Fate::late ? Reply{} : cluster_.serve(call, action.restarts);
  if (met == Fate::crashed) {
    crash();
  }
  if (met != Fate::answered) {
    return {.status = Reply::Status::unavailable, .message = "no answer"};
  }
  if (reply.status == Reply::Status::ok && call.kind == Call::Kind::update_pdb) {
    pdb_ = cluster_.pdb;
  } else if (reply.pod != nullptr && !call.dry_run) {
    *std::ranges::find(pods_, call.uid, &Pod::uid) = cluster_.find(call.uid)->pod;
  }
  return reply;
}

}  // namespace snug::simulation
