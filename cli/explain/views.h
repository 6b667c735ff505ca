#pragma once

#include <span>

#include "cli/explain/explanation.h"
#include "cli/output/document.h"
#include "cli/output/text.h"

namespace snug::explain {

/// The lines that lead from a container's usage to its size.
std::vector<output::Row> steps_of(const ContainerStory& story, const Vpa& vpa);

/// Pods that fare alike share a paragraph, unless `wide`, which also adds the updater's figures.
void show(const Explanation& explanation, bool wide, Time now, output::Screen& screen);

output::Value as_document(std::span<const Explanation> explanations, const std::vector<std::string>& warnings);

}  // namespace snug::explain
