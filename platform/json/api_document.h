#pragma once

#include <string_view>

#include "platform/json/json.h"

namespace snug {

/// Parses what the API server sent. It serves two things that `JsonDocument` refuses, and one such object must not
/// cost a whole list: floats printed as integers beyond 64 bits, which read as floats, and `managedFields` nested
/// to any depth, whose depths read as null. Throws `JsonError`.
JsonDocument api_document(std::string_view text);

}  // namespace snug
