#include "model/quantity.h"

#include <cstdlib>

#include "test/fuzz/fuzz.h"

void snug::fuzz::try_input(std::string_view input) {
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
