#include "cli/report/subjects.h"

#include <algorithm>
#include <set>

#include "cli/output/document.h"
#include "cli/output/text.h"
#include "cluster/cache/kinds.h"
#include "cluster/cache/lookup.h"
#include "cluster/cache/policy_lookup.h"

namespace snug::report {
namespace {

/// The top-most owner of a well-known kind, which snug can read without more rights. A ReplicaSet lasts for only one
/// revision, so its owner goes first whatever its kind.
OwnerRef workload_of(const Cache& cache, const std::string& ns, const OwnerRef& nearest) {
  OwnerRef workload = nearest;
  for (const OwnerRef& ancestor : cache.ancestors(ns, nearest)) {
    if (is_well_known(ancestor.group, ancestor.kind) || workload.kind == "ReplicaSet") {
      workload = ancestor;
    }
  }
  return workload;
}

Vpa stand_in(const Cache& cache, const std::string& ns, const OwnerRef& target) {
  return {.key = {ns, target.name},
          .target_ref = target,
          .mode = UpdateMode::off,
          .sizing_policy = sizing_policy_for(cache, ns, target)};
}

Vpa vpa_or_stand_in(const Cache& cache, const Pod& pod) {
  if (const Vpa* vpa = vpa_for(cache, pod)) {
    return *vpa;
  }
  const bool owned = pod.owner && pod.owner->kind != "Node";
  return stand_in(cache, pod.key.ns,
                  owned ? workload_of(cache, pod.key.ns, *pod.owner) : OwnerRef{"", "Pod", pod.key.name});
}

bool is_snug(const Subject& subject) {
  return std::ranges::count(subject.labels, Labels::value_type("app.kubernetes.io/name", "snug")) > 0;
}

std::string unused_name(const Vpa& vpa, std::set<Key>& taken) {
  std::string name = vpa.target_ref.name;
  while (!taken.insert({vpa.key.ns, name}).second) {
    name += "-" + output::lower_case(vpa.target_ref.kind);
  }
  return name;
}

}  // namespace

std::vector<Subject> subjects_of(const inspect::Snapshot& snapshot, const Selector& selector) {
  const Cache& cache = snapshot.cache;
  std::map<Key, Subject> all;
  const auto subject_for = [&](const Vpa& vpa) -> Subject& {
    return all.try_emplace(owner_key(vpa.key.ns, vpa.target_ref), Subject{vpa}).first->second;
  };
  for (const Pod& pod : std::views::values(cache.pods.all())) {
    // The pods of other namespaces are there only for the room that they take.
    if (is_live(pod) && (snapshot.ns.empty() || pod.key.ns == snapshot.ns)) {
      subject_for(vpa_or_stand_in(cache, pod)).pods.push_back(&pod);
    }
  }
  for (const Vpa& vpa : std::views::values(cache.vpas.all())) {
    subject_for(vpa);
  }
  for (const auto& [key, owner] : cache.owners.all()) {
    if (!owner.owner && !owner.finished && is_well_known(owner.self.group, owner.self.kind)) {
      subject_for(stand_in(cache, key.ns, owner.self));
    }
  }

  std::vector<Subject> subjects;
  for (Subject& subject : std::views::values(all)) {
    subject.labels = labels_of(snapshot, subject.vpa, subject.pods.empty() ? nullptr : subject.pods.front());
    if (matches(selector, subject.labels)) {
      subjects.push_back(std::move(subject));
    }
  }
  return subjects;
}

std::string missing_vpas(const inspect::Snapshot& snapshot, const std::vector<Subject>& subjects) {
  using output::Value;
  const auto existing = snapshot.cache.vpas.keys();
  std::set<Key> taken(existing.begin(), existing.end());
  std::string yaml;
  for (const Subject& subject : subjects) {
    const OwnerRef& target = subject.vpa.target_ref;
    if (subject.has_vpa() || target.kind == "Pod" || is_snug(subject)) {
      continue;
    }
    const auto seen = snapshot.api_versions.find({target.group, target.kind});
    const std::string usual = target.group.empty() ? "v1" : target.group + "/v1";
    const Value reference = Value::object({{"apiVersion", seen != snapshot.api_versions.end() ? seen->second : usual},
                                           {"kind", target.kind},
                                           {"name", target.name}});
    const Value vpa = Value::object(
        {{"apiVersion", "autoscaling.k8s.io/v1"},
         {"kind", "VerticalPodAutoscaler"},
         {"metadata", Value::object({{"name", unused_name(subject.vpa, taken)}, {"namespace", subject.vpa.key.ns}})},
         {"spec",
          Value::object({{"targetRef", reference}, {"updatePolicy", Value::object({{"updateMode", "Off"}})}})}});
    yaml += "---\n" + vpa.as_yaml();
  }
  return yaml;
}

}  // namespace snug::report
