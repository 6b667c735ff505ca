#pragma once

#include <string>

#include "controller/admission/pod_sizing.h"
#include "platform/json/json.h"

namespace snug {

/// The JSON Patch that gives `pod` its sizes, upstream's annotations and snug's record.
std::string pod_patch(Json pod, const PodSizing& sizing);

}  // namespace snug
