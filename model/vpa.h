#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/object.h"
#include "model/resources.h"
#include "model/workload_record.h"

namespace snug {

/// `automatic` is the API's `Auto`, which acts as `Recreate`.
enum class UpdateMode : std::uint8_t { off, initial, recreate, automatic, in_place_or_recreate, in_place };

std::string_view name_of(UpdateMode mode);
std::optional<UpdateMode> parse_update_mode(std::string_view name);

enum class Algorithm : std::uint8_t { classic, steady, adaptive, lean };

std::string_view name_of(Algorithm algorithm);
std::optional<Algorithm> parse_algorithm(std::string_view name);

/// `remove` is for CPU alone.
enum class LimitRule : std::uint8_t { keep, fit, proportional, remove };

/// The rule that someone chose for each resource, if anyone did.
using LimitRules = PerResource<std::optional<LimitRule>>;

std::string_view name_of(LimitRule rule);
std::optional<LimitRule> parse_limit_rule(std::string_view name, Resource resource);
/// Reads `Keep` or `cpu=Keep,memory=Fit`, in any case and with any spaces. Empty if it is malformed.
std::optional<LimitRules> parse_limit_rules(std::string_view text);

/// The boosted CPU request is `base * factor + extra`.
struct StartupBoost {
  std::int64_t factor = 1;
  Millicores extra;
  Duration duration{};
};

struct ContainerPolicy {
  std::string container;  ///< A name, or `*`.
  bool off = false;
  Amounts min_allowed;  ///< Rounded up; zero reads as unset.
  Amounts max_allowed;  ///< Rounded down; zero reads as unset.
  PerResource<bool> controlled{.cpu = true, .memory = true};
  bool requests_only = false;
  std::optional<double> oom_bump_ratio;
  std::optional<Bytes> oom_min_bump;
  std::optional<Duration> memory_interval;
  std::optional<std::int64_t> memory_interval_count;
  std::optional<StartupBoost> boost;
};

struct EvictionRequirement {
  PerResource<bool> resources;
  bool target_higher = false;  ///< Else `TargetLowerThanRequests`.
};

struct ContainerRecommendation {
  Amounts target;
  Amounts lower_bound;
  Amounts upper_bound;
  Amounts uncapped_target;

  bool operator==(const ContainerRecommendation&) const = default;
};

using Recommendation = ByName<ContainerRecommendation>;

/// Requests that follow use instead of resting at the target, by container.
struct Following {
  ByName<Millicores> cpu;
  Time expires;
  ByName<Bytes> memory{};
  ByName<Bytes> memory_to_start{};  ///< Where a container that is starting needs more.

  template <Unit U>
  const ByName<U>& of() const {
    return *PerResource<const ByName<Millicores>*, const ByName<Bytes>*>{&cpu, &memory}.of<U>();
  }

  bool operator==(const Following&) const = default;
};

/// What the recommender has seen of one container, in all of its replicas.
struct ContainerObserved {
  bool young = true;                ///< Its history is shorter than `--min-history`, or has no peak.
  Amounts peak;                     ///< The highest use in eight days, or in a Job's last three runs.
  PerResource<bool> long_history;   ///< `peak` has `--min-limit-history` behind it.
  Amounts last_hour;                ///< The highest use in the last hour. Only under `Proportional`.
  std::optional<Bytes> kill_limit;  ///< The last limit that a kill called for, however long ago.
  Time kill_limit_until;            ///< Until then no limit is below it.
  std::optional<Bytes> leak_cap;    ///< How far today's kills may take the limit.
  /// In mode Off: the target that `turned_on` has, where it differs. Changes that are free need less of a margin.
  Amounts target_once_on;

  bool operator==(const ContainerObserved&) const = default;
};

/// What one container of a DaemonSet needs on a heavy node. Where the shared figure is higher, that holds.
struct OwnSize {
  Amounts target;
  std::optional<Bytes> memory_peak;
  /// As in `ContainerObserved`, for the kills on this node.
  std::optional<Bytes> kill_limit;
  Time kill_limit_until;
  std::optional<Bytes> leak_cap;

  bool operator==(const OwnSize&) const = default;
};

/// What admission and the updater need from snug's recommender, beyond the targets.
struct Observed {
  std::string recommender;  ///< As the VPA named it at the time.
  Algorithm algorithm = Algorithm::adaptive;
  ByName<ContainerObserved> containers;  ///< A DaemonSet's memory peak and kills leave out its heavy nodes.
  ByName<ByName<OwnSize>> own_sizes;     ///< By container, then by node.
  /// The highest use of all replicas together in eight days, by container, sized or not. Only under `lean`, and
  /// after `--min-limit-history`.
  ByName<Amounts> totals;

  bool operator==(const Observed&) const = default;
};

inline constexpr std::string_view low_confidence = "LowConfidence";

struct Condition {
  std::string type;
  std::string status;
  std::string reason;
  std::string message;
  Time changed;

  bool operator==(const Condition&) const = default;
};

struct SizingPolicy;

/// Marks a VPA that snug created, for a policy's `createVPAs`.
struct Enrolled {
  UpdateMode mode = UpdateMode::off;  ///< The one that snug last gave it. Any other was set by hand.
  std::string owner_uid;

  bool operator==(const Enrolled&) const = default;
};

struct Vpa {
  Key key;
  std::string uid;
  std::string resource_version;
  std::int64_t generation = 0;
  Time created;
  std::optional<Enrolled> enrolled;

  OwnerRef target_ref;
  std::string recommender;  ///< Empty if the spec names none.
  UpdateMode mode = UpdateMode::recreate;
  std::optional<int> min_replicas;
  std::optional<Duration> evict_after_oom;
  std::vector<EvictionRequirement> eviction_requirements;
  std::vector<ContainerPolicy> policies;
  std::optional<StartupBoost> boost;
  /// What is wrong with the spec or its annotations, each with its field path. snug does not act on such a VPA.
  std::vector<std::string> problems;

  std::shared_ptr<const SizingPolicy> sizing_policy;  ///< The one that applies to its target, if any.
  std::optional<Algorithm> algorithm;
  LimitRules limits;
  std::optional<Duration> min_history;
  std::optional<Time> paused_until;      ///< `Time::max()` for `true`.
  bool restoring = false;                ///< Nothing stays below the template.
  std::vector<std::string> integer_cpu;  ///< Containers with upstream's integer-CPU annotation.
  std::optional<Following> following;
  std::optional<Observed> observed;  ///< Missing if another recommender has taken over since it was written.
  WorkloadRecord record;
  std::string record_problem;  ///< Why the stored record could not be read; it is then left as it is.
  /// The annotations that the stored object lacks. What this has for them is remembered, and has to be written again.
  struct {
    bool observed = false;
    bool record = false;
  } lacks;

  std::int64_t observed_generation = 0;
  Recommendation recommendation;
  std::vector<Condition> conditions;
  bool snug_wrote = false;             ///< snug's recommender wrote the recommendation that stands.
  std::optional<Time> upstream_wrote;  ///< When, if upstream's recommender wrote the recommendation that stands.
};

/// Whether the VPA lets snug change running pods at all, by resizing, and by evicting.
bool updates_pods(const Vpa& vpa);
bool resizes_pods(const Vpa& vpa);
bool evicts_pods(const Vpa& vpa);

bool has_foreign_targets(const Vpa& vpa);

/// The container's target; empty without one.
const Amounts& target_of(const Vpa& vpa, std::string_view container);

/// Nothing but its youth is known of a container that the recommender has not described.
const ContainerObserved& observed_of(const Vpa& vpa, std::string_view container);

/// Whether too little is known of the container for anything to fall.
bool is_young(const Vpa& vpa, std::string_view container);

/// The first policy with that exact name, else the last `*`, else the defaults.
const ContainerPolicy& policy_for(const Vpa& vpa, std::string_view container);

/// A policy that has no effect, since another has its name. Both are places in the list.
struct IgnoredPolicy {
  std::string container;
  std::size_t ignored = 0;
  std::size_t counts = 0;
};

std::vector<IgnoredPolicy> ignored_policies(const std::vector<ContainerPolicy>& policies);
std::string to_string(const IgnoredPolicy& policy);

/// Whether a policy has that exact name, which is how a sidecar opts in.
bool names_container(const Vpa& vpa, std::string_view container);

/// The container's own boost, else the VPA's; none in container mode Off.
std::optional<StartupBoost> boost_for(const Vpa& vpa, std::string_view container);

}  // namespace snug
