#include "test/unit/updater/scene.h"

#include <algorithm>

#include "model/sizes.h"

namespace snug::test {
namespace {

bool changes_size(const Action& action) {
  return action.kind == Action::Kind::resize || action.kind == Action::Kind::evict;
}

}  // namespace

Scene workload(int replicas, const Container& container) {
  Scene scene{.vpa = vpa(),
              .owner = {.self = {"apps", "ReplicaSet", "web-1"},
                        .replicas = replicas,
                        .pod_template = PodTemplate{{{container.name, container.resources}}, "first"}},
              .node = {.name = "node-1", .kubelet_minor = 34, .allocatable = {16_cores, 64_Gi}}};
  scene.vpa.record.template_fingerprint = "first/";
  for (int index = 0; index < replicas; ++index) {
    scene.pods.push_back(pod(container).named("web-" + std::to_string(index)).running(noon - 1h));
  }
  return scene.using_memory(50_Mi);
}

Scene Scene::with_history() const {
  return with_vpa([](const VpaBuilder& v) { return v.with_a_day_of("app", 50_Mi); });
}

Scene Scene::young() const {
  return with_vpa([](const VpaBuilder& v) { return v.young("app", 50_Mi); });
}

Scene Scene::resized_to(const Container& size) const {
  Scene next = *this;
  for (Pod& pod : next.pods) {
    pod.record = {.original = sizes_of(pod), .from_webhook = true, .intended = {{size.name, size.resources}}};
    pod = with_sizes(pod, pod.record.intended);
  }
  return next.applied();
}

Scene Scene::with_other_node(const Totals& room) const {
  return with([&](Scene& s) { s.other_nodes.push_back({.name = "other", .allocatable = room}); });
}

Scene Scene::in_mode(UpdateMode mode) const {
  return with([&](Scene& s) { s.vpa.mode = mode; });
}

Scene Scene::with_policy(const ContainerPolicy& policy) const {
  return with([&](Scene& s) { s.vpa.policies.push_back(policy); });
}

Scene Scene::using_memory(Bytes used, bool rising) const {
  return with([&](Scene& s) { s.memory["app"] = {used, used, rising}; });
}

Scene Scene::tried() const {
  return with([](Scene& s) { s.vpa.record.verdicts["app"] = {Verdict::free, Verdict::free}; });
}

Scene Scene::after(const Plan& plan) const {
  Scene next = *this;
  next.vpa.record = plan.record.value_or(vpa.record);
  for (const Action& action : plan.actions) {
    Pod& pod = *std::ranges::find(next.pods, action.uid, &Pod::uid);
    if (action.kind == Action::Kind::evict) {
      pod.deleting = true;
    } else if (action.kind != Action::Kind::renew) {
      pod.record = action.record;
      pod.generation += action.to == action.from ? 0 : 1;
      pod = with_sizes(pod, action.to);
    }
  }
  return next;
}

Scene Scene::applied() const {
  Scene next = *this;
  for (Pod& pod : next.pods) {
    pod.observed_generation = pod.generation;
    pod.resize_pending = pod.resize_in_progress = std::nullopt;
    for (Container& container : pod.containers) {
      container.status.in_force = container.resources;
      container.status.allocated = container.resources.requests;
    }
  }
  return next;
}

Scene Scene::answered(ResizeCondition::Reason answer) const {
  return with_first_pod([&](Pod& pod) {
    const bool accepted = answer == ResizeCondition::Reason::none || answer == ResizeCondition::Reason::error;
    (accepted ? pod.resize_in_progress : pod.resize_pending) = {answer, pod.generation};
    pod.observed_generation = pod.generation;
  });
}

Scene Scene::restarted(Time at) const {
  return with_first_pod([&](Pod& pod) {
    ContainerStatus& status = pod.containers.front().status;
    status.last_termination = std::exchange(status.terminated, std::nullopt).value_or(Termination{.finished = at});
    status.running_since = at;
    ++status.restart_count;
    pod.ready = status.ready = true;
  });
}

Scene Scene::killed(Time at) const {
  return with_first_pod([&](Pod& pod) {
    ContainerStatus& status = pod.containers.front().status;
    status.terminated = {.oom_killed = true, .started = status.running_since.value_or(at), .finished = at};
    status.running_since.reset();
    pod.ready = status.ready = false;
    pod.ready_changed = at;
  });
}

Scene Scene::replaced(Time at) const {
  return with([&](Scene& s) {
    Pod& pod = *std::ranges::find_if(s.pods, &Pod::deleting);
    const Sizes& sizes = s.vpa.record.disruptions.front().expected;
    pod.record = {.original = sizes_of(pod), .from_webhook = true, .intended = sizes};
    pod = with_sizes(pod, sizes);
    pod.uid = pod.key.name += "-next";
    pod.created = pod.ready_changed = at;
    pod.deleting = pod.ready = false;
    pod.phase = Phase::pending;
    pod.containers.front().status = {};
  });
}

Pdb pdb_allowing(int disruptions) {
  return {.key = {"shop", "web"}, .selector = Selector{}, .status_current = true, .disruptions_allowed = disruptions};
}

Plan plan(const Scene& scene, Time now, const Budget& budget) {
  Surroundings surroundings = scene.surroundings;
  Workload view{.vpa = &scene.vpa,
                .settings = settings_for(scene.vpa, scene.flags),
                .hpas = scene.hpas,
                .cpu_peaks = {{"app", scene.cpu_peak}},
                .failed_create = scene.failed_create,
                .windows_open_at = scene.windows_open_at,
                .paused = scene.vpa.paused_until > now,
                .vpa_deleted = scene.vpa_deleted,
                .surroundings = [&](const Member& member) {
                  surroundings.node = member.node;
                  return surroundings;
                }};
  std::vector<const Node*> nodes{&scene.node};
  for (const Node& other : scene.other_nodes) {
    nodes.push_back(&other);
  }
  const NodeRoom room = room_for({}, nodes);
  surroundings.nodes.rooms = room.rooms;
  surroundings.nodes.lowest_priority = room.lowest_priority;
  std::vector<Peers::Member> peers;
  for (const Pod& pod : scene.pods) {
    view.members.push_back({&pod, pod.node.empty() ? nullptr : &scene.node, &scene.memory, {&scene.owner}});
    peers.push_back({&pod, &*scene.owner.pod_template});
  }
  surroundings.replicas = scene.owner.replicas.value_or(1);
  surroundings.peers = std::make_shared<Peers>(peers, view.limit_ranges, surroundings.quotas);
  return plan(view, budget, scene.settings, now);
}

Plan plan(const Scene& scene, const Pdb& pdb, Time now) { return plan(scene, now, {.pdbs = {&pdb}}); }

Scene planned(const Scene& scene, Time now) { return scene.after(plan(scene, now)); }

Resources new_size(const Plan& plan) {
  REQUIRE(std::ranges::count_if(plan.actions, changes_size) == 1);
  return size_of(std::ranges::find_if(plan.actions, changes_size)->to, "app");
}

bool operator==(const Plan& plan, const Expected& expected) {
  Expected found;
  for (const Action& action : plan.actions) {
    if (changes_size(action) && action.reason != expected.reason) {
      return false;
    }
    found.evictions += action.kind == Action::Kind::evict ? 1 : 0;
    (action.disrupts ? found.restarts : found.resizes) += action.kind == Action::Kind::resize ? 1 : 0;
  }
  const bool explained = std::ranges::any_of(plan.actions, changes_size) || !expected.reason ||
                         std::ranges::count(plan.holds, *expected.reason, &Hold::reason) > 0;
  return explained && found.resizes == expected.resizes && found.restarts == expected.restarts &&
         found.evictions == expected.evictions;
}

std::ostream& operator<<(std::ostream& out, const Expected& expected) {
  return out << expected.resizes << " resizes, " << expected.restarts << " restarts and " << expected.evictions
             << " evictions " << (expected.reason ? text_of(*expected.reason).name : "");
}

}  // namespace snug::test

std::string Catch::StringMaker<snug::Plan>::convert(const snug::Plan& plan) {
  std::string text;
  for (const snug::Action& action : plan.actions) {
    text += action.kind == snug::Action::Kind::evict ? "evict " : "";
    text += action.pod.name + " to " + to_string(action.to) + " for " + std::string(text_of(action.reason).name) + "\n";
  }
  for (const snug::Hold& hold : plan.holds) {
    text += hold.pod + " held by " + std::string(text_of(hold.reason).name) + "\n";
  }
  return text.empty() ? "nothing" : text;
}
