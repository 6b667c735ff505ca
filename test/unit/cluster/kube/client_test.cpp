#include "cluster/kube/client.h"

#include <fmt/core.h>

#include <catch2/catch.hpp>

#include "cluster/kube/leader.h"
#include "cluster/kube/throttle.h"
#include "cluster/kube/watch.h"
#include "platform/http/clock.h"
#include "platform/json/api_document.h"
#include "test/unit/loopback.h"

// These are the faults that a real API server cannot be made to show on demand.
namespace snug::test {
namespace {

using Catch::Contains;
using namespace std::chrono_literals;
using Strings = std::vector<std::string>;

struct Api {
  kube::Reply send(kube::Request request) { return loop.run(client.send(std::move(request))); }
  bool asked(std::size_t times) {
    return eventually(loop, [&] { return server.requests().size() >= times; });
  }
  std::string path(std::size_t index) const { return server.requests().at(index).path; }

  EventLoop loop;
  ScriptedServer server{loop};
  kube::Client client{{.origin = "the test's kubeconfig", .server = server.url()}};
};

std::string object(const std::string& name, int version) {
  return fmt::format(R"({{"metadata": {{"name": "{}", "resourceVersion": "{}"}}}})", name, version);
}

std::string page(const std::string& items, int version, const std::string& next = "") {
  return fmt::format(
      R"({{"kind": "PodList", "metadata": {{"resourceVersion": "{}", "continue": "{}"}}, "items": [{}]}})", version,
      next, items);
}

std::string event(const std::string& type, const std::string& body) {
  return fmt::format("{{\"type\": \"{}\", \"object\": {}}}\n", type, body);
}

/// A response that has begun, and not ended.
std::string streaming(const std::string& lines) {
  return fmt::format("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n{:x}\r\n{}\r\n", lines.size(), lines);
}

struct Watched : Api {
  explicit Watched(Duration window = 1min, const std::string& version_source = "")
      : watch(loop.executor(), client, {.path = "/api/v1/pods", .version_source = version_source},
              {.changed = [this](Json pod) { note("+", pod); },
               .removed = [this](Json pod) { note("-", pod); },
               .list_begin = [this] { seen.emplace_back("["); },
               .list_end = [this] { seen.emplace_back("]"); },
               .failed = [this](const kube::Reply& reply) { failures.push_back(reply.describe()); }},
              window) {}

  void note(const std::string& sign, Json pod) {
    if (pod["metadata"]["name"].text() == "bad") {
      throw std::runtime_error("undecodable");
    }
    if (pod["metadata"]["name"].text() == "slow") {
      ::usleep(600'000);
    }
    seen.push_back(sign + pod["metadata"]["name"].string());
  }

  Strings seen;
  Strings failures;
  kube::Watch watch;
};

Task<> pass(kube::Throttle& throttle, bool urgent, std::string& order) {
  co_await throttle.enter(urgent);
  order += urgent ? 'U' : 'r';
  throttle.leave(urgent);
}

Task<> send_into(kube::Client client, kube::Request request, std::optional<kube::Reply>& reply) {
  reply = co_await client.send(std::move(request));
}

std::string lease(const std::string& holder, const std::string& renewed, int seconds = 1) {
  return fmt::format(R"({{"metadata": {{"resourceVersion": "7"}},
      "spec": {{"holderIdentity": "{}", "renewTime": "{}", "leaseDurationSeconds": {}}}}})",
                     holder, renewed, seconds);
}

const kube::LeaderOptions quick_election{true, 1s, 600ms, 20ms};

TEST_CASE("names stay one segment of a path") {
  CHECK(kube::path_of("v1", "", "nodes") == "/api/v1/nodes");
  CHECK(kube::path_of("apps/v1", "shop", "deployments", "../x?y", "scale") ==
        "/apis/apps/v1/namespaces/shop/deployments/..%2Fx%3Fy/scale");
}

TEST_CASE("a failure carries the server's Status, or the start of whatever came instead") {
  Api api;
  api.server.answer(403, R"({"reason": "Forbidden", "message": "too\nbig",
                             "details": {"causes": [{"reason": "NodeCapacity"}]}})");
  api.server.answer(502, "<html>Bad gateway</html>\n");
  const kube::Reply refused = api.send(kube::patch("/pod?x=1", kube::Patch::strategic, "{}"));
  CHECK(refused.has_cause("NodeCapacity"));
  CHECK(refused.describe() == "PATCH /pod: 403 Forbidden: too big");
  CHECK(http::header(api.server.requests()[0].headers, "Content-Type") == "application/strategic-merge-patch+json");
  CHECK(api.send(kube::get("/pod")).describe() == "GET /pod: 502: <html>Bad gateway</html>");
}

TEST_CASE("a write is repeated only when the server says that it did nothing") {
  Api api;
  const http::Headers later = {{"Retry-After", "1"}};
  kube::Request write = kube::post("/eviction", "{}");
  std::size_t sent = 1;
  int status = 429;
  SECTION("throttled") {
    api.server.answer(429, "Too many requests", later);
    sent = 2;
    status = 201;
  }
  SECTION("throttled, when the caller wants one try") {
    api.server.answer(429, "Too many requests", later);
    write.once = true;
  }
  SECTION("refused by a PodDisruptionBudget") {
    api.server.answer(429, R"({"details": {"causes": [{"reason": "DisruptionBudget"}]}})", later);
  }
  SECTION("timed out inside the server") { api.server.answer(status = 504, "{}", later); }
  SECTION("its reply lost") {
    api.server.answer("", true);
    status = 0;
  }
  SECTION("a success without an object, which no API server sends") {
    api.server.answer(200, "");
    status = 0;
  }
  api.server.answer(201, "{}");
  const kube::Reply reply = api.send(write);
  CHECK(reply.status == status);
  CHECK(reply.sent);
  CHECK(api.server.requests().size() == sent);
}

TEST_CASE("huge numbers and deep nesting cost nothing around them") {
  const std::string deep = std::string(5000, '[') + R"("]")" + std::string(5000, ']');
  const std::string items = R"(295147905179352830000, -10000000000000000000, 9007199254740993, "\"[[", true, )" + deep;
  const JsonDocument document = api_document(R"({"items": [)" + items + R"(], "after": "295147905179352830000"})");
  const std::vector<Json> read = document["items"].items();
  REQUIRE(read.size() == 6);
  CHECK(read[0].number() == 0x1p68);
  CHECK(read[1].number() == -1e19);
  CHECK(read[2].integer() == 9007199254740993);
  CHECK(read[3].text() == "\"[[");
  CHECK(document["after"].text() == "295147905179352830000");
  CHECK_THROWS_AS(api_document(deep.substr(0, 9000)), JsonError);
}

TEST_CASE("the server's clock is followed once it is clearly off, and not to and fro") {
  const Time start = Time(1'800'000'000s);
  ClockOffset offset;
  const auto hear = [&](Duration at, Duration ahead, Duration took = 0s) {
    offset.hear(start + at + ahead, start + at, start + at + took);
    return std::chrono::floor<std::chrono::seconds>(offset.value());
  };
  SECTION("a slow reply, or a frozen process, is no skew") { CHECK(hear(0s, 2s, 10min) == 0s); }
  SECTION("servers that disagree") {
    for (Duration at = 0s; at < 2min; at += 10s) {
      CHECK(hear(at, 4min) == 4min);
      CHECK(hear(at + 5s, 0s) == 4min);
    }
  }
  SECTION("a clock that is put right") {
    CHECK(hear(0s, -4min) == -4min);
    CHECK(hear(10s, 1s) == -4min);
    CHECK(hear(40s, 1s) == 0s);
  }
}

TEST_CASE("a read-only client sends reads and server-side dry runs, and no other write") {
  Api api;
  Strings counted;
  const auto count = [&](std::string_view method, int status, Duration) {
    counted.push_back(fmt::format("{} {}", method, status));
  };
  api.client = kube::Client(api.client.config(), {.read_only = true, .observe = count});
  api.server.answer(200, "{}");
  api.server.answer(200, "{}");
  CHECK(api.send(kube::remove("/pod")).held_back);
  CHECK(api.send(kube::get("/pod")).ok());
  CHECK(api.send(kube::dry_run(kube::put("/pod", "{}"))).ok());
  CHECK(api.path(1) == "/pod?dryRun=All");
  CHECK(counted == Strings{"GET 200", "PUT 200"});
}

TEST_CASE("a write that was waiting when its leader was deposed never leaves") {
  Api api;
  bool leading = true;
  const kube::Client guarded = api.client.guarded_by([&] { return leading; });
  api.server.answer(429, "", {{"Retry-After", "1"}});
  std::optional<kube::Reply> reply;
  spawn(api.loop.executor(), send_into(guarded, kube::post("/eviction", "{}"), reply));
  REQUIRE(api.asked(1));
  leading = false;
  REQUIRE(eventually(api.loop, [&] { return reply.has_value(); }));
  CHECK(reply->held_back);
  CHECK(api.server.requests().size() == 1);

  api.server.answer(200, "{}");
  CHECK(api.loop.run(guarded.send(kube::get("/pod"))).ok());
}

TEST_CASE("urgent requests go ahead of routine ones, and the rate holds for both together") {
  EventLoop loop;
  const Instant began = steady_now();
  kube::Throttle throttle(20, 2);
  std::string order;
  for (const bool urgent : {false, false, false, false, true, true, true}) {
    spawn(loop.executor(), pass(throttle, urgent, order));
  }
  REQUIRE(eventually(loop, [&] { return order.size() == 7; }));
  CHECK(order == "rrUUUrr");
  CHECK(steady_now() - began >= 250ms);
}

TEST_CASE("an urgent request gets a connection while routine ones hang") {
  Api api;
  std::optional<kube::Reply> unanswered;
  for (int i = 0; i < 20; ++i) {
    spawn(api.loop.executor(), send_into(api.client, kube::get("/slow"), unanswered));
  }
  REQUIRE(api.asked(8));
  api.server.answer(200, "{}");
  CHECK(api.send(kube::urgent(kube::get("/now"))).ok());
  CHECK(api.server.requests().size() == 9);
}

TEST_CASE("a watch lists in pages, skips a bad object, and resumes after the last whole event") {
  Watched api;
  api.server.answer(200, page(object("a", 1) + "," + object("bad", 2), 5, "next+page"));
  api.server.answer(200, page(object("b", 3), 5));
  api.server.answer(streaming(event("DELETED", object("a", 6)) + event("BOOKMARK", object("", 9)) +
                              event("ADDED", object("cut", 10)).substr(0, 60)),
                    true);
  api.server.answer(streaming(event("ADDED", object("c", 10))));
  REQUIRE(eventually(api.loop, [&] { return api.seen.size() == 6 && api.watch.fresh(); }));
  CHECK(api.seen == Strings{"[", "+a", "+b", "]", "-a", "+c"});
  CHECK_THAT(api.path(1), Contains("continue=next%2Bpage"));
  CHECK_THAT(api.path(2), Contains("resourceVersion=5&allowWatchBookmarks=true"));
  CHECK_THAT(api.path(3), Contains("resourceVersion=9&"));
  CHECK_FALSE(api.watch.last_error());
}

TEST_CASE("a watch lists again when its version is of no more use") {
  Watched api;
  api.server.answer(200, page(object("a", 1), 5));
  SECTION("410 as an event") { api.server.answer(streaming(event("ERROR", R"({"code": 410})"))); }
  SECTION("410 as a status") { api.server.answer(410, "{}"); }
  SECTION("the kind was deleted") { api.server.answer(404, "404 page not found"); }
  SECTION("etcd was restored") {
    api.server.answer(504, R"({"details": {"causes": [{"reason": "ResourceVersionTooLarge"}]}})");
  }
  SECTION("an event was garbled") { api.server.answer(streaming("{\"type\n")); }
  api.server.answer(200, page(object("b", 20), 20, "more"));
  REQUIRE(api.asked(4));
  CHECK(api.seen == Strings{"[", "+a", "]", "[", "+b"});
  CHECK(api.watch.synced());
  CHECK_FALSE(api.watch.fresh());
}

TEST_CASE("a list that fails or is no list has no end, so nothing is swept") {
  Watched api;
  api.server.answer(200, page(object("a", 1), 5, "more"));
  api.server.answer(410, "{}");
  api.server.answer(200, "<html>Please log in</html>");
  REQUIRE(api.asked(4));
  CHECK(api.seen == Strings{"[", "+a", "[", "["});
  CHECK_THAT(api.path(2), !Contains("continue"));
  CHECK_FALSE(api.watch.synced());
}

TEST_CASE("a silent watch stops being fresh, and is opened again") {
  Watched api(100ms);
  api.server.answer(200, page("", 5));
  api.server.answer(streaming(event("ADDED", object("a", 6))));
  REQUIRE(eventually(api.loop, [&] { return api.seen.size() == 3; }));
  CHECK(api.watch.fresh());
  REQUIRE(api.asked(3));
  CHECK_FALSE(api.watch.fresh());
  CHECK_THAT(api.failures.at(0), Contains("timed out"));
  CHECK_THAT(api.path(2), Contains("resourceVersion=6&"));
}

TEST_CASE("a watch without bookmarks moves on to the version from before a window that it saw to its end") {
  Watched api(500ms, "/version");
  const std::string end = "0\r\n\r\n";
  api.server.answer(200, page("", 5));
  api.server.answer(200, page("", 20));
  std::string next;
  SECTION("if that window was quiet") {
    api.server.answer(streaming(event("ADDED", object("slow", 5))) + end);
    next = "resourceVersion=20&";
  }
  SECTION("but not back from a later event") {
    api.server.answer(streaming(event("ADDED", object("slow", 25))) + end);
    next = "resourceVersion=25&";
  }
  SECTION("nor past what a broken watch may have missed") {
    api.server.answer(streaming(event("ADDED", object("a", 5))), true);
    next = "resourceVersion=5&";
  }
  api.server.answer(200, page("", 30));
  REQUIRE(api.asked(5));
  CHECK(api.path(1) == "/version");
  CHECK_THAT(api.path(2), Contains("resourceVersion=5&"));
  CHECK_THAT(api.path(4), Contains(next));
}

TEST_CASE("a stopped watch calls no handler") {
  Watched api;
  api.server.answer(200, page(object("a", 1), 5));
  REQUIRE(eventually(api.loop, [&] { return !api.seen.empty(); }));
  api.watch.stop();
  const Strings before = api.seen;
  api.server.answer(streaming(event("ADDED", object("b", 6))));
  api.loop.run(sleep(20ms));
  CHECK(api.seen == before);
  CHECK(api.failures.empty());
}

TEST_CASE("a lease expires by how long it is seen unchanged, whatever its holder's clock says") {
  EventLoop loop;
  int renewals = 0;
  bool renewing = true;
  std::string claimed;
  const auto api = [&](const http::Request& request) {
    if (request.method == "PUT") {
      claimed = request.body;
      return http::Response{.body = claimed};
    }
    // Far in the past while it lives, and far in the future once it is dead.
    return http::Response{.body = lease("other", renewing ? fmt::format("2001-01-01T00:00:00.{:06}Z", ++renewals)
                                                          : "2201-01-01T00:00:00.000000Z")};
  };
  const http::Server server(loop.executor(), {"127.0.0.1:0"}, api);
  const kube::Leader leader(loop.executor(), kube::Client({.server = loopback(server.port())}), quick_election, {});
  loop.run(sleep(1200ms));
  CHECK(claimed.empty());

  renewing = false;
  const Instant died = steady_now();
  REQUIRE(eventually(loop, [&] { return leader.is_leader(); }));
  CHECK(steady_now() - died >= 1s);
  CHECK_THAT(claimed, Contains(R"("resourceVersion":"7")") && Contains(R"("app.kubernetes.io/managed-by":"snug")"));

  // Frozen: time passes, and the loop does not run.
  ::usleep(600'000);
  CHECK_FALSE(leader.is_leader());
}

TEST_CASE("election flags that contradict each other are refused") {
  Api api;
  CHECK_THROWS_WITH(kube::Leader(api.loop.executor(), api.client, {true, 10s, 10s, 2s}, {}),
                    Contains("--leader-elect-lease-duration must exceed"));
}

}  // namespace
}  // namespace snug::test
