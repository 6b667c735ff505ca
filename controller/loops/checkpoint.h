#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/object.h"
#include "platform/json/json.h"
#include "recommender/checkpoint.h"

namespace snug {

/// A VerticalPodAutoscalerCheckpoint as found in the cluster.
struct StoredCheckpoint {
  Key key;
  std::string resource_version;
  bool has_annotations = false;
  std::string vpa;
  Checkpoint checkpoint;  ///< Only its container is set if there is a problem.
  /// Why it cannot be read: it is corrupt, or of an unknown version. It must then be reported and never overwritten.
  std::string problem;
};

StoredCheckpoint decode_checkpoint(Json object);

std::string checkpoint_name(std::string_view vpa, std::string_view container);

/// The whole object, to create it.
std::string encode_checkpoint(const Key& vpa, const Checkpoint& checkpoint, Time now);

/// A JSON patch that replaces the status and snug's annotation. `has_annotations` is whether the stored object has
/// any, as it does once snug has written it.
std::string encode_checkpoint_patch(const Checkpoint& checkpoint, bool has_annotations, Time now);

}  // namespace snug
