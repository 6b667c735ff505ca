#include <cstdlib>
#include <stdexcept>

#include "model/quantity.h"
#include "model/selector.h"
#include "platform/http/base64.h"
#include "platform/http/proxy.h"
#include "platform/http/url.h"
#include "platform/json/time_text.h"
#include "test/fuzz/fuzz.h"

namespace snug::fuzz {
namespace {

void try_quantity(std::string_view input) {
  const auto quantity = Quantity::parse(input);
  if (!quantity) {
    return;
  }
  require(std::abs(quantity->milli(Rounding::down)) <= std::abs(quantity->milli(Rounding::up)));
  const auto printed = Quantity::parse(quantity->to_string());
  require(printed && printed->milli(Rounding::up) == quantity->milli(Rounding::up));
  require(printed->whole(Rounding::down) == quantity->whole(Rounding::down));
  require(Quantity::parse(to_string(quantity->as<Bytes>())).value().as<Bytes>() == quantity->as<Bytes>());
  require(Quantity::parse(to_string(quantity->as<Millicores>())).value().as<Millicores>() ==
          quantity->as<Millicores>());
}

void try_selector(std::string_view input) {
  const auto selector = parse_selector(input);
  if (!selector) {
    return;
  }
  const auto printed = parse_selector(to_string(*selector));
  require(printed == selector);
  const Labels labels = {{"app", "web"}, {"cores", "8"}, {"tier", ""}};
  require(matches(*printed, labels) == matches(*selector, labels));
}

void try_times(std::string_view input) {
  if (const auto duration = parse_duration(input)) {
    require(parse_duration(to_string(*duration)) == duration);
  }
  if (const auto time = parse_rfc3339(input)) {
    require(parse_rfc3339(to_rfc3339_micro(*time)).value_or(*time) == time);
  }
}

void try_addresses(std::string_view input) {
  static const http::Url server = http::Url::parse("https://10.1.2.3:6443");
  http::bypasses_proxy(server, input);
  try {
    const http::Url url = http::Url::parse(input);
    require(!url.host.empty());
    http::bypasses_proxy(url, ".example.com,10.0.0.0/8,fd00::/8");
  } catch (const std::invalid_argument& error) {
    require(*error.what() != '\0');
  }
}

}  // namespace

/// Every parser of a single value gets every input.
void try_input(std::string_view input) {
  try_quantity(input);
  try_selector(input);
  try_times(input);
  try_addresses(input);
  parse_limit_rules(input);
  if (const auto bytes = http::from_base64(input)) {
    require(http::from_base64(http::to_base64(*bytes)) == bytes);
  }
}

}  // namespace snug::fuzz
