#pragma once

#include <functional>
#include <string>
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

/// The pods whose usage is wanted. Only a source that has to know each of them pays for their list.
struct WantedPods {
  ByName<std::size_t> by_namespace;
  std::function<Task<std::vector<WantedPod>>()> list;
};

/// Takes one pod's samples, by container.
using UsageSink = std::function<void(const Key& pod, const ByName<UsageSample>& samples)>;

/// Why usage could not be read, by namespace, worded for a condition. It holds no figure that changes between passes.
using UsageProblems = ByName<std::string>;

/// Where live usage comes from.
class UsageSource {
 public:
  virtual ~UsageSource() = default;

  /// Gives `sink` the latest sample of each container of the wanted pods; others do no harm.
  /// One failure does not stop the rest. Both arguments outlive the task.
  virtual Task<UsageProblems> read(const WantedPods& wanted, const UsageSink& sink) = 0;
};

}  // namespace snug
