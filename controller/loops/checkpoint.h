#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/object.h"
#include "platform/json/json.h"
#include "recommender/checkpoint.h"

namespace snug {

/// One version of one VerticalPodAutoscalerCheckpoint.
struct CheckpointVersion {
  Key key;
  std::string resource_version;
  bool has_annotations = false;
};

/// A VerticalPodAutoscalerCheckpoint as found in the cluster.
struct StoredCheckpoint : CheckpointVersion {
  std::string vpa;
  Checkpoint checkpoint;  ///< Only its container is set if there is a problem.
  /// Why it cannot be read: it is corrupt, or of an unknown version. It must then be reported and never overwritten.
  std::string problem;
};

StoredCheckpoint decode_checkpoint(Json object);
/// Its version, VPA and container alone, which is far quicker.
StoredCheckpoint identify_checkpoint(Json object);

/// Upstream's name, `VPA-CONTAINER`, unless that is too long or `taken` by the checkpoint of another pair. The name
/// then ends in a hash of the two.
std::string checkpoint_name(std::string_view vpa, std::string_view container, bool taken = false);

/// The whole object, to create it.
std::string encode_checkpoint(const Key& vpa, const Checkpoint& checkpoint, Time now, bool name_taken = false);

/// A JSON patch that replaces the status and snug's annotation, of that version alone.
std::string encode_checkpoint_patch(const Checkpoint& checkpoint, const CheckpointVersion& version, Time now);

}  // namespace snug
