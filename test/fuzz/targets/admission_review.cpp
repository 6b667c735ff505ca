#include "controller/admission/reviewer.h"
#include "test/fuzz/fuzz.h"

namespace snug::fuzz {
namespace {

struct Webhook {
  Webhook() { watch(shop(), cache); }

  Cache cache;
  Settings flags;
  Metrics metrics;
  Reviewer reviewer{cache, flags, {.install = "snug", .synced = [] { return true; }}, metrics};
};

}  // namespace

void try_input(std::string_view input) {
  static const Webhook webhook;
  const http::Response response =
      webhook.reviewer.respond({"POST", "/", {{"Content-Type", "application/json"}}, std::string(input)}, noon);
  if (response.status != 200) {
    require(response.status >= 400 && response.status < 500);
    return;
  }
  const JsonDocument asked(input);
  const JsonDocument answer(response.body);
  require(answer["response"]["uid"].text() == asked["request"]["uid"].text());
  require(answer["response"]["allowed"].is_true() || asked["request"]["resource"]["resource"].text() != "pods");
}

}  // namespace snug::fuzz
