#pragma once

#include <string>
#include <vector>

#include "model/vpa.h"
#include "updater/plan.h"

/// How snug would treat a workload otherwise than upstream does, for a dry run beside it.
namespace snug {

/// `vpa` has upstream's status. `resolved` is whether snug finds its target.
std::vector<std::string> differences(const Vpa& vpa, const Recommendation& own, bool resolved);

std::vector<std::string> differences(const Plan& plan);

/// Logs `found`, unless it is what was `told` last.
void tell_differences(const Key& vpa, std::vector<std::string> found, std::vector<std::string>& told);

}  // namespace snug
