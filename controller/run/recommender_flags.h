#pragma once

#include "platform/flags/flags.h"
#include "recommender/settings.h"

namespace snug {

/// `--algorithm`, `--limits`, the least histories, and upstream's flags for the estimate, memory, bounds and format.
void declare_recommender_flags(Flags& flags, RecommenderSettings& settings);

}  // namespace snug
