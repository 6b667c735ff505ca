#pragma once

#include <memory>
#include <vector>

#include "model/peers.h"
#include "model/room.h"

namespace snug {

/// A node that the pod's predecessor is leaving or has just left, and which the pod therefore surely can take.
struct Vacancy {
  Room room;
  Room leaving{.pods = 0};  ///< What the predecessor still holds.
};

/// Pods that were admitted a moment ago, and have no node yet.
struct Arrival {
  Totals requests;
  int pods = 0;
};

/// What the cluster has room for.
struct Surroundings {
  std::vector<Quota> quotas;
  /// By quota: what the namespace's other workloads need to start their missing replicas and their surge.
  ByName<Resources> neighbours_need;
  NodeRoom nodes;
  std::vector<Totals> declared_nodes;                              ///< Larger nodes that a cluster autoscaler can add.
  std::shared_ptr<const Peers> peers = std::make_shared<Peers>();  ///< The pod itself may be among them.
  int replicas = 1;
  int surge = 0;
  int missing = 0;  ///< The pods that its owner wants, and that neither have a node nor are among `arrivals`.
  /// The pod is being created, though its owners seem to want none. It answers a scale-up or a loss that snug has yet
  /// to see, so any number of pods may follow it.
  bool unforeseen = false;
  /// The pod is proof that its owners want more replicas than snug has seen, as after a scale-up from zero.
  bool replicas_outdated = false;

  const Node* node = nullptr;  ///< The pod's own, if it is on one.
  std::vector<Vacancy> vacancies{};
  std::vector<Arrival> arrivals{};
  bool sees_all_pods = true;  ///< An install for one namespace does not, and so takes the nodes for emptier.
};

}  // namespace snug
