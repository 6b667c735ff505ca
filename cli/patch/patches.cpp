#include "cli/patch/patches.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "cli/output/text.h"
#include "cluster/cache/kinds.h"
#include "cluster/cache/lookup.h"
#include "cluster/cache/workload_lookup.h"
#include "model/fit/quota.h"
#include "model/sizes.h"

namespace snug::patch {
namespace {

using inspect::Snapshot;
using report::Subject;

/// A workload with no target yet gets the one that its past in Prometheus gives.
Vpa with_target(const Snapshot& snapshot, Vpa vpa) {
  if (vpa.recommendation.empty() && snapshot.past.contains(owner_key(vpa.key.ns, vpa.target_ref))) {
    Advice advice =
        history_of(snapshot, vpa, snapshot.installs.recommender_of(vpa).settings).recommend(vpa, snapshot.now);
    vpa.recommendation = std::move(advice.recommendation);
    vpa.observed = std::move(advice.observed);
  }
  return vpa;
}

/// The pod template as it is written. Of a custom kind the cache has only the sizes, so a pod has to show the rest.
std::optional<Pod> written_pod(const Snapshot& snapshot, const Subject& subject, const Owner* owner) {
  const Vpa& vpa = subject.vpa;
  if (const auto found = snapshot.pod_templates.find(owner_key(vpa.key.ns, vpa.target_ref));
      found != snapshot.pod_templates.end()) {
    return found->second;
  }
  if (subject.pods.empty()) {
    return std::nullopt;
  }
  Pod pod = **std::ranges::max_element(subject.pods, {}, &Pod::created);
  const PodTemplate* written =
      owner != nullptr && owner->pod_template ? &*owner->pod_template : pod_template_for(snapshot.cache, vpa, pod);
  const Sizes sizes = written != nullptr ? written->containers : overlaid(sizes_of(pod), pod.record.original);
  std::erase_if(pod.containers, [&](const Container& each) { return !sizes.contains(each.name); });
  pod.node.clear();
  return pod.containers.size() == sizes.size() ? std::optional(with_sizes(std::move(pod), sizes)) : std::nullopt;
}

/// A JSON patch cannot add to a map that is missing, nor make one without emptying it of what snug does not read.
bool has_maps_for(const Patch& patch) {
  return std::ranges::all_of(patch.containers, [&](const Container& container) {
    const Edit* edit = find_in(patch.change.edits, container.name);
    return edit == nullptr || ((edit->values.requests == Amounts{} || container.resources.requests != Amounts{}) &&
                               (edit->values.limits == Amounts{} || container.resources.limits != Amounts{}));
  });
}

/// Empty if the workload can be patched.
std::string why_no_patch(const Patch& patch, const Owner* owner) {
  const OwnerRef& workload = patch.workload;
  if (owner != nullptr && owner->owner) {
    return fmt::format("{} {} owns it, and would undo a patch", owner->owner->kind, owner->owner->name);
  }
  if (owner == nullptr || !owner->pod_template) {
    return "snug sees no pod template at its spec.template";
  }
  if (workload.group == "batch" && workload.kind == "Job") {
    return "a Job's pod template cannot change";
  }
  return is_well_known(workload.group, workload.kind) || has_maps_for(patch)
             ? ""
             : "its kind takes no strategic merge patch, and it has no requests or limits for a JSON patch to add to";
}

void note_injected(const Subject& subject, const Vpa& vpa, const Pod& written, std::vector<std::string>& notes) {
  std::set<std::string> injected;
  for (const Pod* pod : subject.pods) {
    for (const Container& container : pod->containers) {
      if (container.kind != ContainerKind::init && find_container(written, container.name) == nullptr) {
        injected.insert(container.name);
      }
    }
  }
  for (const std::string& name : injected) {
    const Amounts& target = target_of(vpa, name);
    notes.push_back(fmt::format("{} is left out: it is not in the template.{}", name,
                                target == Amounts{}
                                    ? ""
                                    : fmt::format(" Its target, for its injector, is {} CPU and {}.",
                                                  output::readable(target.cpu), output::readable(target.memory))));
  }
}

void note_quotas(const Pod& before, const Pod& after, const Surroundings& surroundings,
                 std::vector<std::string>& notes) {
  const Resources had = charge_of(before);
  const Resources needs = charge_of(after);
  for (const Quota& quota : surroundings.quotas) {
    const Resources held = surroundings.peers->charged_to(quota);
    bool lacks_room = false;
    for (const auto side : {&Resources::requests, &Resources::limits}) {
      for_each_resource([&]<Unit U>(U) {
        const auto hard = (quota.hard.*side).template of<U>();
        const U each = or_zero<U>(needs.*side);
        lacks_room = lacks_room || (hard && each > or_zero<U>(had.*side) &&
                                    each * (surroundings.replicas + surroundings.surge) >
                                        *hard - or_zero<U>(quota.used.*side) + or_zero<U>(held.*side));
      });
    }
    if (lacks_room && in_scope(after, quota)) {
      notes.push_back(fmt::format("Raise the quota {} first: it has no room for a rollout at this size.", quota.name));
    }
  }
}

Patch patch_for(const Snapshot& snapshot, const Subject& subject) {
  const Vpa vpa = with_target(snapshot, subject.vpa);
  Patch patch{.ns = vpa.key.ns, .workload = vpa.target_ref};
  std::vector<std::string>& notes = patch.change.notes;
  const Owner* owner = snapshot.cache.owners.find(owner_key(vpa.key.ns, vpa.target_ref));
  std::optional<Pod> written = written_pod(snapshot, subject, owner);
  if (!vpa.problems.empty()) {
    notes.push_back(fmt::format("Its VPA is invalid: {}.", vpa.problems.front()));
  } else if (vpa.recommendation.empty()) {
    notes.emplace_back(subject.has_vpa() ? "It has no target yet." : "It has no VPA, and so no target.");
  } else if (!written) {
    notes.emplace_back("Neither a pod template nor a pod shows its containers.");
  }
  if (!notes.empty()) {
    return patch;
  }
  written->key = {.ns = vpa.key.ns};
  written->uid.clear();
  written->owner = vpa.target_ref;
  patch.containers = written->containers;

  const WorkloadLookup lookup(snapshot.cache, vpa, snapshot.installs.updater_of(vpa).settings, snapshot.now);
  const Terms terms = lookup.terms_for(*written);
  const Surroundings surroundings = lookup.surroundings_of(*written);
  patch.change = new_template(terms, surroundings);
  note_injected(subject, vpa, *written, notes);
  if (patch.change.edits.empty()) {
    return patch;
  }
  note_quotas(with_defaults(*written, terms.limit_ranges), with_sizes(*written, patch.change.sizes), surroundings,
              notes);
  if (const std::string why = why_no_patch(patch, owner); !why.empty()) {
    notes.insert(notes.begin(), fmt::format("There is no patch, since {}.", why));
  } else {
    patch.form = is_well_known(patch.workload.group, patch.workload.kind) ? Form::strategic_merge : Form::json;
  }
  return patch;
}

}  // namespace

std::vector<Patch> patches_for(const Snapshot& snapshot, const std::vector<Subject>& subjects) {
  std::vector<Patch> patches;
  patches.reserve(subjects.size());
  for (const Subject& subject : subjects) {
    patches.push_back(patch_for(snapshot, subject));
  }
  return patches;
}

}  // namespace snug::patch
