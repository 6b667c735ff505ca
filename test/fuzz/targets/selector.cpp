#include "model/selector.h"

#include "test/fuzz/fuzz.h"

void snug::fuzz::try_input(std::string_view input) {
  const auto selector = parse_selector(input);
  if (!selector) {
    return;
  }
  const auto printed = parse_selector(to_string(*selector));
  require(printed == selector);
  const Labels labels = {{"app", "web"}, {"cores", "8"}, {"tier", ""}};
  require(matches(*printed, labels) == matches(*selector, labels));
}
