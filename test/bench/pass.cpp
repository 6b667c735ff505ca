// The time of one updater pass over one large workload: its view of the cache, and then the plan.

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <string>
#include <vector>

#include "controller/loops/workload_view.h"
#include "updater/plan.h"

namespace snug {
namespace {

using namespace std::chrono_literals;

constexpr Time start = std::chrono::sys_days(std::chrono::year(2026) / 1 / 2);
constexpr Resources pod_size{.requests = {200_m, 256_Mi}, .limits = {1_cores, 1_Gi}};
constexpr int rounds = 9;

struct Case {
  std::string kind;  ///< Each pod of a DaemonSet is pinned to a node of its own.
  int pods = 0;
  bool off_target = false;
};

Pod running_pod(const std::string& name, const OwnerRef& owner, const std::string& node) {
  constexpr Time since = start - 48h;
  Pod pod{.key = {"shop", name},
          .uid = name,
          .resource_version = "1",
          .generation = 1,
          .labels = {{"app", "web"}},
          .owner = owner,
          .created = since,
          .admitted = true,
          .node = node,
          .phase = Phase::running,
          .observed_generation = 1,
          .started = since,
          .ready = true,
          .ready_changed = since};
  pod.containers = {
      {.name = "app",
       .resources = pod_size,
       .status = {.in_force = pod_size, .allocated = pod_size.requests, .ready = true, .running_since = since}}};
  pod.record = {.original = sizes_of(pod), .from_webhook = true, .intended = sizes_of(pod)};
  if (owner.kind == "DaemonSet") {
    pod.placement.affinity = {{{.key = std::string(name_field), .values = {node}}}};
  }
  return pod;
}

Vpa vpa_of(const OwnerRef& target_ref, const Amounts& target) {
  return {.key = {"shop", "web"},
          .uid = "web",
          .created = start - 240h,
          .target_ref = target_ref,
          .mode = UpdateMode::in_place_or_recreate,
          .observed = Observed{.containers = {{"app", {.young = false, .peak = {150_m, 200_Mi}}}}},
          .recommendation = {{"app", {target, target, target, target}}}};
}

void add_quota_and_pdb(int pods, Cache& cache) {
  const Amounts used{200_m * pods, 256_Mi * pods};
  cache.quotas.put({"shop", "shop"}, {.name = "shop", .hard = {{*used.cpu * 4, *used.memory * 4}}, .used = {used}});
  cache.pdbs.put({"shop", "web"}, {.key = {"shop", "web"},
                                   .selector = parse_selector("app=web"),
                                   .status_current = true,
                                   .disruptions_allowed = 1,
                                   .current_healthy = pods,
                                   .desired_healthy = pods - 1});
}

Vpa fill(const Case& each, Cache& cache, RecentUsage& usage) {
  const OwnerRef top{"apps", each.kind, "web"};
  const OwnerRef nearest = each.kind == "Deployment" ? OwnerRef{"apps", "ReplicaSet", "web-1"} : top;
  const PodTemplate pod_template{.containers = {{"app", pod_size}}, .fingerprint = "1"};
  cache.owners.put(owner_key("shop", nearest),
                   {.self = nearest, .owner = top, .replicas = each.pods, .pod_template = pod_template});
  cache.owners.put(owner_key("shop", top), {.self = top, .replicas = each.pods, .pod_template = pod_template});
  Vpa vpa = vpa_of(top, each.off_target ? Amounts{300_m, 384_Mi} : pod_size.requests);
  cache.vpas.put(vpa.key, vpa);
  for (int index = 0; index < each.pods; ++index) {
    const std::string node = fmt::format("node-{}", each.kind == "DaemonSet" ? index : index / 20);
    cache.nodes.put({.name = node}, {.name = node, .kubelet_minor = 37, .allocatable = {32_cores, 128_Gi}});
    const Pod pod = running_pod(fmt::format("web-{}", index), nearest, node);
    cache.pods.put(pod.key, pod);
    usage.add(vpa.key, pod, "app", {.at = start, .used = {150_m, 200_Mi}}, start);
  }
  if (each.off_target) {
    add_quota_and_pdb(each.pods, cache);
  }
  return vpa;
}

Plan pass(const Cache& cache, const Vpa& vpa, const RecentUsage& usage) {
  const WorkloadView view(cache, vpa, Settings{}, usage, start);
  return plan(view.workload, view.budget, UpdaterSettings{}, start);
}

void measure(const Case& each) {
  Cache cache;
  RecentUsage usage(5min);
  Vpa vpa = fill(each, cache, usage);
  // The first plan for any workload stores its record.
  vpa.record = pass(cache, vpa, usage).record.value_or(vpa.record);
  std::vector<double> times;
  Plan last;
  for (int round = 0; round < rounds; ++round) {
    const auto began = std::chrono::steady_clock::now();
    last = pass(cache, vpa, usage);
    times.push_back(std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - began).count());
  }
  std::ranges::sort(times);
  const double median = times[rounds / 2];
  fmt::print("| {} | {} | {} | {:.1f} | {:.1f} | {} | {} |\n", each.kind, each.pods,
             each.off_target ? "off target" : "at rest", median, 1000 * median / each.pods, last.actions.size(),
             last.holds.size());
}

}  // namespace
}  // namespace snug

int main() try {
  fmt::print("| Workload | Pods | State | Median, ms | A pod, µs | Actions | Holds |\n|---|---|---|---|---|---|---|\n");
  for (const char* kind : {"Deployment", "DaemonSet"}) {
    for (const bool off_target : {false, true}) {
      for (const int pods : {500, 5000}) {
        snug::measure({kind, pods, off_target});
      }
    }
  }
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
