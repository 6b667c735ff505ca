#include "platform/http/server.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <deque>
#include <list>

#include "platform/http/connection.h"
#include "platform/http/wire.h"
#include "platform/log/log.h"

namespace snug::http {

using namespace std::chrono_literals;

namespace {

/// How long a refused client has to read why.
constexpr Duration parting_time = 1s;

/// Refused clients hold memory too, so in a flood they lose their parting time.
constexpr std::size_t most_parting = 128;

struct Session;
using Sessions = std::list<std::shared_ptr<Session>>;

struct Session {
  enum class Phase : std::uint8_t { handshake, idle, reading, writing, parting };

  void enter(Phase next, Duration limit) {
    phase = next;
    if (!displaced || next == Phase::parting) {
      connection.set_deadline(steady_now() + limit);
    }
  }

  Connection connection;
  Sessions* list = nullptr;  ///< The one that it is in, if any.
  Sessions::iterator place;
  Phase phase = Phase::handshake;
  std::size_t buffered = 0;
  bool answered = false;
  std::optional<std::string> displaced;
};

/// A whole request, and then its answer.
struct Exchange {
  Incoming message;
  std::string wire;
  Signal answered;
};

std::size_t bytes_of(const Incoming& message) {
  return message.body.size() + (message.headers.size() * sizeof(Headers::value_type));
}

void move_to(Sessions& list, Session& session) {
  if (session.list != nullptr) {
    list.splice(list.end(), *session.list, session.place);
    session.list = &list;
  }
}

}  // namespace

struct Server::State : std::enable_shared_from_this<State> {
  State(const Executor& loop, ServerOptions chosen, Handler answer)
      : executor(loop), options(std::move(chosen)), handler(std::move(answer)), listener(loop, options.address) {}

  static Task<> accept_all(std::shared_ptr<State> self) {
    while (!self->stopped) {
      try {
        const auto session = std::make_shared<Session>(Session{co_await self->listener.accept()});
        self->make_room();
        session->list = &self->awaited;
        session->place = self->awaited.insert(self->awaited.end(), session);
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
    if (awaited.size() + in_line.size() >= limit && !awaited.empty()) {
      displace(*awaited.front(), fmt::format("more than {} connections", limit));
    }
    while (parting.size() > most_parting) {
      parting.front()->connection.close();
      forget(*parting.front());
    }
  }

  /// Ends what it is waiting for. It then answers 429, if a request is under way.
  void displace(Session& session, std::string why) {
    session.displaced = std::move(why);
    hold(session, 0);
    session.connection.set_deadline(steady_now());
    move_to(parting, session);
  }

  static void forget(Session& session) {
    if (Sessions* list = std::exchange(session.list, nullptr)) {
      list->erase(session.place);
    }
  }

  void hold(Session& session, std::size_t bytes) {
    buffered = buffered + bytes - std::exchange(session.buffered, bytes);
  }

  void charge(Session& session, std::size_t bytes) {
    hold(session, session.list == &awaited ? bytes : 0);
    if (buffered > options.limits.buffered_bytes) {
      displace(*std::ranges::max(awaited, {}, &Session::buffered),
               fmt::format("more than {} bytes of unfinished requests", options.limits.buffered_bytes));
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
    self->hold(*session, 0);
    if (refusal) {
      move_to(self->parting, *session);
      co_await refuse(*session, *refusal);
    }
    forget(*session);
    self->session_ended.notify();
  }

  /// Nothing between requests, where the client would take it for the answer to its next one.
  std::optional<Response> refusal_after(const Error& error, const Session& session) {
    if (session.phase == Session::Phase::handshake) {
      report_handshake(error);
    }
    const bool expected = session.phase == Session::Phase::reading ||
                          (session.phase == Session::Phase::idle && !session.answered && !options.tls);
    if (!expected || !session.connection.timed_out()) {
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
      const auto exchange = std::make_shared<Exchange>();
      exchange->message = co_await read_request(session);
      hold(session, 0);
      session.connection.received().shrink_to_fit();
      co_await take_turn(session, exchange);
      keep_alive = exchange->message.keep_alive;
      session.answered = true;
      move_to(session.displaced ? parting : awaited, session);
      session.enter(Session::Phase::writing, options.limits.request_time);
      co_await session.connection.send(exchange->wire);
    }
  }

  /// The API server pools a connection that it dialled for a request that then took another, and may use it much later.
  Task<bool> await_request(Session& session) const {
    if (stopped && session.answered) {
      co_return false;
    }
    const bool pooled = (session.answered || options.tls) && !stopped;
    session.enter(Session::Phase::idle, pooled ? options.limits.idle_time : options.limits.request_time);
    co_return !session.connection.received().empty() || co_await session.connection.receive();
  }

  /// To answer thousands in one turn of the loop would hold up the watches and the renewal of Leases.
  Task<> take_turn(Session& session, std::shared_ptr<Exchange> exchange) {
    const std::size_t bytes = bytes_of(exchange->message);
    if (!std::exchange(answering, true)) {
      answer(*exchange, handler);
      spawn(executor, answer_in_order(shared_from_this()));
    } else if (line.size() >= options.limits.waiting) {
      answer(*exchange, options.overflow ? options.overflow : handler);
    } else if (session.displaced || bytes_in_line + bytes > options.limits.buffered_bytes / 2) {
      answer(*exchange, handler);
    } else {
      move_to(in_line, session);
      bytes_in_line += bytes;
      line.push_back(exchange);
      co_await exchange->answered.wait(Duration::max());
    }
  }

  static Task<> answer_in_order(std::shared_ptr<State> self) {
    Pace pace;
    while (!self->line.empty()) {
      const std::shared_ptr<Exchange> exchange = self->line.front();
      self->line.pop_front();
      self->bytes_in_line -= bytes_of(exchange->message);
      self->answer(*exchange, self->handler);
      exchange->answered.notify();
      co_await pace.step();
    }
    self->answering = false;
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
      charge(session, bytes_of(message));
      if (message.has_head && !std::exchange(invited, true) && header(message.headers, "Expect") == "100-continue") {
        co_await connection.send("HTTP/1.1 100 Continue\r\n\r\n");
      }
      if (!co_await connection.receive()) {
        parser.finish();
      }
    }
  }

  void answer(Exchange& exchange, const Handler& by) const {
    Incoming& message = exchange.message;
    const Request request{std::move(message.method), std::move(message.path), std::move(message.headers),
                          std::move(message.body)};
    Response response{.status = 503, .body = "shutting down\n"};
    try {
      if (by) {
        response = by(request);
      }
    } catch (const std::exception& error) {
      log::error("a request failed", {{"path", request.without_query()}, {"error", error.what()}});
      response = {.status = 500, .body = "internal error\n"};
    }
    message.keep_alive = message.keep_alive && !stopped;
    const std::size_t left_out = request.method == "HEAD" ? response.body.size() : 0;
    exchange.wire = to_wire(std::move(response), message.keep_alive);
    exchange.wire.resize(exchange.wire.size() - left_out);
  }

  void stop() {
    stopped = true;
    listener.close();
    for (const auto& session : awaited) {
      if (session->phase != Session::Phase::idle) {
        continue;
      }
      if (session->answered && session->connection.quiet()) {
        session->connection.close();
      } else {
        session->enter(Session::Phase::idle, options.limits.request_time);
      }
    }
  }

  Executor executor;
  ServerOptions options;
  Handler handler;
  Listener listener;
  TlsContext tls;
  Sessions awaited;  ///< Those whose client has the next move, the longest wait first.
  Sessions in_line;
  Sessions parting;
  std::size_t buffered = 0;  ///< By all of `awaited`.
  std::deque<std::shared_ptr<Exchange>> line;
  std::size_t bytes_in_line = 0;
  bool answering = false;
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
  state_->options.overflow = nullptr;
  state_->stopped = true;
  state_->listener.close();
  for (const Sessions* list : {&state_->awaited, &state_->in_line, &state_->parting}) {
    for (const auto& session : *list) {
      session->connection.close();
    }
  }
}

int Server::port() const { return state_->listener.port(); }

void Server::set_tls(const ServerTls& tls) { state_->tls = make_context(tls); }

Task<> Server::drain() {
  const auto state = state_;
  state->stop();
  while (!state->awaited.empty() || !state->in_line.empty() || !state->parting.empty()) {
    co_await state->session_ended.wait(Duration::max());
  }
}

}  // namespace snug::http
