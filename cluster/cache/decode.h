#pragma once

#include <optional>
#include <vector>

#include "model/constraints.h"
#include "model/node.h"
#include "model/owner.h"
#include "model/pod.h"
#include "model/vpa.h"
#include "platform/json/json.h"

/// From the API's JSON to the model, keeping only what snug reads. No decoder throws.
namespace snug {

Key decode_key(Json object);
Pod decode_pod(Json pod);
Vpa decode_vpa(Json vpa);
Node decode_node(Json node);
std::vector<LimitRangeItem> decode_limit_range(Json limit_range);
Quota decode_quota(Json quota);
Pdb decode_pdb(Json pdb);
Hpa decode_hpa(Json hpa);
Namespace decode_namespace(Json ns);
std::vector<Condition> decode_conditions(Json object);

/// The items of a list carry no kind, so the caller names it.
Owner decode_owner(Json object, std::string group, std::string kind);

/// The end of the pause that `snug.vpa/pause` asks for. A value that cannot be read pauses too: whoever wrote
/// it wanted snug to stop.
std::optional<Time> decode_pause(Json object);

}  // namespace snug
