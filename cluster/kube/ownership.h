#pragma once

#include <string>
#include <string_view>

#include "platform/json/json.h"
#include "platform/json/quote.h"

namespace snug {

inline constexpr std::string_view managed_by_label = "app.kubernetes.io/managed-by";
inline constexpr std::string_view install_annotation = "snug.vpa/install";
/// Of a Lease's holder. Upstream keeps the labels of a Lease that it takes back, so only this tells who renews it.
inline constexpr std::string_view holder_prefix = "snug/";

/// The members of `metadata` that mark an object as made by this install of snug.
inline std::string ownership_text(const std::string& install) {
  return R"("labels":{)" + json_quote(managed_by_label) + R"(:"snug"},"annotations":{)" +
         json_quote(install_annotation) + ":" + json_quote(install) + "}";
}

inline bool belongs_to(Json object, const std::string& install) {
  return object["metadata"]["annotations"][install_annotation].text() == install;
}

}  // namespace snug
