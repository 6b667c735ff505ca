#pragma once

#include "recommender/checkpoint.h"
#include "recommender/classic.h"

namespace snug {

/// Works out the peaks, the length of the history and the kill limit where a checkpoint does not state them: it is
/// upstream's, or has only snug's hours. `upstream_wrote` says that the status is newer than snug's annotation.
void infer_missing(CheckpointExtras& facts, const Classic& classic, bool upstream_wrote);

/// Fills empty histograms from the hours, for a checkpoint that has lost its status and has no copy of it.
void infer_histograms(CheckpointExtras& facts, Classic& classic);

}  // namespace snug
