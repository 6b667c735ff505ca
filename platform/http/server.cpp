#include "platform/http/server.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "platform/http/connection.h"
#include "platform/http/wire.h"
#include "platform/log/log.h"

namespace snug::http {

using namespace std::chrono_literals;

namespace {

/// How long a refused client has to read why.
constexpr Duration parting_time = 1s;

struct Session {
  enum class Phase : std::uint8_t { handshake, idle, reading, writing, parting };

  void enter(Phase next, Duration limit) {
    phase = next;
    if (!displaced || next == Phase::parting) {
      connection.set_deadline(steady_now() + limit);
    }
  }

  /// Ends what it is waiting for. It then answers 429, if a request is under way.
  void displace(std::string why) {
    displaced = std::move(why);
    buffered = 0;
    connection.set_deadline(steady_now());
  }

  bool active() const { return !displaced && phase != Phase::parting; }

  Connection connection;
  Phase phase = Phase::handshake;
  Instant waiting_since = steady_now();
  std::size_t buffered = 0;
  bool answered = false;
  std::optional<std::string> displaced;
};

}  // namespace

struct Server::State {
  State(const Executor& loop, ServerOptions chosen, Handler answer)
      : executor(loop), options(std::move(chosen)), handler(std::move(answer)), listener(loop, options.address) {}

  static Task<> accept_all(std::shared_ptr<State> self) {
    while (!self->stopped) {
      try {
        const auto session = std::make_shared<Session>(Session{co_await self->listener.accept()});
        self->make_room();
        self->sessions.push_back(session);
        spawn(self->executor, serve(self, session));
        continue;
      } catch (const Error& error) {
        if (self->stopped) {
          break;
        }
        log::warning("cannot accept a connection", {{"address", self->options.address}, {"error", error.what()}});
      }
      co_await sleep(500ms);
    }
  }

  void make_room() {
    const std::size_t limit = options.limits.connections;
    const auto is_active = [](const auto& session) { return session->active(); };
    if (static_cast<std::size_t>(std::ranges::count_if(sessions, is_active)) >= limit) {
      const auto longest_wait = [](const auto& each) { return std::pair(!each->active(), each->waiting_since); };
      std::ranges::min(sessions, {}, longest_wait)->displace(fmt::format("more than {} connections", limit));
    }
    // Refused clients hold memory too, so in a flood they lose their parting time.
    if (sessions.size() >= 2 * limit) {
      const auto oldest = std::ranges::find_if_not(sessions, is_active);
      (*oldest)->connection.close();
      sessions.erase(oldest);
    }
  }

  void charge(Session& session, std::size_t bytes) {
    session.buffered = bytes;
    std::size_t total = 0;
    for (const auto& each : sessions) {
      total += each->buffered;
    }
    if (total > options.limits.buffered_bytes) {
      std::ranges::max(sessions, {}, &Session::buffered)
          ->displace(fmt::format("more than {} bytes of unfinished requests", options.limits.buffered_bytes));
    }
  }

  static Task<> serve(std::shared_ptr<State> self, std::shared_ptr<Session> session) {
    std::optional<Response> refusal;
    try {
      co_await self->converse(*session);
    } catch (const Refusal& error) {
      refusal = Response{.status = error.status, .body = fmt::format("{}\n", error.what())};
    } catch (const Error& error) {
      refusal = self->refusal_after(error, *session);
    }
    session->buffered = 0;
    if (refusal) {
      co_await refuse(*session, *refusal);
    }
    std::erase(self->sessions, session);
    self->session_ended.notify();
  }

  /// Nothing between requests, where the client would take it for the answer to its next one.
  std::optional<Response> refusal_after(const Error& error, const Session& session) {
    if (session.phase == Session::Phase::handshake) {
      report_handshake(error);
    }
    const bool awaited =
        session.phase == Session::Phase::reading || (session.phase == Session::Phase::idle && !session.answered);
    if (!awaited || !session.connection.timed_out()) {
      return std::nullopt;
    }
    if (session.displaced) {
      return Response{.status = 429, .body = *session.displaced + "\n", .headers = {{"Retry-After", "1"}}};
    }
    return Response{.status = 408, .body = "the request took too long to arrive\n"};
  }

  /// An alert is how the API server says that it does not trust the certificate. Probes just connect and close.
  void report_handshake(const Error& error) {
    if (std::string_view(error.what()).find("alert") != std::string_view::npos && steady_now() >= next_report) {
      next_report = steady_now() + 1min;
      log::warning("a client refused the TLS handshake", {{"address", options.address}, {"error", error.what()}});
    }
  }

  static Task<> refuse(Session& session, const Response& refusal) {
    session.enter(Session::Phase::parting, parting_time);
    try {
      co_await session.connection.send(to_wire(refusal, false));
      co_await session.connection.linger();
    } catch (const Error& error) {
      log::debug("a refused client is gone", {{"error", error.what()}});
    }
  }

  Task<> converse(Session& session) {
    if (options.tls) {
      if (!tls) {
        co_return;
      }
      session.enter(Session::Phase::handshake, options.limits.request_time);
      co_await session.connection.start_server_tls(tls);
    }
    bool keep_alive = true;
    while (keep_alive && co_await await_request(session)) {
      Incoming message = co_await read_request(session);
      keep_alive = message.keep_alive && !stopped;
      const std::string wire = answer(std::move(message), keep_alive);
      session.buffered = 0;
      session.answered = true;
      session.waiting_since = steady_now();
      session.enter(Session::Phase::writing, options.limits.request_time);
      co_await session.connection.send(wire);
    }
  }

  Task<bool> await_request(Session& session) const {
    if (stopped && session.answered) {
      co_return false;
    }
    session.enter(Session::Phase::idle, session.answered ? options.limits.idle_time : options.limits.request_time);
    co_return !session.connection.received().empty() || co_await session.connection.receive();
  }

  Task<Incoming> read_request(Session& session) {
    Connection& connection = session.connection;
    session.enter(Session::Phase::reading, options.limits.request_time);
    Parser parser(Parser::Kind::request, options.limits.header_bytes);
    Incoming& message = parser.message();
    bool invited = false;
    while (true) {
      parser.consume(connection.received());
      if (std::max<std::uint64_t>(message.content_length.value_or(0), message.body.size()) >
          options.limits.body_bytes) {
        throw Refusal(413, fmt::format("the body exceeds {} bytes", options.limits.body_bytes));
      }
      if (message.complete) {
        co_return std::move(message);
      }
      charge(session, message.body.size());
      if (message.has_head && !std::exchange(invited, true) && header(message.headers, "Expect") == "100-continue") {
        co_await connection.send("HTTP/1.1 100 Continue\r\n\r\n");
      }
      if (!co_await connection.receive()) {
        parser.finish();
      }
    }
  }

  std::string answer(Incoming message, bool keep_alive) const {
    const Request request{std::move(message.method), std::move(message.path), std::move(message.headers),
                          std::move(message.body)};
    Response response{.status = 503, .body = "shutting down\n"};
    try {
      if (handler) {
        response = handler(request);
      }
    } catch (const std::exception& error) {
      log::error("a request failed", {{"path", request.without_query()}, {"error", error.what()}});
      response = {.status = 500, .body = "internal error\n"};
    }
    std::string wire = to_wire(response, keep_alive);
    if (request.method == "HEAD") {
      wire.resize(wire.size() - response.body.size());
    }
    return wire;
  }

  void stop() {
    stopped = true;
    listener.close();
    for (const auto& session : sessions) {
      if (session->phase == Session::Phase::idle && session->answered && session->connection.quiet()) {
        session->connection.close();
      }
    }
  }

  Executor executor;
  ServerOptions options;
  Handler handler;
  Listener listener;
  TlsContext tls;
  std::vector<std::shared_ptr<Session>> sessions;  ///< Oldest first.
  Signal session_ended;
  Instant next_report;
  bool stopped = false;
};

Server::Server(const Executor& executor, ServerOptions options, Handler handler)
    : state_(std::make_shared<State>(executor, std::move(options), std::move(handler))) {
  spawn(executor, State::accept_all(state_));
}

Server::~Server() {
  state_->handler = nullptr;
  state_->stop();
  for (const auto& session : state_->sessions) {
    session->connection.close();
  }
}

int Server::port() const { return state_->listener.port(); }

void Server::set_tls(const ServerTls& tls) { state_->tls = make_context(tls); }

Task<> Server::drain() {
  const auto state = state_;
  state->stop();
  while (!state->sessions.empty()) {
    co_await state->session_ended.wait(Duration::max());
  }
}

}  // namespace snug::http
