#include "controller/run/run_options.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "cluster/cache/fields.h"
#include "controller/run/recommender_flags.h"
#include "model/quantity.h"
#include "platform/log/log.h"

namespace snug {
namespace {

constexpr std::string_view no_effect = "Upstream's flags that have no effect";

Totals read_node_size(std::string_view text) {
  const auto slash = text.find('/');
  const auto cpu = Quantity::parse(text.substr(0, slash));
  const auto memory = slash == std::string_view::npos ? std::nullopt : Quantity::parse(text.substr(slash + 1));
  if (!cpu || !memory || cpu->as<Millicores>() <= 0_m || memory->as<Bytes>() < 16_Mi) {
    throw std::invalid_argument(fmt::format("\"{}\" is not a node size such as 16/64Gi", text));
  }
  return {.cpu = cpu->as<Millicores>(Rounding::down), .memory = memory->as<Bytes>(Rounding::down)};
}

Key read_lease_name(std::string_view text) {
  const auto slash = text.find('/');
  const std::string_view name = text.substr(slash + 1);
  if (slash == 0 || name.empty() || name.find('/') != std::string_view::npos) {
    throw std::invalid_argument(
        fmt::format("\"{}\" is not a Lease such as vpa-status or kube-system/vpa-status", text));
  }
  return {.ns = std::string(slash == std::string_view::npos ? "" : text.substr(0, slash)), .name = std::string(name)};
}

void declare_general(Flags& flags, RunOptions& options) {
  flags.group("General");
  flags.add("--roles", options.roles, "The roles that this process plays");
  flags.add("--dry-run", options.dry_run, "Decide, log and count, but write nothing to the cluster");
  flags.add("--address", options.address,
            "Where to serve metrics and health; :8942, or :8943 for an updater alone and :8944 for admission alone");
  flags.add("--vpa-object-namespace", options.scope.only, "Handle only this namespace");
  flags.add("--ignored-vpa-object-namespaces", options.scope.ignored, "Handle all namespaces but these");
  flags.add(
      {.names = "--larger-nodes",
       .help = "What a pod may take of each kind of node that a cluster autoscaler can add, as in 16/64Gi,32/128Gi",
       .type = "CPU/MEMORY",
       .set = [&options](const std::string& text) {
         std::ranges::transform(split_list(text), std::back_inserter(options.larger_nodes), read_node_size);
       }});
  flags.add("--usage-stale-after", options.usage_stale_after,
            "Usage older than this is unknown; five sampling intervals unless given");
  flags.add("--yield-to-upstream", options.leading.recommender.yields_to_upstream,
            "Hold back wherever upstream's autoscaler seems to be still at work");
  flags.add({.names = "--upstream-leases",
             .help = "The Leases that upstream's admission controllers renew, if its flags rename or move them",
             .type = "[NAMESPACE/]NAME,...",
             .set = [&options](const std::string& text) {
               std::ranges::transform(split_list(text), std::back_inserter(options.upstream_leases), read_lease_name);
             }});
  flags.add("--in-place", options.settings().in_place, "Resize running pods; with false there are no resizes anywhere");
  flags.add("--max-allowed-cpu-boost", options.settings().most_boost,
            "The highest CPU request that a start-up boost gives; 0 is no cap");
  flags.add("-v,--v", options.verbosity, "Log debug lines from 5 up");
}

void declare_recommender(Flags& flags, RecommenderOptions& options) {
  flags.group("Recommender");
  flags.add("--recommender-name", options.name,
            "Handle the VPAs that name this; `default` also takes those that name none");
  flags.add("--recommender-interval", options.interval, "How often usage is sampled and recommendations are renewed");
  flags.add("--update-worker-count", options.workers, "How many VPAs are written at once", 1, 1000);
  flags.add("--checkpoints-gc-interval", options.checkpoints_gc_interval, "How often unused checkpoints are deleted");
  flags.add("--checkpoints-retention", options.checkpoints_retention,
            "How long a checkpoint is kept for a VPA that was deleted, or is yet to be restored", Duration{});
  declare_recommender_flags(flags, options.settings);
}

void declare_storage(Flags& flags, RunOptions& options) {
  flags.group("History");
  flags.add("--storage", options.storage, "Where history comes from: checkpoint, prometheus or both");
  declare_prometheus_flags(flags, options.leading.recommender.prometheus);
  declare_history_flags(flags, options.leading.recommender.history);
}

void declare_updater(Flags& flags, UpdaterSettings& settings) {
  flags.group("Updater");
  flags.add("--updater-interval", settings.interval,
            "How often usage is sampled and every workload is looked at again");
  flags.add("--min-replicas", settings.min_replicas, "Disrupt no workload with fewer live pods", 1);
  flags.add("--eviction-tolerance", settings.eviction_tolerance, "The share of a workload's pods that may be down", 0,
            1);
  flags.add("--pod-update-threshold", settings.pod_update_threshold,
            "The least relative difference that disrupts a pod inside the bounds");
  flags.add("--in-recommendation-bounds-eviction-lifetime-threshold", settings.in_bounds_lifetime,
            "The least age at which a pod inside the bounds is disrupted", Duration{});
  flags.add("--evict-after-oom-threshold", settings.evict_after_oom,
            "An OOM kill this soon after the start justifies a disruption", Duration{});
  flags.add("--eviction-rate-limit", settings.rate_limit,
            "Evictions a second, and resizes a second; off unless positive", -1e18);
  flags.add("--eviction-rate-burst", settings.rate_burst, "The burst that the rate limit allows", 1);
  flags.add("--max-disruptions-per-minute", settings.disruptions_per_minute, "Over all workloads");
  flags.add("--max-disruptions-at-once", settings.disruptions_at_once, "Over all workloads");
  flags.add("--canary-wait", settings.canary_wait, "How long the other pods wait after a workload's first resize",
            Duration{});
  flags.add("--decrease-cooldown", settings.decrease_cooldown, "From a pod's last resize to its next decrease",
            Duration{});
  flags.add("--decrease-soak", settings.decrease_soak, "Between two batches of lowered memory limits", Duration{});
  flags.add("--deferred-resize-timeout", settings.deferred_timeout, "How long a resize may wait for room on its node");
  flags.add("--resize-acknowledge-timeout", settings.acknowledge_timeout,
            "How long a kubelet may take to acknowledge a restarting resize");
}

void declare_without_effect(Flags& flags) {
  const auto accept = [&](std::initializer_list<const char*> names, Flag::Form form, const char* why) {
    for (const char* name : names) {
      flags.add({.names = name,
                 .help = why,
                 .type = form == Flag::Form::toggle ? "BOOL" : "TEXT",
                 .form = form,
                 .set = [](const std::string&) {}});
    }
  };
  using enum Flag::Form;
  flags.group(std::string(no_effect));
  accept({"--feature-gates"}, value, "Every feature is on");
  accept({"--profiling"}, toggle, "There is no pprof endpoint");
  accept({"--memory-saver"}, toggle, "History is only ever kept for pods under a VPA");
  accept({"--checkpoints-timeout", "--min-checkpoints"}, value, "Every checkpoint is written when it is due");
  accept({"--in-place-skip-disruption-budget"}, toggle,
         "A resize without a restart never needs budget, and one with a restart always does");
  const char* logs = "Logs are JSON lines on standard error";
  accept({"--stderrthreshold", "--vmodule", "--alsologtostderrthreshold", "--log-backtrace-at", "--log-dir",
          "--log-file", "--log-file-max-size"},
         value, logs);
  accept({"--logtostderr", "--alsologtostderr", "--legacy-stderr-threshold-behavior", "--add-dir-header",
          "--one-output", "--skip-headers", "--skip-log-headers"},
         toggle, logs);
}

void read_roles(RunOptions& options) {
  auto unknown = options.roles;
  options.leading.recommend = std::erase(unknown, "recommender") > 0;
  options.leading.update = std::erase(unknown, "updater") > 0;
  options.admit = std::erase(unknown, "admission") > 0;
  if (!unknown.empty() || options.roles.empty()) {
    throw std::invalid_argument(fmt::format("--roles: \"{}\" is not one of recommender, updater, admission",
                                            unknown.empty() ? "" : unknown.front()));
  }
}

}  // namespace

void declare_run_flags(Flags& flags, RunOptions& options) {
  declare_general(flags, options);
  flags.group("Connection");
  kube::declare_connection_flags(flags, options.connection);
  flags.group("Leader election");
  kube::declare_leader_flags(flags, options.election);
  declare_recommender(flags, options.leading.recommender);
  declare_updater(flags, options.leading.updater);
  declare_usage_flags(flags, options.usage);
  declare_storage(flags, options);
  declare_admission_flags(flags, options.admission);
  declare_without_effect(flags);
}

void complete(RunOptions& options, const Flags& flags) {
  read_roles(options);
  if (!options.scope.only.empty() && !options.scope.ignored.empty()) {
    throw std::invalid_argument(
        "--vpa-object-namespace and --ignored-vpa-object-namespaces exclude each other; give one");
  }
  LeadingOptions& leading = options.leading;
  leading.recommender.use_checkpoints = options.storage != "prometheus";
  leading.recommender.use_prometheus = options.storage == "prometheus" || options.storage == "both";
  // Upstream takes any other value for checkpoints.
  if (!leading.recommender.use_prometheus && options.storage != "checkpoint") {
    log::warning("--storage is not checkpoint, prometheus or both; using checkpoints", {{"storage", options.storage}});
  }
  // A dry run is there to be compared with upstream.
  leading.recommender.yields_to_upstream &= !options.dry_run;
  if (options.address.empty()) {
    options.address = leading.recommend ? ":8942" : leading.update ? ":8943" : ":8944";
  }
  // Roles that run apart must not compete for one lease.
  if (!flags.given("--leader-elect-resource-name") && leading.recommend != leading.update) {
    options.election.name += leading.recommend ? "-recommender" : "-updater";
  }
  if (leading.recommend || leading.update) {
    leading.recommender.settings.stale_after =
        options.usage_stale_after > Duration{} ? options.usage_stale_after : 5 * leading.sampling_interval();
  } else {
    options.election.enabled = false;
  }
}

void start_logging(const RunOptions& options, const Flags& flags) {
  log::set_level(options.verbosity >= 5 ? log::Level::debug : log::Level::info);
  for (const Flag& flag : flags.all()) {
    if (flag.given && flag.group == no_effect) {
      log::warning("this flag has no effect", {{"flag", flag.names}, {"why", flag.help}});
    }
  }
}

}  // namespace snug
