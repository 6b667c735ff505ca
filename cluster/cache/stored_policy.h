#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "model/sizing_policy.h"
#include "platform/json/json.h"

namespace snug {

inline constexpr std::string_view sizing_policy_api = "snug.vpa/v1alpha1";
inline constexpr std::string_view sizing_policy_plural = "sizingpolicies";

/// A SizingPolicy as found in the cluster.
struct StoredPolicy {
  std::shared_ptr<const SizingPolicy> spec;
  std::string uid;
  std::vector<Condition> conditions;
};

/// What cannot be read is named among the problems, and takes the meaning that lets snug do least.
StoredPolicy decode_sizing_policy(Json object);

}  // namespace snug
