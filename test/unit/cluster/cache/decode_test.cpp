#include "cluster/cache/decode.h"

#include "cluster/cache/following.h"
#include "cluster/cache/records.h"
#include "platform/json/time_text.h"
#include "test/unit/builders.h"

namespace snug::test {
namespace {

using namespace std::chrono_literals;

Pod pod_annotated(const std::string& annotations) {
  return decode_pod(JsonDocument(R"({"metadata":{"annotations":{)" + annotations +
                                 R"(}},"spec":{"containers":[{"name":"app"},{"name":"proxy"}]}})")
                        .root());
}

std::optional<Time> pause_of(const std::string& value) {
  return decode_pause(JsonDocument(R"({"metadata":{"annotations":{"snug.vpa/pause":")" + value + "\"}}}").root());
}

TEST_CASE("times read in every RFC 3339 spelling") {
  CHECK(parse_rfc3339("2026-03-02T12:00:00Z") == noon);
  CHECK(parse_rfc3339("2026-03-02 13:30:00+01:30") == noon);
  CHECK(parse_rfc3339("2026-03-02t12:00:00.250000z") == noon + 250ms);
  CHECK(to_rfc3339(*parse_rfc3339("0001-01-01T00:00:00Z")) == "0001-01-01T00:00:00Z");
  CHECK(to_rfc3339_micro(noon + 5ms) == "2026-03-02T12:00:00.005000Z");
  for (const char* text : {"", "2026-03-02", "2026-03-02T12:00:00", "2026-02-30T12:00:00Z", "2026-03-02T12:00:00Zx"}) {
    CHECK(parse_rfc3339(text) == none);
  }
}

TEST_CASE("durations read as in Go and Prometheus") {
  CHECK(parse_duration("1h30m") == 90min);
  CHECK(parse_duration("1.5s") == 1500ms);
  CHECK(parse_duration("8d") == 192h);
  CHECK(parse_duration("0") == 0ms);
  CHECK(to_string(Duration(3'600'250)) == "1h250ms");
  for (const char* text : {"", "5", "-1s", "1x", "infs", "9999999999h"}) {
    CHECK(parse_duration(text) == none);
  }
}

TEST_CASE("no decoder minds a missing field or one of another type") {
  for (const char* text : {"null", "[]", R"({"metadata":3,"spec":{"containers":{},"template":[]},"status":"x"})"}) {
    const JsonDocument odd(text);
    CHECK(decode_pod(odd.root()).containers.empty());
    CHECK(decode_vpa(odd.root()).policies.empty());
    CHECK_FALSE(decode_owner(odd.root(), "example.com", "Thing").pod_template);
    CHECK_FALSE(decode_pdb(odd.root()).selector);
  }
  CHECK_THROWS_AS(JsonDocument(std::string(200, '[') + std::string(200, ']')), JsonError);
}

TEST_CASE("the skip annotation is read as people type it") {
  CHECK(pod_annotated(R"("snug.vpa/skip":" True")").containers[0].skipped);
  CHECK_FALSE(pod_annotated(R"("snug.vpa/skip":"false")").containers[0].skipped);
  const Pod some = pod_annotated(R"("snug.vpa/skip":"other , proxy,")");
  CHECK_FALSE(some.containers[0].skipped);
  CHECK(some.containers[1].skipped);
}

TEST_CASE("a container that admission did not see is unobserved") {
  CHECK(pod_annotated(R"("vpaObservedContainers":"app")").containers[1].unobserved);
  CHECK_FALSE(pod_annotated(R"("vpaObservedContainers":"app, proxy")").containers[1].unobserved);
  CHECK_FALSE(pod_annotated("").containers[1].unobserved);
}

TEST_CASE("a pause that cannot be read still pauses") {
  CHECK(pause_of("true") == Time::max());
  CHECK(pause_of("until monday") == Time::max());
  CHECK(pause_of("2026-03-02T12:00:00Z") == noon);
  CHECK(pause_of("False") == none);
}

TEST_CASE("a policy's minimum rounds up and its maximum down, and zero is no bound") {
  const Vpa decoded = decode_vpa(JsonDocument(R"({"spec":{"targetRef":{"kind":"Deployment","name":"web"},
      "resourcePolicy":{"containerPolicies":[{"containerName":"*","minAllowed":{"memory":"1.2Gi","cpu":0},
      "maxAllowed":{"memory":"1.2Gi","cpu":2},"controlledResources":[]}]}}})")
                                     .root());
  const ContainerPolicy& rule = policy_for(decoded, "app");
  CHECK(rule.min_allowed == Amounts{none, 1288490189_B});
  CHECK(rule.max_allowed == Amounts{2_cores, 1288490188_B});
  CHECK(rule.controlled == PerResource<bool>{});
  CHECK(decoded.target.group == "apps");
}

TEST_CASE("a surge in percent rounds up, and a partition holds the template back") {
  const auto owner = [](const char* text) { return decode_owner(JsonDocument(text).root(), "apps", "Deployment"); };
  CHECK(owner(R"({"spec":{"replicas":5,"strategy":{"rollingUpdate":{"maxSurge":"25%"}}}})").surge == 2);
  CHECK(owner(R"({"spec":{"replicas":5,"strategy":{"rollingUpdate":{"maxSurge":3}}}})").surge == 3);
  CHECK(owner(R"({"spec":{"updateStrategy":{"rollingUpdate":{"partition":1}}}})").holds_back_template);
  CHECK_FALSE(owner(R"({"spec":{"updateStrategy":{"rollingUpdate":{"partition":0}}}})").holds_back_template);
}

TEST_CASE("only a utilisation target ties an HPA to the request") {
  const Hpa hpa = decode_hpa(JsonDocument(R"({"spec":{"metrics":[
      {"type":"Resource","resource":{"name":"memory","target":{"type":"AverageValue","averageValue":"1Gi"}}},
      {"type":"ContainerResource","containerResource":{"name":"cpu","container":"app",
       "target":{"type":"Utilization","averageUtilization":70}}}]}})")
                                 .root());
  CHECK(hpa.utilisation == ByName<PerResource<bool>>{{"app", {.cpu = true}}});
}

TEST_CASE("a record reads back as it was written, with values of zero too") {
  const PodRecord record{.raises = {{"app", {.since = noon}}},
                         .refusals = {{.at = noon, .count = 0}},
                         .failures = Failures{.last = noon, .count = 0}};
  const Decoded<PodRecord> read = decode_pod_record(encode(record));
  CHECK(read.problem.empty());
  CHECK((read.record == record));
}

TEST_CASE("the following annotation keeps its format") {
  const std::string text = R"({"cpu":{"app":"250m"},"expires":"2026-03-02T12:00:00Z","version":1})";
  const Following following{.cpu = {{"app", 250_m}}, .expires = noon};
  CHECK(encode_following(following) == text);
  CHECK(decode_following(text) == following);
  CHECK(decode_following(R"({"cpu":{"app":"250m"},"expires":"2026-03-02T12:00:00Z","version":2})") == none);
  CHECK(decode_following("{") == none);
}

}  // namespace
}  // namespace snug::test
