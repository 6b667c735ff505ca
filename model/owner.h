#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/object.h"
#include "model/resources.h"
#include "model/selector.h"

namespace snug {

struct PodTemplate {
  Sizes containers;                            ///< Init containers too.
  std::string fingerprint;                     ///< Changes whenever the template does.
  std::vector<std::string> init_containers{};  ///< Those that end before the others start.
  std::string priority_class{};
  bool has_deadline = false;
};

/// An owner's controller could not create a pod.
struct FailedCreate {
  Time at;
  std::string message;
};

/// A Deployment, a ReplicaSet, a custom resource: anything in a pod's owner chain.
struct Owner {
  OwnerRef self;
  std::optional<OwnerRef> owner;
  std::optional<int> replicas;  ///< Wanted pods; unknown for a custom resource without `/scale`.
  int surge = 0;                ///< Extra pods during a rollout.
  int next_run = 0;             ///< The pods that a CronJob's next run starts with.
  std::optional<Selector> selector;
  std::optional<PodTemplate> pod_template;
  /// The revision that a replacement would get, where the owner says: a StatefulSet's `updateRevision`.
  std::string update_revision;
  /// Paused, partitioned or `OnDelete`, or its controller has not yet seen its latest spec.
  bool holds_back_template = false;
  bool finished = false;  ///< A Job that is complete or failed.
  bool deleting = false;
  std::string uid{};  ///< Neither this nor `labels` is kept of a Deployment's ReplicaSet.
  Labels labels{};
  std::optional<FailedCreate> failed_create{};  ///< The first of a series, from its condition `ReplicaFailure`.
};

}  // namespace snug
