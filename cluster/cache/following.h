#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/vpa.h"

/// The annotation `snug.vpa/following`: `{"version":1,"expires":"…","cpu":{"app":"250m"},"memory":{"app":"96Mi"}}`.
namespace snug {

/// Empty if it cannot be read, so that the target applies.
std::optional<Following> decode_following(std::string_view text);
std::string encode_following(const Following& following);

}  // namespace snug
