#include "cluster/cache/following.h"

#include <nlohmann/json.hpp>

#include "cluster/cache/fields.h"
#include "platform/json/quote.h"
#include "platform/json/time_text.h"

namespace snug {
namespace {

constexpr int following_version = 1;

template <Unit U>
ByName<U> decode_followed(Json list) {
  ByName<U> requests;
  for (const auto& [container, value] : list.members()) {
    if (const auto request = decode_amount<U>(value); request > U{}) {
      requests.emplace(container, *request);
    }
  }
  return requests;
}

}  // namespace

std::optional<Following> decode_following(std::string_view text) try {
  if (text.empty()) {
    return std::nullopt;
  }
  const JsonDocument document(text);
  const auto expires = document["expires"].time();
  if (document["version"].integer() != following_version || !expires) {
    return std::nullopt;
  }
  return Following{.cpu = decode_followed<Millicores>(document["cpu"]),
                   .expires = *expires,
                   .memory = decode_followed<Bytes>(document["memory"]),
                   .memory_to_start = decode_followed<Bytes>(document["memoryToStart"])};
} catch (const JsonError&) {
  return std::nullopt;
}

std::string encode_following(const Following& following) {
  nlohmann::json json{{"version", following_version}, {"expires", to_rfc3339(following.expires)}};
  const auto add = [&](const char* key, const auto& requests) {
    for (const auto& [container, request] : requests) {
      json[key][container] = to_string(request);
    }
  };
  add("cpu", following.cpu);
  add("memory", following.memory);
  add("memoryToStart", following.memory_to_start);
  return json_text(json);
}

}  // namespace snug
