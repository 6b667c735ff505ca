#include "controller/telemetry/metrics.h"

#include <catch2/catch.hpp>

namespace snug::test {

TEST_CASE("a gauge's labels are escaped as the library escapes a counter's") {
  const Labels labels{{"name", "a\"b\\c\nd"}, {"size", "é"}};
  const std::string series = R"({name="a\"b\\c\nd",size="é"} 1)";
  Metrics metrics;
  metrics.counter("counted", "Help.")(labels);
  metrics.gauge("read", "Help.", [&](const Report& report) { report(labels, 1); });
  CHECK_THAT(metrics.text(), Catch::Contains("\ncounted" + series) && Catch::Contains("\nread" + series + "\n"));
}

}  // namespace snug::test
