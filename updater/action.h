#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/object.h"
#include "model/pod_record.h"
#include "model/reason.h"
#include "model/resources.h"

namespace snug {

/// One conditional write of a PDB's status: snug's entry for one pod in `disruptedPods`.
struct PdbEntry {
  Key pdb;
  std::string resource_version;
  int disruptions_allowed = 0;
  std::optional<Time> stamp;  ///< In whole seconds. Empty removes the entry.

  bool operator==(const PdbEntry&) const = default;
};

/// One thing to do to one pod. `Execution` turns it into API calls.
struct Action {
  /// Only `resize` and `evict` change a pod's size; the others keep snug's state.
  enum class Kind : std::uint8_t { resize, evict, note, renew, release };

  Kind kind = Kind::note;
  Key pod;
  std::string uid;
  std::string resource_version;
  Reason reason{};
  std::string evidence;  ///< The figures behind it, for people.
  Sizes from;            ///< Every container's spec.
  Sizes to;              ///< The same after the resize, or in the replacement.
  bool restarts = false;
  bool disrupts = false;  ///< It counts against the cluster-wide limit.
  /// It ends an outage or undoes a resize: it goes ahead of other calls, and even if the plan's record was not stored.
  bool urgent = false;
  bool rehearsed = false;  ///< The API server has just taken the same resize of another pod, so it needs no dry run.

  PodRecord record;  ///< To be stored first.
  PodRecord record_on_failure;
  std::uint32_t inputs = 0;  ///< For the refusal, should there be one.
  std::optional<PdbEntry> pdb_entry;
  std::vector<std::string> unboosted;  ///< Containers whose boost annotation goes with the write of `record`.
};

/// Something that snug is not doing, and why.
struct Hold {
  Reason reason{};
  std::string pod;  ///< Empty if it concerns the whole workload.
  std::string detail;

  bool operator==(const Hold&) const = default;
};

}  // namespace snug
