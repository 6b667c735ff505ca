#include "cluster/cache/windows.h"

#include "cluster/cache/stored_policy.h"
#include "platform/json/time_text.h"
#include "test/unit/builders.h"

namespace snug::test {
namespace {

SizingPolicy policy_with_windows(const std::string& windows) {
  return *decode_sizing_policy(JsonDocument(R"({"spec":{"disruptionWindows":[)" + windows + "]}}").root()).spec;
}

/// When the windows are next open: `now`, `never` or a time.
std::string opens(const std::string& windows, const std::string& now) {
  const Time at = next_open(policy_with_windows(windows).windows.value(), parse_rfc3339(now).value());
  return at == Time::max() ? "never" : to_rfc3339(at) == now ? "now" : to_rfc3339(at);
}

TEST_CASE("a window goes by the clocks of its time zone, in summer and in winter") {
  const std::string office =
      R"({"days":["Mon","Tue","Wed","Thu"],"from":"09:00","to":"16:00","timeZone":"Europe/Berlin"})";
  CHECK(opens(office, "2026-01-05T07:59:59Z") == "2026-01-05T08:00:00Z");
  CHECK(opens(office, "2026-01-05T14:59:59Z") == "now");
  CHECK(opens(office, "2026-01-05T15:00:00Z") == "2026-01-06T08:00:00Z");
  CHECK(opens(office, "2026-07-06T07:00:00Z") == "now");
  CHECK(opens(office, "2026-07-06T14:00:00Z") == "2026-07-07T07:00:00Z");
  // The clocks go forward over this weekend.
  CHECK(opens(office, "2026-03-26T15:00:00Z") == "2026-03-30T07:00:00Z");
  // Beyond the changes that a zone's file lists, its rule goes on.
  CHECK(opens(office, "2040-07-02T06:00:00Z") == "2040-07-02T07:00:00Z");
}

TEST_CASE("a window over midnight belongs to the day on which it opens, where it is") {
  const std::string night = R"({"days":["Fri"],"from":"22:00","to":"2:00","timeZone":"Pacific/Auckland"})";
  CHECK(opens(night, "2026-01-08T12:00:00Z") == "2026-01-09T09:00:00Z");
  CHECK(opens(night, "2026-01-09T12:59:00Z") == "now");
  CHECK(opens(night, "2026-01-09T13:00:00Z") == "2026-01-16T09:00:00Z");
}

TEST_CASE("an hour that the clocks skip opens nothing, and one that they repeat opens once") {
  const std::string early = R"({"days":["Sun"],"from":"02:00","to":"02:30","timeZone":"Europe/Berlin"})";
  CHECK(opens(early, "2026-03-22T03:00:00Z") == "2026-04-05T00:00:00Z");
  CHECK(opens(early, "2026-10-25T00:15:00Z") == "now");
  CHECK(opens(early, "2026-10-25T01:15:00Z") == "2026-11-01T01:00:00Z");
}

TEST_CASE("what a window leaves out is every day, the whole day, and UTC") {
  CHECK(opens("{}", "2026-01-04T23:59:59Z") == "now");
  CHECK(opens(R"({"days":["Sat"]})", "2026-01-04T00:00:00Z") == "2026-01-10T00:00:00Z");
  CHECK(opens(R"({"from":"23:00"},{"to":"01:00"})", "2026-01-04T01:00:00Z") == "2026-01-04T23:00:00Z");
}

TEST_CASE("a window that cannot be read is shut, and the others still open") {
  const std::string wrong =
      GENERATE(R"({"timeZone":"Mars/Olympus"})", R"({"timeZone":"localtime"})", R"({"timeZone":""})",
               R"({"timeZone":"/usr/share/zoneinfo/UTC"})", R"({"timeZone":"Europe/../UTC"})",
               R"({"timeZone":"Europe"})", R"({"days":["Mon","Monday"]})", R"({"from":"9"})", R"({"to":"24:01"})",
               R"({"from":540})", R"({"from":"9:00","to":"09:00"})");
  CAPTURE(wrong);
  CHECK(policy_with_windows(wrong).problems.size() == 1);
  CHECK(opens(wrong, "2026-01-05T12:00:00Z") == "never");
  CHECK(opens(wrong + R"(,{"from":"13:00"})", "2026-01-05T12:00:00Z") == "2026-01-05T13:00:00Z");
}

}  // namespace
}  // namespace snug::test
