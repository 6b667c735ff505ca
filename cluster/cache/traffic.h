#pragma once

#include <deque>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "model/pod.h"
#include "model/surroundings.h"

namespace snug {

/// The pods that are on their way to a node, or have just left one. Neither shows in what the nodes hold.
class Traffic {
 public:
  /// This replica's webhook has let the pod in.
  void admitted(const Pod& pod, Time now);
  void scheduled(const Pod& pod);
  void gone(const Pod& pod, Time now);

  /// Those that may want the same nodes as `pod`.
  std::vector<Arrival> arrivals_beside(const Pod& pod, Time now) const;
  int arrivals_of_owner(const Pod& pod, Time now) const;

  /// The node that the pod of that name has just left, or an empty name.
  std::string node_left_by(const Key& pod, Time now) const;

 private:
  /// The node that the pods are pinned to, if any, and their namespace and owner.
  using Kind = std::tuple<std::string, std::string, std::optional<OwnerRef>>;

  struct Batch {
    Totals largest;
    std::deque<Time> times;
  };

  struct Departure {
    std::string node;
    Time at;
  };

  static Kind kind_of(const Pod& pod);
  static int count(const Batch& batch, Time now);
  void expire(Time now);

  std::map<Kind, Batch> batches_;
  std::map<Key, Departure> departures_;
  Time expired_;
};

}  // namespace snug
