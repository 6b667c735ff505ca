#include <catch2/catch.hpp>

#include "platform/http/base64.h"
#include "platform/http/client.h"
#include "platform/http/proxy.h"
#include "platform/http/server.h"
#include "platform/http/tls_stream.h"
#include "test/unit/loopback.h"

namespace snug::test {
namespace {

using Catch::Contains;
using Catch::EndsWith;
using Catch::StartsWith;
using namespace std::chrono_literals;

http::Response echo(const http::Request& request) {
  if (request.without_query() == "/throw") {
    throw std::runtime_error("a handler's fault");
  }
  return {.body = request.method + " " + request.path + " " + request.body};
}

/// A server, and a person at a raw socket.
struct Served {
  explicit Served(http::ServerLimits limits = {})
      : server(loop.executor(), {.address = "127.0.0.1:0", .limits = limits}, echo) {}

  http::Connection type(const std::string& bytes) {
    auto connection = loop.run(http::Connection::open("127.0.0.1", std::to_string(server.port()), steady_now() + 20s));
    loop.run(connection.send(bytes));
    return connection;
  }

  std::string until_closed(http::Connection connection) {
    while (loop.run(connection.receive())) {
    }
    return connection.received();
  }

  http::Response get(const std::string& path = "/") {
    return loop.run(http::Client({loopback(server.port())}).send({.path = path}));
  }

  EventLoop loop;
  http::Server server;
};

Task<> count_while_sleeping(int& running, int& most) {
  most = std::max(most, ++running);
  co_await sleep(2ms);
  --running;
}

Task<> hold_for_ever(std::shared_ptr<int> held) {
  co_await sleep(Duration::max());
  ++*held;
}

Task<> stop_soon(EventLoop& loop) {
  co_await yield();
  loop.stop();
}

TEST_CASE("a signal keeps one notification that nobody waited for") {
  EventLoop loop;
  Signal signal;
  signal.notify();
  signal.notify();
  CHECK(loop.run(signal.wait(1h)));
  CHECK_FALSE(loop.run(signal.wait(1ms)));
}

TEST_CASE("concurrent work stays within its width, and all of it is awaited") {
  EventLoop loop;
  int running = 0;
  int most = 0;
  std::size_t sum = 0;
  loop.run(for_each_concurrently(10, 3, [&](std::size_t index) {
    sum += index;
    return count_while_sleeping(running, most);
  }));
  CHECK(most == 3);
  CHECK(running == 0);
  CHECK(sum == 45);
}

TEST_CASE("stopping the loop destroys unfinished tasks, even when the farewell hangs") {
  EventLoop loop;
  const auto held = std::make_shared<int>(0);
  spawn(loop.executor(), hold_for_ever(held));
  spawn(loop.executor(), stop_soon(loop));
  loop.run_until_stopped([&] { return hold_for_ever(held); }, 10ms);
  CHECK(held.use_count() == 1);
  CHECK(*held == 0);
}

TEST_CASE("URLs are read as people type them") {
  CHECK(http::Url::parse("HTTPS://[fd00::1]:6443/k8s/c-1/").to_string() == "https://[fd00::1]:6443/k8s/c-1");
  CHECK(http::Url::parse("https://[fd00::1]").host == "fd00::1");
  CHECK(http::Url::parse("prometheus:9090").authority() == "prometheus:9090");
  CHECK(http::Url::parse("api.test", "https").port == "443");
  CHECK(http::Url::parse("http://me:p%40ss@proxy:3128").password == "p@ss");
  CHECK(http::Url::parse("http://me:secret@proxy:3128").to_string() == "http://proxy:3128");
  for (const char* bad : {"", "http://", "ftp://host", "http://host:99999", "http://a b", "http://host:port"}) {
    CAPTURE(bad);
    CHECK_THROWS_AS(http::Url::parse(bad), std::invalid_argument);
  }
}

TEST_CASE("text stays text in a query and in a header") {
  CHECK(http::with_query("/p?a=1", {{"b", "x&y=z +/#"}, {"empty", ""}}) == "/p?a=1&b=x%26y%3Dz%20%2B%2F%23");
  EventLoop loop;
  ScriptedServer server(loop);
  CHECK_THROWS_WITH(loop.run(http::Client({server.url()}).send({.path = "/", .headers = {{"A", "b\r\nC: d"}}})),
                    Contains("does not allow"));
  CHECK(server.connections() == 0);
}

TEST_CASE("base64 round-trips at every padding") {
  for (const std::string bytes : {"", "a", "ab", "abc", "abcd"}) {
    CHECK(http::from_base64(http::to_base64(bytes)) == bytes);
  }
  CHECK(http::from_base64("YW\r\n Jj\n") == "abc");
  CHECK_FALSE(http::from_base64("-----BEGIN"));
  CHECK_FALSE(http::from_base64("===="));
}

TEST_CASE("NO_PROXY takes names, domains, addresses and ranges") {
  const auto bypasses = [](const char* url) {
    return http::bypasses_proxy(http::Url::parse(url), "corp.test, .svc,,10.96.0.0/12,fd00::/8,one.test:8443");
  };
  for (const char* url : {"corp.test", "api.corp.test", "a.b.svc", "10.111.0.1", "[fd12::1]", "one.test:8443",
                          "localhost", "127.0.0.2", "[::1]"}) {
    CHECK(bypasses(url));
  }
  for (const char* url : {"notcorp.test", "10.112.0.1", "[fe80::1]", "one.test"}) {
    CHECK_FALSE(bypasses(url));
  }
}

TEST_CASE("the server answers pipelined, chunked and HEAD requests") {
  Served served;
  const std::string answers =
      served.until_closed(served.type("POST /a HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n"
                                      "HEAD /b HTTP/1.1\r\nConnection: close\r\n\r\n"));
  CHECK_THAT(answers, Contains("\r\n\r\nPOST /a hiHTTP/1.1 200") && EndsWith("Connection: close\r\n\r\n"));
}

TEST_CASE("a handler's exception is a 500, and the server goes on") {
  Served served;
  CHECK(served.get("/throw").status == 500);
  CHECK(served.get("/next").body == "GET /next ");
}

TEST_CASE("input past a limit is refused without waiting for the rest") {
  Served served({.body_bytes = 1000, .header_bytes = 1000, .request_time = 1h});
  const std::string chunked = "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";
  const auto answer = [&](const std::string& bytes) { return served.until_closed(served.type(bytes)); };
  CHECK_THAT(answer("POST / HTTP/1.1\r\nContent-Length: 1001\r\n\r\n"), StartsWith("HTTP/1.1 413"));
  CHECK_THAT(answer(chunked + "fffff\r\n" + std::string(1001, 'x')), StartsWith("HTTP/1.1 413"));
  CHECK_THAT(answer("GET / HTTP/1.1\r\nA: " + std::string(1001, 'x')), StartsWith("HTTP/1.1 431"));
  CHECK_THAT(answer(chunked + "1;" + std::string(1001, 'x')), StartsWith("HTTP/1.1 431"));
  CHECK_THAT(answer("not http\r\n\r\n"), StartsWith("HTTP/1.1 400"));
}

TEST_CASE("a client that sends a whole oversized body still reads its 413") {
  Served served;
  const http::Client client({loopback(served.server.port())});
  CHECK(served.loop.run(client.send({"POST", "/", {}, std::string(5 << 20, 'x')})).status == 200);
  CHECK(served.loop.run(client.send({"POST", "/", {}, std::string((5 << 20) + 1, 'x')})).status == 413);
}

TEST_CASE("a stalled request gets 408, and an idle connection is closed without a word") {
  Served served({.request_time = 200ms, .idle_time = 20ms});
  CHECK_THAT(served.until_closed(served.type("GET / HT")), StartsWith("HTTP/1.1 408"));
  CHECK_THAT(served.until_closed(served.type("GET /x HTTP/1.1\r\n\r\n")), EndsWith("GET /x "));
}

TEST_CASE("slow clients do not starve others") {
  Served served({.connections = 4, .request_time = 1h});
  std::vector<http::Connection> slow;
  slow.reserve(6);
  for (int i = 0; i < 6; ++i) {
    slow.push_back(served.type("GET / HT"));
  }
  CHECK(served.get().status == 200);
  CHECK_THAT(served.until_closed(slow.front()), StartsWith("HTTP/1.1 429") && Contains("more than 4 connections"));
  CHECK(slow.back().quiet());
}

TEST_CASE("requests that come together wait for their turn, and those past the limit overflow") {
  EventLoop loop;
  const http::Server server(loop.executor(),
                            {.address = "127.0.0.1:0",
                             .limits = {.waiting = 3, .request_time = 1h},
                             .overflow = [](const http::Request&) { return http::Response{.body = "overflow"}; }},
                            echo);
  const auto is_answered = [&](http::Connection& connection, std::string_view ending) {
    connection.received().clear();
    return loop.run(connection.receive()) && connection.received().ends_with(ending);
  };
  std::vector<http::Connection> clients;
  for (int i = 0; i < 20; ++i) {
    clients.push_back(loop.run(http::Connection::open("127.0.0.1", std::to_string(server.port()), steady_now() + 1h)));
    loop.run(clients.back().send("GET /alone HTTP/1.1\r\n\r\n"));
    REQUIRE(is_answered(clients.back(), "GET /alone "));
  }
  const std::string request = "GET /together HTTP/1.1\r\n\r\n";
  loop.run(for_each_concurrently(20, 20, [&](std::size_t index) { return clients[index].send(request); }));
  int in_turn = 0;
  for (http::Connection& client : clients) {
    if (is_answered(client, "GET /together ")) {
      ++in_turn;
    } else {
      CHECK_THAT(client.received(), EndsWith("overflow"));
    }
  }
  CHECK(in_turn >= 4);
  CHECK(in_turn < 20);
}

TEST_CASE("a handshake message may announce only so much, however it is cut into records") {
  using namespace std::string_literals;
  const auto record = [](char type, const std::string& content) {
    return type + "\3\1\0"s + static_cast<char>(content.size()) + content;
  };
  const auto admits = [](const std::string& bytes) {
    http::HelloLimit limit;
    return std::ranges::all_of(bytes, [&](const char& each) { return limit.admits({&each, 1}); });
  };
  const std::string small = record(22, "\1\0\0\2hi"s);
  const std::string large = "\1\0\x40\1"s;
  CHECK(admits(small + record(20, "\1") + record(23, large) + record(22, "\1\0\x40\0"s)));
  CHECK_FALSE(admits(record(22, large)));
  CHECK_FALSE(admits(record(22, large.substr(0, 2)) + record(22, "") + record(22, large.substr(2))));
  CHECK_FALSE(admits(small + record(20, "\1") + record(22, large)));
}

TEST_CASE("when unfinished requests fill the buffer, the largest is refused") {
  Served served({.buffered_bytes = 1000, .request_time = 1h});
  const std::string head = "POST / HTTP/1.1\r\nConnection: close\r\nContent-Length: 900\r\n\r\n";
  const auto large = served.type(head + std::string(800, 'x'));
  auto small = served.type(head + std::string(300, 'x'));
  CHECK_THAT(served.until_closed(large), StartsWith("HTTP/1.1 429"));
  served.loop.run(small.send(std::string(600, 'x')));
  CHECK_THAT(served.until_closed(small), StartsWith("HTTP/1.1 200"));
}

TEST_CASE("draining finishes the request under way and takes no new one") {
  Served served;
  auto under_way = served.type("POST / HTTP/1.1\r\nContent-Length: 2\r\n\r\nh");
  REQUIRE(served.get().status == 200);
  spawn(served.loop.executor(), served.server.drain());
  served.loop.run(sleep(5ms));
  CHECK_THROWS_AS(served.get(), http::Error);
  served.loop.run(under_way.send("i"));
  CHECK_THAT(served.until_closed(under_way), Contains("Connection: close") && EndsWith("hi"));
}

TEST_CASE("an address that cannot be used is named") {
  Served served;
  const std::string taken = "127.0.0.1:" + std::to_string(served.server.port());
  const auto listen = [&](const std::string& address) { http::Server(served.loop.executor(), {address}, echo); };
  CHECK_THROWS_WITH(listen(taken), Contains(taken) && Contains("in use"));
  CHECK_THROWS_WITH(listen("127.0.0.1"), Contains("HOST:PORT"));
  CHECK_THROWS_WITH(listen("127.0.0.1:70000"), Contains("HOST:PORT"));
}

TEST_CASE("TLS trusts only the given authority, checks the name, and follows a new certificate") {
  EventLoop loop;
  const KeyPair first = self_signed("IP:127.0.0.1,DNS:api.test");
  const KeyPair second = self_signed();
  http::Server server(loop.executor(), {"127.0.0.1:0", true}, echo);
  server.set_tls({first.certificate, first.key});
  const auto client = [&](const KeyPair& trusted, const std::string& name = "") {
    return http::Client({loopback(server.port(), "https"), make_context(http::ClientTls{trusted.certificate}), name});
  };
  const auto status = [&](const http::Client& through) { return loop.run(through.send({.path = "/"})).status; };

  const http::Client kept_alive = client(first);
  CHECK(status(kept_alive) == 200);
  CHECK(status(client(first, "api.test")) == 200);
  CHECK_THROWS_WITH(status(client(first, "other.test")), Contains("hostname mismatch"));
  CHECK_THROWS_WITH(status(client(first, "127.0.0.2")), Contains("IP address mismatch"));
  CHECK_THROWS_WITH(status(client(second)), Contains("not trusted"));

  CHECK_THROWS_AS(server.set_tls({second.certificate, first.key}), http::TlsError);
  CHECK_THROWS_AS(server.set_tls({second.certificate, second.key, "tls1_2", {"NO_SUCH"}}), http::TlsError);
  CHECK(status(client(first)) == 200);

  server.set_tls({second.certificate, second.key, "tls1_2", {"NO_SUCH", "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305"}});
  CHECK(status(client(second)) == 200);
  CHECK(status(kept_alive) == 200);
}

TEST_CASE("after a kept-alive connection dies, a GET is sent again and a write is not") {
  EventLoop loop;
  ScriptedServer server(loop);
  const http::Client client({server.url()});
  server.answer(200, "first");
  server.answer("", true);
  server.answer(200, "second");
  server.answer("", true);
  server.answer(200, "never asked for");
  CHECK(loop.run(client.send({.path = "/"})).body == "first");
  CHECK(loop.run(client.send({.path = "/"})).body == "second");
  CHECK_THROWS_WITH(loop.run(client.send({"POST", "/"})), Contains("without an answer"));
  CHECK(server.requests().size() == 4);
  CHECK(server.connections() == 2);
}

TEST_CASE("a write is not entrusted to a connection that the server has closed") {
  EventLoop loop;
  ScriptedServer server(loop);
  const http::Client client({server.url()});
  server.answer("HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n", true);
  server.answer(201, "");
  loop.run(client.send({.path = "/"}));
  loop.run(sleep(5ms));
  CHECK(loop.run(client.send({"POST", "/"})).status == 201);
}

TEST_CASE("the client reads every way to end a body, and knows when one is cut, late or too long") {
  EventLoop loop;
  ScriptedServer server(loop);
  const auto body = [&](const std::string& bytes, bool close, const http::SendOptions& options = {}) {
    server.answer(bytes, close);
    return loop.run(http::Client({server.url()}).send({.path = "/"}, options)).body;
  };
  CHECK(body("HTTP/1.0 200 OK\r\n\r\nto the end", true) == "to the end");
  CHECK(body("HTTP/1.1 204 No Content\r\n\r\n", false).empty());
  CHECK(body("HTTP/1.1 103 Hints\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok", false) == "ok");
  const std::string partial = "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf";
  CHECK_THROWS_WITH(body(partial, true), Contains("mid-message"));
  CHECK_THROWS_WITH(body(partial, false, {.timeout = 50ms}), Contains("timed out"));
  CHECK_THROWS_WITH(body(partial, false, {.max_body_bytes = 3}), Contains("exceeds 3 bytes"));
}

TEST_CASE("an HTTP proxy is asked for a tunnel, with its password") {
  EventLoop loop;
  ScriptedServer proxy(loop);
  http::Url through = proxy.url();
  through.user = "me";
  through.password = "secret";
  const http::Client client({.url = http::Url::parse("http://api.test:8080/base"), .proxy = through});

  proxy.answer("HTTP/1.1 407 Who?\r\n\r\n", true);
  CHECK_THROWS_WITH(loop.run(client.send({.path = "/x"})), Contains("407") && !Contains("secret"));

  proxy.answer("HTTP/1.1 200 Connection established\r\n\r\n");
  proxy.answer(200, "through");
  CHECK(loop.run(client.send({.path = "/x"})).body == "through");
  CHECK(proxy.requests().at(1).path == "api.test:8080");
  CHECK(http::header(proxy.requests().at(1).headers, "proxy-authorization") == "Basic bWU6c2VjcmV0");
  CHECK(proxy.requests().at(2).path == "/base/x");
}

}  // namespace
}  // namespace snug::test
