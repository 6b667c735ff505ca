#include <algorithm>

#include "model/sizes.h"
#include "updater/rules/rules.h"

namespace snug::planning {
namespace {

std::vector<std::string> boosts_over(Pass& pass, const Pod& pod) {
  std::vector<std::string> over;
  for (const Container& container : pod.containers) {
    const Duration duration = boost_for(pass.vpa, container.name).value_or(StartupBoost{}).duration;
    if (container.before_boost && pod.ready && !waits_until(pass, pod.ready_changed + duration)) {
      over.push_back(container.name);
    }
  }
  return over;
}

/// To the target; or, where CPU has none or is not snug's to set, to what the pod would have had without a boost.
Changes cpu_decreases(const Pass& pass, Candidate& candidate, const std::vector<std::string>& containers) {
  const Pod& pod = *candidate.pod;
  const Aims targets = pass.vpa.mode == UpdateMode::off ? Aims{} : held_targets(pass, candidate);
  const Sizes fitted = fit_in_place(pass, candidate, targets, {}).sizes;
  Sizes to = fit_new(pod, targets, pass.vpa, surroundings_of(pass, candidate), pass.now).sizes;
  for (const Change& change : changes_between(pod, candidate.spec, fitted)) {
    to = with_changes(std::move(to), {&change, 1});
  }
  Changes changes = changes_between(pod, candidate.spec, to);
  std::erase_if(changes, [&](const Change& change) {
    return change.resource != Resource::cpu || !change.is_decrease() ||
           std::ranges::find(containers, change.container->name) == containers.end();
  });
  return worth_making(std::move(changes), pass.vpa);
}

}  // namespace

bool is_boosted(const Pod& pod) {
  return std::ranges::any_of(pod.containers, [](const Container& each) { return each.before_boost.has_value(); });
}

/// The annotation goes only once the resize has applied. A boost that cannot be ended stays, and never causes an
/// eviction, since the replacement would be boosted too.
void end_boost(Pass& pass, Candidate& candidate) {
  std::vector<std::string> over = boosts_over(pass, *candidate.pod);
  if (over.empty()) {
    hold(candidate, held(Reason::boosted));
    return;
  }
  Changes changes = cpu_decreases(pass, candidate, over);
  if (changes.empty()) {
    act(pass, candidate, Action::Kind::note, Reason::boost_ended).unboosted = std::move(over);
    return;
  }
  if (const auto obstacle = cannot_resize(pass.settings, *candidate.member)) {
    hold(candidate, *obstacle);
    return;
  }
  set_aside_refused(pass, candidate, changes);
  if (std::ranges::any_of(changes, [&](const Change& change) {
        return cost_of(*change.container, change.resource, pass.record) == Cost::restart;
      })) {
    restart(pass, candidate, changes, Reason::boost_ended);
  } else if (!is_paused(pass.workload, pass.now)) {
    resize_freely(pass, candidate, std::move(changes), Reason::boost_ended);
  }
}

}  // namespace snug::planning
