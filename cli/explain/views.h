#pragma once

#include <span>

#include "cli/explain/explanation.h"
#include "cli/output/document.h"
#include "cli/output/text.h"

namespace snug::explain {

/// Pods that fare alike share a paragraph, unless `wide`, which also adds the updater's figures.
void show(const Explanation& explanation, bool wide, Time now, output::Screen& screen);

output::Value as_document(std::span<const Explanation> explanations, const std::vector<std::string>& warnings);

}  // namespace snug::explain
