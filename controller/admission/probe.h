#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "cluster/kube/client.h"
#include "model/object.h"

namespace snug {

/// A probe is a dry-run write of a VPA with this annotation, which names an install. That install's webhook answers
/// by changing the value.
inline constexpr std::string_view probe_annotation = "snug.vpa/probe";
inline constexpr std::string_view probe_answer = "answered";

/// Has the API server call the webhook, by way of the VPA `through`, or of a made-up one if that has no name. Gives
/// what is wrong, if anything.
Task<std::optional<std::string>> probe_admission(kube::Client client, Key through, std::string install);

}  // namespace snug
