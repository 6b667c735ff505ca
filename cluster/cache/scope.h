#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace snug {

/// The namespaces whose VPAs snug handles.
struct Scope {
  std::string only;  ///< Empty for all.
  std::vector<std::string> ignored;

  bool contains(const std::string& ns) const {
    return (only.empty() || ns == only) && std::ranges::find(ignored, ns) == ignored.end();
  }

  /// The same, for the server to apply.
  std::string field_selector() const {
    std::string selector;
    for (const std::string& ns : ignored) {
      selector += (selector.empty() ? "metadata.namespace!=" : ",metadata.namespace!=") + ns;
    }
    return selector;
  }
};

}  // namespace snug
