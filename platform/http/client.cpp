#include "platform/http/client.h"

#include <fmt/core.h>

#include <vector>

#include "platform/http/connection.h"
#include "platform/http/proxy.h"
#include "platform/http/wire.h"

namespace snug::http {

using namespace std::chrono_literals;

namespace {

constexpr Duration connect_time = 10s;
/// Under the 60 s after which common load balancers drop an idle connection.
constexpr Duration idle_time = 50s;
constexpr std::size_t max_reply_header_bytes = 64 << 10;

}  // namespace

struct Client::Pool {
  struct Idle {
    Connection connection;
    Instant since;
  };

  std::optional<Connection> take() {
    std::erase_if(idle, [](const Idle& each) { return steady_now() - each.since > idle_time; });
    while (!idle.empty()) {
      Connection newest = std::move(idle.back().connection);
      idle.pop_back();
      if (newest.quiet()) {
        return newest;
      }
    }
    return std::nullopt;
  }

  void keep(Connection connection) {
    if (idle.size() < options.idle_connections) {
      connection.set_deadline(Instant::max());
      idle.push_back({std::move(connection), steady_now()});
    }
  }

  Task<Connection> through_proxy(Instant deadline) const {
    try {
      Connection connection = co_await Connection::open(options.proxy->host, options.proxy->port, deadline);
      co_await tunnel(connection, *options.proxy, options.url);
      co_return connection;
    } catch (const Error& error) {
      throw Error(fmt::format("proxy {}: {}", options.proxy->to_string(), error.what()));
    }
  }

  Task<Connection> connect(Instant deadline) const {
    deadline = std::min(deadline, steady_now() + connect_time);
    const Url& url = options.url;
    Connection connection =
        co_await (options.proxy ? through_proxy(deadline) : Connection::open(url.host, url.port, deadline));
    if (url.scheme == "https") {
      co_await connection.start_client_tls(options.tls, options.server_name.empty() ? url.host : options.server_name);
    }
    co_return connection;
  }

  ClientOptions options;
  std::vector<Idle> idle;
};

struct Stream::State {
  Incoming& message() { return parser.message(); }

  /// Reads once. The connection goes back to the pool as soon as the response is whole.
  Task<> advance(Instant deadline) {
    try {
      connection->set_deadline(closed ? Instant() : deadline);
      if (co_await connection->receive()) {
        parser.consume(connection->received());
      } else {
        parser.finish();
      }
      if (message().body.size() > max_body_bytes) {
        throw Error(fmt::format("the answer exceeds {} bytes", max_body_bytes));
      }
    } catch (Error& error) {
      // The same path serves the idle connections, so they are likely dead too.
      if (connection->timed_out() && !closed) {
        pool->idle.clear();
      }
      error.sent = true;
      throw;
    }
    if (message().complete && message().keep_alive && message().status >= 200 && !closed) {
      pool->keep(*std::exchange(connection, std::nullopt));
    }
  }

  Task<> read_head(Instant deadline) {
    while (message().status < 200 || !message().has_head) {
      if (message().complete) {
        // An interim response. The final one may have come with it.
        parser = Parser(Parser::Kind::response, max_reply_header_bytes);
        parser.consume(connection->received());
      } else {
        co_await advance(deadline);
      }
    }
    head = {.status = message().status,
            .content_type = std::string(header(message().headers, "Content-Type")),
            .headers = std::move(message().headers)};
  }

  std::shared_ptr<Client::Pool> pool;
  std::optional<Connection> connection;
  std::size_t max_body_bytes = 0;
  Parser parser{Parser::Kind::response, max_reply_header_bytes};
  Response head;
  std::size_t line_begin = 0;  ///< In the body, of the first line that has not been handed out.
  bool closed = false;
};

namespace {

Task<> exchange(Stream::State& stream, std::string_view wire, const SendOptions& options, Instant deadline) {
  stream.connection->set_deadline(deadline);
  if (options.may_send && !options.may_send()) {
    stream.pool->keep(*stream.connection);
    throw Error("held back");
  }
  try {
    co_await stream.connection->send(wire);
    co_await stream.read_head(deadline);
  } catch (Error& error) {
    error.sent = true;
    throw;
  }
}

Task<Stream> open_on(std::shared_ptr<Client::Pool> pool, Request request, SendOptions options) {
  const Instant deadline = steady_now() + options.timeout;
  request.path.insert(0, pool->options.url.path);
  request.headers.emplace_back("Host", pool->options.url.host_header());
  request.headers.emplace_back("User-Agent", "snug");
  const std::string wire = to_wire(request);

  const auto stream = std::make_shared<Stream::State>(Stream::State{pool, pool->take(), options.max_body_bytes});
  if (stream->connection) {
    try {
      co_await exchange(*stream, wire, options, deadline);
      co_return Stream(stream);
    } catch (const Error& error) {
      if (request.method != "GET" || !error.sent || stream->message().begun || steady_now() >= deadline) {
        throw;
      }
    }
  }
  stream->connection = co_await pool->connect(deadline);
  co_await exchange(*stream, wire, options, deadline);
  co_return Stream(stream);
}

Task<Response> send_on(std::shared_ptr<Client::Pool> pool, Request request, SendOptions options) {
  const Instant deadline = steady_now() + options.timeout;
  Stream stream = co_await open_on(std::move(pool), std::move(request), std::move(options));
  co_return co_await stream.read_all(deadline);
}

}  // namespace

const Response& Stream::head() const { return state_->head; }

Task<std::optional<std::string_view>> Stream::read_line(Instant deadline) {
  State& state = *state_;
  std::string& body = state.message().body;
  std::size_t end = body.find('\n', state.line_begin);
  while (end == std::string::npos) {
    body.erase(0, std::exchange(state.line_begin, 0));
    if (body.empty() && body.capacity() > (64 << 10)) {
      body.shrink_to_fit();
    }
    if (state.message().complete && body.empty()) {
      co_return std::nullopt;
    }
    if (state.message().complete) {
      throw Error("the answer ended in mid-line");
    }
    const std::size_t searched = body.size();
    co_await state.advance(deadline);
    end = body.find('\n', searched);
  }
  const std::size_t begin = std::exchange(state.line_begin, end + 1);
  co_return std::string_view(body).substr(begin, end - begin);
}

Task<std::string> Stream::read_piece(Instant deadline) {
  while (state_->message().body.empty() && !state_->message().complete) {
    co_await state_->advance(deadline);
  }
  co_return std::exchange(state_->message().body, {});
}

Task<Response> Stream::read_all(Instant deadline) {
  while (!state_->message().complete) {
    co_await state_->advance(deadline);
  }
  Response response = state_->head;
  response.body = std::move(state_->message().body);
  co_return response;
}

void Stream::close() {
  state_->closed = true;
  if (state_->connection) {
    state_->connection->close();
  }
}

Client::Client(ClientOptions options) : pool_(std::make_shared<Pool>(Pool{std::move(options)})) {
  if (pool_->options.url.scheme == "https" && !pool_->options.tls) {
    pool_->options.tls = make_context(ClientTls{});
  }
}

Task<Response> Client::send(Request request, SendOptions options) const {
  return send_on(pool_, std::move(request), std::move(options));
}

Task<Stream> Client::open(Request request, SendOptions options) const {
  return open_on(pool_, std::move(request), std::move(options));
}

}  // namespace snug::http
