#pragma once

#include <string>

#include "model/new_pod.h"
#include "platform/json/json.h"

namespace snug {

/// The JSON Patch that gives `pod` its sizes, upstream's annotations and snug's record.
std::string pod_patch(Json pod, const Vpa& vpa, const NewPod& sizing);

}  // namespace snug
