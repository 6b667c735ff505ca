#pragma once

#include <span>
#include <string>
#include <vector>

#include "cluster/kube/client.h"
#include "controller/loops/requests.h"

namespace snug::restore {

/// What became of the annotations.
struct Marked {
  std::vector<Key> done;
  std::vector<std::string> errors;  ///< For people: one for each cause, with what to do.
};

/// Sets or removes the annotations on each VPA, whatever its version, and updates `vpas` from the replies. With a
/// read-only client it is a dry run on the server.
Task<Marked> mark(kube::Client client, std::span<Vpa> vpas, Annotations annotations);

/// Adds what a restore has seen to the VPA's record. False if that could not be stored.
Task<bool> store_lessons(kube::Client client, Vpa vpa, WorkloadRecord seen);

}  // namespace snug::restore
