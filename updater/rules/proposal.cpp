#include "updater/rules/proposal.h"

#include <fmt/format.h>

#include <algorithm>

#include "model/hpa_requests.h"
#include "model/own_size.h"
#include "model/quantity.h"
#include "model/resize_cost.h"
#include "updater/records.h"
#include "updater/view/obstacles.h"

namespace snug::planning {
namespace {

bool is_stable(const Pod& pod, Time now) {
  return pod.ready && std::ranges::all_of(pod.containers, [&](const Container& container) {
           const ContainerStatus& status = container.status;
           return container.kind == ContainerKind::init || status.restart_count == 0 ||
                  (status.running_since && now >= *status.running_since + stays_up);
         });
}

Resize resize_to(const View& view, const PodView& pod, const Sizes& to, Reason reason) {
  Resize resize{.reason = reason,
                .sent = view.now,
                .changed = view.now,
                .from = pod.spec,
                .was_ready = pod.pod.ready,
                .was_stable = is_stable(pod.pod, view.now)};
  for (const Container& container : pod.pod.containers) {
    if (container.status.running_since) {
      resize.restart_counts.emplace(container.name, container.status.restart_count);
    }
  }
  for (const Change& change : changes_between(pod.pod, pod.spec, to)) {
    resize.restarts = resize.restarts || cost_of(*change.container, change.resource, *view.record) == Cost::restart;
  }
  watch_decreases(resize, pod.record.resize, to, view.now);
  return resize;
}

}  // namespace

Proposal holding(Reason reason, std::string detail) {
  Proposal proposal;
  proposal.hold(reason, std::move(detail));
  return proposal;
}

Action action_on(const PodView& pod, Action::Kind kind, Reason reason, std::string evidence) {
  return {.kind = kind,
          .pod = pod.pod.key,
          .uid = pod.pod.uid,
          .resource_version = pod.pod.resource_version,
          .reason = reason,
          .evidence = std::move(evidence),
          .from = pod.spec,
          .to = pod.spec,
          .record = pod.record,
          .record_on_failure = pod.record};
}

Action resize_of(const View& view, const PodView& pod, Sizes to, Reason reason, std::string evidence) {
  Action action = action_on(pod, Action::Kind::resize, reason, std::move(evidence));
  PodRecord& record = action.record;
  record.resize = resize_to(view, pod, to, reason);
  if (record.original.empty()) {
    for (const Container& container : pod.pod.containers) {
      record.original[container.name] = container.before_boost.value_or(container.resources);
    }
  }
  record.intended = to;
  record.failures.reset();
  action.restarts = record.resize->restarts;
  action.inputs = inputs_of(view, pod);
  action.to = std::move(to);
  return action;
}

std::string evidence_for(const View& view, const PodView& pod, std::span<const Change> changes) {
  const auto text = [](const auto& amount) { return amount ? to_text(*amount) : "-"; };
  std::string evidence;
  for (const Change& change : changes) {
    const std::string& name = change.container->name;
    const ContainerRecommendation* advice = find_in(view.vpa.recommendation, name);
    for_each_resource([&]<Unit U>(U) {
      if (U::resource == change.resource && advice != nullptr) {
        evidence += fmt::format("{}{} {}: target {} ({} to {})", evidence.empty() ? "" : "; ", name,
                                name_of(U::resource), text(advice->target.of<U>()), text(advice->lower_bound.of<U>()),
                                text(advice->upper_bound.of<U>()));
        if (const auto own = own_size_of(view.vpa, pod.pod, name).target.of<U>()) {
          evidence += fmt::format(", {} on this heavy node", text(own));
        }
        if (const auto lowered = lowered_under_hpa(*change.container, terms_of(view, pod)).of<U>()) {
          evidence += fmt::format(", {} under its HPA", text(lowered));
        }
      }
    });
    const RecentMemory* usage = find_in(memory_of(pod.member), name);
    if (change.resource == Resource::memory && advice != nullptr && usage != nullptr) {
      evidence += ", recent peak " + to_text(usage->peak);
    }
  }
  return evidence;
}

bool keeps_qos(const PodView& pod, const Sizes& to, Remarks& remarks) {
  const bool keeps = qos_of(with_sizes({.containers = pod.pod.containers, .pod_resources = pod.pod.pod_resources},
                                       to)) == qos_of(pod.pod);
  if (!keeps) {
    remarks.hold(Reason::qos_class);
  }
  return keeps;
}

}  // namespace snug::planning
