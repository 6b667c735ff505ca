#include "cli/inspect/reader.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "cli/output/text.h"
#include "cluster/cache/decode.h"
#include "cluster/cache/feeds.h"
#include "cluster/cache/fields.h"
#include "cluster/cache/kinds.h"
#include "cluster/usage/metrics_api.h"
#include "controller/loops/checkpoint.h"
#include "controller/loops/preflight.h"
#include "controller/run/published_settings.h"
#include "platform/log/log.h"

namespace snug::inspect {
namespace {

constexpr std::string_view vpa_api = "autoscaling.k8s.io/v1";
constexpr std::string_view vpa_plural = "verticalpodautoscalers";
constexpr std::string_view ask_for_role = "Ask an administrator for the role snug-reader of docs/explain.md";

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, text) != choices.end();
}

/// Fills a snapshot with one list of each kind.
class Reader {
 public:
  Reader(const Options& options, Depth depth, Snapshot& snapshot, kube::Client client)
      : options_(options), depth_(depth), snapshot_(snapshot), client_(std::move(client)) {}

  Task<> read_objects() {
    for (Feed& feed : feeds_of({.only = snapshot_.ns}, snapshot_.cache)) {
      const std::string plural = feed.collection.path.substr(feed.collection.path.rfind('/') + 1);
      if (depth_ == Depth::workloads && is_one_of(plural, {"nodes", "resourcequotas", "poddisruptionbudgets"})) {
        continue;
      }
      const kube::Listed listed = co_await kube::list(client_, feed.collection, [&](Json object) {
        feed.handlers.changed(object);
        note_metadata(plural, object);
      });
      if (!feed.may_be_missing || listed.reply.status != 404) {
        judge(plural, listed.reply);
      }
    }
  }

  Task<> await_custom_owners(CustomOwners& owners) {
    co_await owners.catch_up();
    const Cache& cache = snapshot_.cache;
    for (const auto& [key, vpa] : cache.vpas.all()) {
      if (const auto plural = owners.forbidden(vpa.target_ref)) {
        forbidden_.insert(*plural);
      } else if (auto problem = target_problem(cache, owners, vpa); problem && !is_forbidden(vpa.target_ref)) {
        snapshot_.target_problems[key] = std::move(*problem);
      }
    }
  }

  Task<> read_the_rest() {
    co_await read_installs();
    if (options_.reads_usage) {
      co_await read_checkpoints();
      co_await read_usage();
    }
    if (depth_ == Depth::surroundings && !snapshot_.ns.empty() && !snapshot_.cache.nodes.all().empty()) {
      co_await read_other_pods();
    }
    if (!forbidden_.empty()) {
      warn(fmt::format("You may not list {}, so what depends on them may differ from the controller's view. {}.",
                       fmt::join(forbidden_, ", "), ask_for_role));
    }
  }

 private:
  void warn(std::string text) { snapshot_.warnings.push_back(std::move(text)); }

  bool is_forbidden(const OwnerRef& owner) const {
    return std::ranges::any_of(well_known_kinds, [&](const OwnerKind& known) {
      return known.kind == owner.kind && forbidden_.contains(std::string(known.plural));
    });
  }

  void note_metadata(std::string_view plural, Json object) {
    const Key key = decode_key(object);
    const Json metadata = object["metadata"];
    const auto* kind = std::ranges::find(well_known_kinds, plural, &OwnerKind::plural);
    if (kind != well_known_kinds.end()) {
      const OwnerRef self{std::string(kind->group), std::string(kind->kind), key.name};
      snapshot_.owner_labels[owner_key(key.ns, self)] = decode_labels(metadata["labels"]);
      const Json spec = self.kind == "CronJob" ? object["spec"]["jobTemplate"]["spec"] : object["spec"];
      if (options_.keeps_pod_templates) {
        snapshot_.pod_templates[owner_key(key.ns, self)] = decode_pod(spec["template"]);
      }
    } else if (plural == vpa_plural) {
      snapshot_.vpa_labels[key] = decode_labels(metadata["labels"]);
    }
    for (const Json reference : metadata["ownerReferences"].items()) {
      const OwnerRef owner = decode_reference(reference);
      snapshot_.api_versions.try_emplace({owner.group, owner.kind}, reference["apiVersion"].text());
    }
  }

  void judge(const std::string& plural, const kube::Reply& reply) {
    if (reply.ok()) {
      return;
    }
    if (reply.status == 404 && plural.starts_with("verticalpodautoscaler")) {
      snapshot_.serves_vpas &= plural != vpa_plural;
    } else if (is_one_of(plural, {"pods", vpa_plural, "deployments", "replicasets"})) {
      throw std::runtime_error(output::printable(complaint(plural, reply)));
    } else if (reply.status != 403) {
      warn(fmt::format("The answer leaves out {}, which could not be read: {}.", plural, reply.describe()));
    } else if (depth_ == Depth::surroundings || plural != "namespaces") {
      forbidden_.insert(plural);
    }
  }

  std::string complaint(const std::string& plural, const kube::Reply& reply) const {
    if (reply.status == 403) {
      return fmt::format("you may not list {} {} ({}). {}{}.", plural, where(snapshot_), reply.message, ask_for_role,
                         snapshot_.ns.empty() ? ", or name your own namespace with -n" : "");
    }
    return fmt::format("cannot read the cluster at {}: {}. Check --context and {}.",
                       client_.config().server.to_string(), reply.describe(), client_.config().origin);
  }

  Task<kube::Reply> read_leases(std::string ns) {
    const kube::Collection leases{.path = kube::path_of("coordination.k8s.io/v1", ns, "leases"),
                                  .label_selector = std::string(settings_label)};
    const kube::Listed listed = co_await kube::list(client_, leases, [&](Json lease) {
      add_install(snapshot_.installs, lease, options_.run_flags, snapshot_.warnings);
    });
    co_return listed.reply;
  }

  Task<> read_installs() {
    Installs& installs = snapshot_.installs;
    installs.assumed = install_with(options_.run_flags);
    installs.now = now();
    kube::Reply reply = co_await read_leases(options_.snug_namespace);
    if (reply.status == 403 && options_.snug_namespace.empty()) {
      reply = co_await read_leases("snug");
    }
    if (!reply.ok() && depth_ == Depth::surroundings && options_.reads_usage) {
      warn(fmt::format(
          "The controller's settings are unknown, as {}. Name its namespace with --snug-namespace, or give the flags "
          "with --run-flag.",
          reply.status == 403 ? "you may not list its Leases" : reply.describe()));
    }
    if (const auto minor = co_await read_minor_version(client_)) {
      installs.assumed.settings.kubernetes_minor = *minor;
      for (Install& install : installs.published) {
        install.settings.kubernetes_minor = *minor;
      }
    }
  }

  Task<> read_checkpoints() {
    const std::string plural = "verticalpodautoscalercheckpoints";
    const kube::Collection all{.path = kube::path_of(vpa_api, snapshot_.ns, plural)};
    const kube::Listed listed = co_await kube::list(client_, all, [&](Json object) {
      if (StoredCheckpoint stored = decode_checkpoint(object); stored.problem.empty()) {
        snapshot_.checkpoints[{stored.key.ns, stored.vpa}].push_back(std::move(stored.checkpoint));
      }
    });
    judge(plural, listed.reply);
  }

  Task<> read_usage() {
    WantedPods wanted;
    for (const auto& [key, pod] : snapshot_.cache.pods.all()) {
      if (pod.phase == Phase::running) {
        ++wanted.by_namespace[key.ns];
      }
    }
    const UsageSink sink = [&](const Key& pod, const ByName<UsageSample>& samples) { snapshot_.usage[pod] = samples; };
    const auto source = metrics_api_source(client_);
    const UsageProblems problems = co_await source->read(wanted, sink);
    if (!problems.empty()) {
      warn(fmt::format("Present usage is unknown in {}. {}", output::count_of(problems.size(), "namespace"),
                       problems.begin()->second));
    }
  }

  /// They take room on the nodes.
  Task<> read_other_pods() {
    const kube::Collection others{.path = kube::path_of("v1", "", "pods"),
                                  .field_selector = "status.phase!=Succeeded,status.phase!=Failed," +
                                                    Scope{.ignored = {snapshot_.ns}}.field_selector()};
    const kube::Listed listed = co_await kube::list(
        client_, others, [&](Json object) { snapshot_.cache.pods.put(decode_key(object), decode_pod(object)); });
    judge("the pods of other namespaces", listed.reply);
  }

  const Options& options_;
  Depth depth_;
  Snapshot& snapshot_;
  kube::Client client_;
  std::set<std::string> forbidden_;
};

}  // namespace

void read_cluster(const Options& options, Depth depth, Snapshot& snapshot) {
  log::set_level(log::Level::error);
  EventLoop loop;
  const kube::Client client(kube::load_config(options.connection), {.read_only = true});
  snapshot.ns = namespace_of(options, client.config());
  Reader reader(options, depth, snapshot, client);
  CustomOwners custom_owners(loop.executor(), client, {.only = snapshot.ns}, snapshot.cache);
  loop.run(reader.read_objects());
  loop.run(reader.await_custom_owners(custom_owners));
  loop.run(reader.read_the_rest());
  snapshot.now = now();
}

}  // namespace snug::inspect
