#include "updater/view/next_pod.h"

#include <algorithm>

namespace snug::planning {

NextPod::NextPod(const View& view) : view_(view) {
  const PodView& newest =
      *std::ranges::max_element(view.pods, {}, [](const PodView& each) { return each.pod.created; });
  for (const Owner* owner : newest.member.owners) {
    pod_template_ = owner->pod_template ? &*owner->pod_template : pod_template_;
  }
  Pod next = newest.pod;
  next.node.clear();
  for (Container& container : next.containers) {
    const Resources* written = pod_template_ == nullptr ? nullptr : find_in(pod_template_->containers, container.name);
    container.resources = written != nullptr ? *written : template_of(container, terms_of(view, newest)).size;
  }
  pod_ = as_arrived(std::move(next), view.workload.limit_ranges);
  surroundings_ = surroundings_of(view, newest);
  surroundings_.node = nullptr;
}

Terms NextPod::terms() const {
  const Workload& workload = view_.workload;
  return {pod_,          view_.vpa,       workload.settings, view_.now, pod_template_, workload.limit_ranges,
          workload.hpas, workload.paused, *view_.record};
}

const FailedCreate* failing_create(const View& view) {
  // A controller tries again at least this often.
  constexpr Duration longest_retry = 17min;
  const std::optional<FailedCreate>& failed = view.workload.failed_create;
  return failed && failed->at >= std::max({view.newest_pod, view.vpa.created, view.now - longest_retry}) ? &*failed
                                                                                                         : nullptr;
}

}  // namespace snug::planning
