#include <algorithm>
#include <map>

#include "updater/view/steps.h"

namespace snug::planning {
namespace {

using Parent = std::optional<OwnerRef>;

template <class T>
using ByParent = std::map<std::reference_wrapper<const Parent>, T, std::less<Parent>>;

/// A Deployment's revisions are spread over ReplicaSets. An operator's several StatefulSets each have their own.
const Parent& revised_by(const Member& member) {
  static const Parent unknown;
  const Parent& owner = member.pod->owner;
  if (!owner || owner->kind != "ReplicaSet") {
    return owner;
  }
  return member.owners.empty() ? unknown : member.owners.front()->owner;
}

void find_rollouts(std::span<const PodView> pods, std::vector<Group>& groups) {
  using Revision = std::pair<std::string_view, std::size_t>;
  ByParent<std::pair<Revision, bool>> revisions;
  for (const PodView& pod : pods) {
    const Revision revision{revision_of(pod.pod), pod.group};
    auto& [first, differs] = revisions.try_emplace(revised_by(pod.member), revision, false).first->second;
    differs = differs || first != revision;
  }
  for (const PodView& pod : pods) {
    groups[pod.group].rolling_out = revisions.at(revised_by(pod.member)).second;
  }
}

bool lowered_limit_soaks(const Given& given, PodView& pod) {
  const auto& resize = pod.record.resize;
  return resize && resize->phase != Resize::Phase::withdrawn &&
         std::ranges::any_of(changes_between(pod.pod, resize->good, pod.spec), &Change::lowers_memory_limit) &&
         (resize->phase == Resize::Phase::sent ||
          pod.remarks.waits(given.now, resize->changed + given.settings.decrease_soak));
}

}  // namespace

std::vector<Group> count_groups(const Given& given, const WorkloadRecord& record, std::vector<PodView>& pods) {
  // An evicted pod's group is unknown once it is gone, so it counts against each.
  const auto replacing =
      static_cast<int>(std::ssize(record.disruptions) -
                       (std::ssize(pods) - std::ranges::count(pods, Disrupted::no, &PodView::disrupted)));
  std::vector<Group> groups;
  ByParent<std::size_t> indexes;
  for (PodView& pod : pods) {
    const auto [index, added] = indexes.try_emplace(pod.pod.owner, groups.size());
    pod.group = index->second;
    Group& group = added ? groups.emplace_back(Group{.disrupted = replacing}) : groups[pod.group];
    const auto& owners = pod.member.owners;
    const bool disrupted = pod.disrupted != Disrupted::no;
    ++group.live;
    group.wanted = (owners.empty() ? std::nullopt : owners.front()->replicas).value_or(group.live);
    group.tolerance = std::max(static_cast<int>(group.wanted * given.settings.eviction_tolerance), 1);
    group.running += !disrupted && pod.pod.phase == Phase::running ? 1 : 0;
    group.ready += !disrupted && pod.pod.ready ? 1 : 0;
    group.disrupted += disrupted ? 1 : 0;
    group.soaking += lowered_limit_soaks(given, pod) ? 1 : 0;
  }
  find_rollouts(pods, groups);
  return groups;
}

}  // namespace snug::planning
