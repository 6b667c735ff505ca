#pragma once

#include <string>
#include <vector>

#include "model/fit.h"

/// `snug report -o patch` and `-o kustomize`: the sizes that snug has found, for the manifests.
namespace snug::patch {

/// What to change in one container.
struct Edit {
  Resources values;
  PerResource<bool> drops_limit;

  bool operator==(const Edit&) const = default;
};

struct NewTemplate {
  ByName<Edit> edits;  ///< Only of the containers that change.
  Sizes sizes;         ///< Of every container afterwards, with LimitRange defaults.
  /// For people: each thing that is left out, or that differs from the target.
  std::vector<std::string> notes;
};

/// `terms.pod` is the pod template as it is written. For the template that results, there is no edit.
NewTemplate new_template(const Terms& terms, Surroundings surroundings);

Resources edited(Resources written, const Edit& edit);

}  // namespace snug::patch
