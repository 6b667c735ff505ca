#pragma once

#include <span>

#include "cli/output/text.h"
#include "cli/restore/job.h"

/// What `snug restore` tells people.
namespace snug::restore {

/// How many of the workload's pods are back, and how their sizes changed.
void show_finished(const Job& job, const Cache& cache, bool dry_run, output::Screen& screen);

/// The pods that are still below their template, each with the cause and what to do, and then the totals.
void show_outcome(std::span<const Job> jobs, const Cache& cache, bool dry_run, output::Screen& screen);

}  // namespace snug::restore
