#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/terms.h"
#include "updater/change.h"
#include "updater/progress.h"
#include "updater/remarks.h"
#include "updater/settings.h"
#include "updater/view/revised.h"
#include "updater/workload.h"

/// All that the rules may know about a workload. It is computed once for each plan, and then never changes.
namespace snug::planning {

using namespace std::chrono_literals;

/// The kubelet forgets a container's crashes after it has run this long.
inline constexpr Duration stays_up = 10min;

/// Where one container should be, before the cluster has its say.
struct Aimed {
  Amounts aim;                          ///< Within the policy's bounds.
  Amounts resting;                      ///< The same if no request followed use.
  std::optional<Millicores> following;  ///< The CPU request that follows the load instead.
  Amounts limits;                       ///< By their rule.
  Amounts limits_due;                   ///< For a limit that is below its rule: where it returns to.
  Resources least;
};

/// Why a change cannot be made in place.
struct Obstacle {
  Reason reason{};
  std::string container;  ///< Empty for all.
  std::optional<Resource> resource;
  Time evict_from;
  std::optional<Change> wanted;
};

/// The changes that would bring a pod to its size in place, by what they cost.
struct Wanted {
  Changes free;
  Changes restarting;
  std::vector<Obstacle> obstacles;
  bool may_need_disruption = false;
  std::optional<Sizes> stranded_at;  ///< What it runs with, if its spec holds a resize that cannot be withdrawn.
};

/// A disruption of snug's whose pod is still there.
enum class Disrupted : std::uint8_t { no, being_evicted, restarting, restart_over };

/// One live pod.
struct PodView {
  const Member& member;
  const Pod& pod;
  const PodTemplate* pod_template;
  Sizes spec;
  Progress progress;
  PodRecord record;       ///< With all that has happened since it was stored.
  bool has_news = false;  ///< `record` must be stored, even if nothing else is done.
  bool busy = false;      ///< The kubelet has yet to settle on the spec.
  bool too_large_to_schedule = false;
  PerResource<bool> in_the_way;  ///< What it requests above its template keeps the workload's next pod out.
  Disrupted disrupted = Disrupted::no;
  std::size_t group = 0;
  std::vector<Aimed> aimed;  ///< For each of `pod.containers`.
  Wanted wanted;
  Remarks remarks;
};

/// The pods of one direct owner, which is what `minReplicas` and the eviction tolerance count.
struct Group {
  int wanted = 0;
  int tolerance = 1;  ///< How many may be down, or soaking.
  int live = 0;
  int running = 0;
  int ready = 0;  ///< These two leave out pods that snug is disrupting.
  int disrupted = 0;
  int soaking = 0;
  bool rolling_out = false;
};

/// What one plan is given.
struct Given {
  const Workload& workload;
  const Vpa& vpa;
  const UpdaterSettings& settings;
  Time now;
};

struct View : Given {
  Revised<WorkloadRecord> record;  ///< With all that has happened since it was stored.
  std::vector<PodView> pods;
  std::vector<Group> groups;
  std::optional<Time> canary_until;  ///< While a canary is being watched.
  bool limit_returning = false;      ///< A limit is on its way back to its rule.
  bool lacks_a_pod = false;          ///< One that snug has not enlarged is refused, or finds no node.
  Time newest_pod;
  const Pod* lately_admitted = nullptr;  ///< Its size is one that the cluster takes.
  /// The sizes that its pods have run with, the latest first. Known only while one is too large to schedule.
  std::vector<Sizes> precedents;
  Remarks remarks;  ///< About the whole workload.
};

View view_of(const Workload& workload, const UpdaterSettings& settings, Time now);

Terms terms_of(const Given& given, const WorkloadRecord& record, const PodView& pod, const PodRecord& pod_record);
inline Terms terms_of(const Given& given, const WorkloadRecord& record, const PodView& pod) {
  return terms_of(given, record, pod, pod.record);
}
inline Terms terms_of(const View& view, const PodView& pod) { return terms_of(view, *view.record, pod); }
inline Surroundings surroundings_of(const Given& given, const PodView& pod) {
  return given.workload.surroundings(pod.member);
}

/// Without a record that it can read and store, the updater only answers emergencies.
inline bool may_plan(const Given& given) { return given.vpa.record_problem.empty() && given.vpa.problems.empty(); }

inline const Aimed& aimed_of(const PodView& pod, const Container& container) {
  return pod.aimed.at(&container - pod.pod.containers.data());
}

const PodMemory& memory_of(const Member& member);
std::optional<Cut> cannot_resize(const Given& given, const PodView& pod);
bool is_boosted(const Pod& pod);
/// Whether the container's boost has had its time.
bool boost_is_over(const Given& given, const PodView& pod, const Container& container, Remarks& remarks);

}  // namespace snug::planning
