#pragma once

#include "updater/rules/proposal.h"

namespace snug::planning {

/// Why the pod's replacement, with those sizes, would be refused or be worse off. `from` is what the pod runs with.
std::optional<Cut> replacement_is_unsafe(const View& view, const PodView& pod, const Sizes& from, const Sizes& sizes,
                                         Reason reason);

/// How many replacements with those sizes the nodes have room for. If none, `remarks` says so.
int room_for_replacements(const View& view, const PodView& pod, const Sizes& from, const Sizes& sizes,
                          Remarks& remarks);

/// Whether the cluster has just admitted a pod of that size, so that no policy is in the way.
bool is_proven(const View& view, const Sizes& sizes);

}  // namespace snug::planning
