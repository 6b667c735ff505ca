#include "cluster/cache/following.h"

#include <nlohmann/json.hpp>

#include "cluster/cache/fields.h"
#include "platform/json/quote.h"
#include "platform/json/time_text.h"

namespace snug {
namespace {

constexpr int following_version = 1;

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
  Following following{.expires = *expires};
  for (const auto& [container, value] : document["cpu"].members()) {
    if (const auto cpu = decode_amount<Millicores>(value); cpu > 0_m) {
      following.cpu.emplace(container, *cpu);
    }
  }
  return following;
} catch (const JsonError&) {
  return std::nullopt;
}

std::string encode_following(const Following& following) {
  nlohmann::json json{{"version", following_version}, {"expires", to_rfc3339(following.expires)}};
  for (const auto& [container, cpu] : following.cpu) {
    json["cpu"][container] = to_string(cpu);
  }
  return json_text(json);
}

}  // namespace snug
