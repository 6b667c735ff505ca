#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "model/object.h"
#include "model/selector.h"
#include "model/usage.h"
#include "platform/http/task.h"

namespace snug {

/// A running pod whose usage is wanted.
struct WantedPod {
  Key key;
  std::string node;
  std::string selector;  ///< Of its VPA's target.
  bool has_cpu_limit = false;
};

using UsageSink = std::function<void(const Key& pod, std::string_view container, const UsageSample& sample)>;

/// Why usage could not be read, by namespace, worded for a condition. It holds no figure that changes between passes.
using UsageProblems = ByName<std::string>;

/// Where live usage comes from.
class UsageSource {
 public:
  virtual ~UsageSource() = default;

  /// Gives `sink` the latest sample of each container of `pods`, which are in key order; others do no harm.
  /// One failure does not stop the rest. Both arguments outlive the task.
  virtual Task<UsageProblems> read(const std::vector<WantedPod>& pods, const UsageSink& sink) = 0;
};

}  // namespace snug
