#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/patch/new_template.h"
#include "cli/report/subjects.h"

namespace snug::patch {

/// How a workload's manifest can be patched.
enum class Form : std::uint8_t { strategic_merge, json, none };

struct Patch {
  std::string ns;
  OwnerRef workload;
  Form form = Form::none;
  std::vector<Container> containers;  ///< Of the pod template, as written and in its order.
  NewTemplate change;
};

/// One for each subject, even where it has only notes. `snapshot` needs its `pod_templates`.
std::vector<Patch> patches_for(const inspect::Snapshot& snapshot, const std::vector<report::Subject>& subjects);

/// A YAML document for each strategic merge patch, and then comments on the other workloads.
std::string as_documents(const std::vector<Patch>& patches);

/// With `one_namespace`, the patches also find manifests that name no namespace.
std::string as_kustomization(const std::vector<Patch>& patches, bool one_namespace);

}  // namespace snug::patch
