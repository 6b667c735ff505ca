#include <catch2/catch.hpp>
#include <regex>

#include "cluster/usage/kubelet_scrape.h"
#include "cluster/usage/pod_names.h"
#include "cluster/usage/prometheus_history.h"
#include "test/unit/loopback.h"

namespace snug::test {
namespace {

using Catch::Contains;
using namespace std::chrono_literals;

const Time start{std::chrono::seconds(1'700'000'000)};

bool named_by(const std::string& kind, const std::string& owner, const std::string& pod) {
  return std::regex_match(pod, std::regex(pod_name_pattern({.kind = kind, .name = owner})));
}

std::string matrix(const std::string& values) {
  return R"({"status": "success", "data": {"resultType": "matrix", "result": [
             {"metric": {"pod": "web-0", "container": "app"}, "values": [)" +
         values + "]}]}}";
}

const std::string no_series = R"({"status": "success", "data": {"result": []}})";

struct Asked {
  PastUsage read(PodsOfWorkload pods = {"shop", {{"apps", "StatefulSet", "web"}}}) {
    connection.address = server.url().to_string() + "/prefix/";
    PrometheusHistory history(connection, options);
    return loop.run(history.read(std::move(pods), start));
  }

  EventLoop loop;
  ScriptedServer server{loop};
  PrometheusOptions connection;
  HistoryOptions options;
};

ContainerReading reading(Duration after, double cpu_seconds, Time started = start - 1h) {
  return {.at = start + after, .started = started, .cpu_seconds = cpu_seconds, .memory_bytes = 1 << 20};
}

TEST_CASE("a workload's past pods are known by their names, and its neighbours' are not") {
  CHECK(named_by("Deployment", "web", "web-7d9f8b6c54-x2k9p"));
  CHECK_FALSE(named_by("Deployment", "web", "web-api-7d9f8b6c54-x2k9p"));
  CHECK_FALSE(named_by("Deployment", "web", "web-exporter-x2k9p"));
  CHECK_FALSE(named_by("Deployment", "web", "web-29455555-x2k9p"));
  CHECK_FALSE(named_by("Deployment", "a.b", "axb-7d9f8b6c54-x2k9p"));
  CHECK(named_by("StatefulSet", "db", "db-12"));
  CHECK_FALSE(named_by("StatefulSet", "db", "db-2-0"));
  CHECK(named_by("DaemonSet", "agent", "agent-x2k9p"));
  CHECK_FALSE(named_by("DaemonSet", "agent", "agent-cache"));
  CHECK(named_by("Job", "load", "load-3-x2k9p"));
  CHECK(named_by("CronJob", "backup", "backup-29455555-x2k9p"));
  CHECK(named_by("CronJob", "backup", "backup-29455555-0-x2k9p"));
  CHECK(pod_name_pattern({.kind = "Cluster", .name = "db"}).empty());
}

TEST_CASE("names that the API server cut short are still known") {
  for (std::size_t length = 44; length <= 63; ++length) {
    const std::string name(length, 'a');
    CAPTURE(length);
    CHECK(named_by("Deployment", name, (name + "-7d9f8b6c54-").substr(0, 58) + "x2k9p"));
    CHECK(named_by("CronJob", name, (name + "-29455555-").substr(0, 58) + "x2k9p"));
    CHECK(named_by("DaemonSet", name, (name + "-").substr(0, 58) + "x2k9p"));
  }
}

TEST_CASE("values that are not numbers are unknown, not zero") {
  Asked prometheus;
  prometheus.server.answer(200, matrix(R"([10, "0.25"], [20, "NaN"], [30, "+Inf"], [40, "-1"], [50], 7)"));
  prometheus.server.answer(200, matrix(R"([10, "NaN"], [20.5, "1048576"])"));
  const auto samples = prometheus.read().at("app").at("web-0");
  REQUIRE(samples.size() == 2);
  CHECK(samples[0].used == Amounts{250_m, std::nullopt});
  CHECK(samples[1].used == Amounts{std::nullopt, 1_Mi});
  CHECK(samples[1].at == Time(20'500ms));

  prometheus.server.answer(200, matrix(R"([10, "NaN"])"));
  prometheus.server.answer(200, no_series);
  CHECK(prometheus.read().empty());
}

TEST_CASE("a query carries the matcher, the headers and the token, and names stay text") {
  Asked prometheus;
  const Folder folder;
  prometheus.connection = {.username = "me",
                           .bearer_token = "outranked",
                           .bearer_token_file = folder.write("token", "from-file\r\n"),
                           .headers = {{"X-Scope-OrgID", "team-a"}}};
  prometheus.options.matcher = R"( {cluster="prod"} )";
  prometheus.server.answer(200, no_series);
  prometheus.server.answer(200, no_series);
  prometheus.read({.ns = R"(a"} or up{b="\)", .names = {"web.*"}});
  const http::Request& request = prometheus.server.requests().at(0);
  CHECK(request.path == "/prefix/api/v1/query_range");
  CHECK(http::header(request.headers, "Authorization") == "Bearer from-file");
  CHECK(http::header(request.headers, "X-Scope-OrgID") == "team-a");
  CHECK_THAT(request.body, Contains(http::escape(R"({namespace="a\"} or up{b=\"\\",pod=~"web\\.\\*",)")) &&
                               Contains(http::escape(R"(,cluster="prod"})")));
}

TEST_CASE("a whole answer is asked for, and a remark on the query does not make it less") {
  Asked prometheus;
  prometheus.server.answer(200, R"({"warnings": ["PromQL info: not a counter"], )" + matrix(R"([10, "1"])").substr(1));
  prometheus.server.answer(200, no_series);
  CHECK(prometheus.read().contains("app"));
  CHECK_THAT(prometheus.server.requests().at(0).body, Contains("partial_response=false"));
}

TEST_CASE("a failing Prometheus is named, with the cause") {
  Asked prometheus;
  const auto [status, body, cause] = GENERATE(table<int, std::string, std::string>({
      {422, R"({"status": "error", "error": "too many samples"})", "too many samples"},
      {200, R"({"status": "success", "warnings": ["store eu-1 is down"]})",
       "only part of the data: store eu-1 is down"},
      {200, R"({"status": "success", "isPartial": true})", "only part of the data"},
      {403, R"({"message": "Missing Authentication Token"})", "a signing proxy"},
      {401, "Unauthorized", "--prometheus-bearer-token-file"},
      {503, "Service Unavailable", "not ready"},
      {200, "<html>Grafana</html>", "not its query API"},
  }));
  prometheus.server.answer(status, body);
  CHECK_THROWS_WITH(prometheus.read(), Contains(prometheus.server.url().to_string()) && Contains(cause));
}

TEST_CASE("a kubelet's lines are read, whatever else they hold") {
  Readings readings;
  for (const char* line : {
           "# TYPE container_cpu_usage_seconds_total counter",
           R"(container_cpu_usage_seconds_total{container="app",namespace="shop",pod="web"} 12.5 1700000000000)",
           R"(container_memory_working_set_bytes{container="app",namespace="shop",pod="web",} 1.048576e+06)",
           R"(container_start_time_seconds{container="app",namespace="shop",pod="web"} 1.6999999e+09)",
           R"(container_cpu_usage_seconds_total{container="",namespace="shop",pod="web"} 99)",
           R"(container_cpu_usage_seconds_total{container="nan",namespace="shop",pod="web"} NaN)",
           R"(container_cpu_usage_seconds_total{container="cut\)",
           R"(container_cpu_usage_seconds_total{)",
           R"(container_cpu_usage_seconds_total)",
       }) {
    read_resource_line(line, start + 1h, readings);
  }
  for (const char* line : {
           R"(container_cpu_cfs_periods_total{container="app",id="a\",pod=\"x}",namespace="shop",pod="web"} 40 2000)",
           R"(container_cpu_cfs_periods_total{container="app",id="dead",namespace="shop",pod="web"} 900 1000)",
           R"(container_cpu_cfs_throttled_periods_total{container="app",namespace="shop",pod="web"} 10 2000)",
           R"(container_cpu_cfs_throttled_periods_total{container="app",namespace="shop",pod="web"} 800 1000)",
       }) {
    read_cadvisor_line(line, readings);
  }
  REQUIRE(readings.size() == 1);
  const UsageSample sample = ContainerMeter().update(readings.at({{"shop", "web"}, "app"}));
  CHECK(sample.at == start);
  CHECK(sample.used == Amounts{125_m, 1_Mi});
  CHECK(sample.throttled == 0.25);
}

TEST_CASE("CPU is the rate between two readings, and unknown before") {
  ContainerMeter meter;
  CHECK(meter.update(reading(0s, 100)).used == Amounts{std::nullopt, 1_Mi});
  CHECK(meter.update(reading(60s, 130)).used.cpu == 500_m);

  SECTION("a repeated reading gives the same sample") {
    const UsageSample again = meter.update(reading(60s, 130));
    CHECK(again.at == start + 60s);
    CHECK(again.used.cpu == 500_m);
  }
  SECTION("after a restart it counts from the new start, even if the counter is higher") {
    CHECK(meter.update(reading(120s, 160, start + 80s)).used.cpu == 4_cores);
  }
  SECTION("a counter that fell with no restart in sight gives no rate") {
    CHECK_FALSE(meter.update(reading(120s, 5)).used.cpu);
    CHECK(meter.update(reading(180s, 11)).used.cpu == 100_m);
  }
  SECTION("a clock that went back gives no rate") { CHECK_FALSE(meter.update(reading(30s, 140)).used.cpu); }
}

}  // namespace
}  // namespace snug::test
