#pragma once

#include <string>

#include "cluster/kube/request.h"
#include "controller/fleet/membership.h"

namespace snug::fleet {

/// The call for the membership's step. A change is valid only for the version of the VPA that it was decided on.
kube::Request request_for(const Membership& membership, const std::string& ns, const Owner& workload,
                          const std::string& recommender);

}  // namespace snug::fleet
