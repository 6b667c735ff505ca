#include "platform/http/connection.h"

#include <fmt/core.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <array>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <charconv>
#include <functional>
#include <tuple>
#include <vector>

#include "platform/http/message.h"
#include "platform/http/tls_stream.h"

namespace snug::http {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;
using namespace std::chrono_literals;

namespace {

/// One TLS record.
constexpr std::size_t read_size = 16 << 10;

auto into(error_code& error) { return asio::redirect_error(asio::use_awaitable, error); }

/// Keep-alive probes find a peer that vanished within 25 s.
void tune(tcp::socket& socket) {
  const auto set = [&](int level, int name, int value) {
    ::setsockopt(socket.native_handle(), level, name, &value, sizeof value);
  };
  set(IPPROTO_TCP, TCP_NODELAY, 1);
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, 10);
  set(IPPROTO_TCP, TCP_KEEPINTVL, 5);
  set(IPPROTO_TCP, TCP_KEEPCNT, 3);
  error_code closed;
  std::ignore = socket.non_blocking(true, closed);
  // An exec plugin must not inherit it.
  ::fcntl(socket.native_handle(), F_SETFD, FD_CLOEXEC);
}

Task<std::vector<tcp::endpoint>> resolve(std::string host, std::string port, Instant deadline) {
  error_code not_an_address;
  if (const auto address = asio::ip::make_address(host, not_an_address); !not_an_address) {
    co_return std::vector{tcp::endpoint(address, static_cast<asio::ip::port_type>(std::stoi(port)))};
  }
  // A look-up cannot be interrupted, so its answer must have somewhere to go after a time-out.
  struct Answer {
    Signal arrived;
    error_code error = asio::error::timed_out;
    std::vector<tcp::endpoint> endpoints;
  };
  const auto answer = std::make_shared<Answer>();
  tcp::resolver resolver(co_await asio::this_coro::executor);
  resolver.async_resolve(host, port, tcp::resolver::numeric_service,
                         [answer](const error_code& error, const tcp::resolver::results_type& results) {
                           answer->error = error;
                           answer->endpoints.assign(results.begin(), results.end());
                           answer->arrived.notify();
                         });
  co_await answer->arrived.wait(until(deadline));
  if (answer->error) {
    throw Error(fmt::format("cannot resolve {}: {}", host, answer->error.message()));
  }
  co_return answer->endpoints;
}

tcp::endpoint endpoint_of(const Executor& executor, const std::string& address) {
  const std::size_t colon = address.rfind(':');
  const std::string_view digits = std::string_view(address).substr(colon + 1);
  asio::ip::port_type port = 0;
  const auto [end, problem] = std::from_chars(digits.begin(), digits.end(), port);
  if (colon == std::string::npos || problem != std::errc() || end != digits.end()) {
    throw Error(fmt::format("cannot listen on \"{}\": expected :PORT or HOST:PORT", address));
  }
  std::string host = address.substr(0, colon);
  std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
  if (host.empty()) {
    error_code no_ipv6;
    return {tcp::socket(executor).open(tcp::v6(), no_ipv6) ? tcp::v4() : tcp::v6(), port};
  }
  return *tcp::resolver(executor).resolve(host, std::to_string(port), tcp::resolver::numeric_service).begin();
}

}  // namespace

struct Connection::State : std::enable_shared_from_this<State> {
  explicit State(tcp::socket opened) : socket(std::move(opened)), timer(socket.get_executor()) {}

  bool timed_out() const { return steady_now() >= deadline; }

  /// A TLS operation is several on the socket, and a cancellation between two of them is lost. So it is repeated.
  void cancel_at(Instant when) {
    timer.expires_at(when);
    timer.async_wait([weak = weak_from_this()](const error_code& moved) {
      if (const auto self = weak.lock(); self && !moved && self->timed_out()) {
        error_code closed;
        if (!self->socket.cancel(closed)) {
          self->cancel_at(steady_now() + 50ms);
        }
      }
    });
  }

  void check(const error_code& error) const {
    if (error) {
      throw Error(timed_out() ? "timed out" : error.message());
    }
  }

  /// Tries until it is done or has failed. It always suspends, so that a fast peer cannot hold the thread.
  Task<Attempt> complete(std::function<Attempt()> step) {
    Attempt attempt = step();
    if (!attempt.again_after) {
      co_await yield();
    }
    while (attempt.again_after && !attempt.error) {
      co_await socket.async_wait(*attempt.again_after, into(attempt.error));
      if (!attempt.error) {
        attempt = step();
      }
    }
    co_return attempt;
  }

  /// By way of the stack, so that a connection that waits holds no buffer.
  Attempt read_some() {
    std::array<char, read_size> room;
    const Attempt attempt = tls ? tls->read(room) : try_read(socket, room);
    received.append(room.data(), attempt.bytes);
    return attempt;
  }

  Task<> handshake() {
    const Attempt attempt = co_await complete([this] { return tls->handshake(); });
    const error_code& error = attempt.error;
    const long verdict = SSL_get_verify_result(tls->handle());
    if (error && verdict != X509_V_OK && SSL_get_verify_mode(tls->handle()) != SSL_VERIFY_NONE) {
      throw Error(fmt::format("its certificate is not trusted: {}", X509_verify_cert_error_string(verdict)));
    }
    if (error) {
      throw Error("TLS handshake failed: " + (timed_out() ? "timed out" : error.message()));
    }
  }

  tcp::socket socket;
  std::optional<TlsStream> tls;
  asio::steady_timer timer;
  Instant deadline = Instant::max();
  std::string received;
};

Task<Connection> Connection::open(std::string host, std::string port, Instant deadline) {
  const auto endpoints = co_await resolve(host, port, deadline);
  Connection connection(std::make_shared<State>(tcp::socket(co_await asio::this_coro::executor)));
  error_code error = asio::error::host_not_found;
  for (std::size_t i = 0; i < endpoints.size() && error; ++i) {
    connection.close();
    // One address that swallows packets must leave time for the others.
    connection.set_deadline(steady_now() + until(deadline) / static_cast<int>(endpoints.size() - i));
    co_await connection.state_->socket.async_connect(endpoints[i], into(error));
  }
  connection.state_->check(error);
  connection.set_deadline(deadline);
  tune(connection.state_->socket);
  co_return connection;
}

Task<> Connection::start_client_tls(TlsContext context, std::string peer) {
  SSL* ssl = state_->tls.emplace(state_->socket, context, TlsStream::Side::client).handle();
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), peer.c_str()) != 1) {
    SSL_set_hostflags(ssl, X509_CHECK_FLAG_NEVER_CHECK_SUBJECT | X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    if (SSL_set1_host(ssl, peer.c_str()) != 1 || SSL_set_tlsext_host_name(ssl, peer.c_str()) != 1) {
      throw Error(fmt::format("\"{}\" cannot be a certificate's name", peer));
    }
  }
  return state_->handshake();
}

Task<> Connection::start_server_tls(TlsContext context) {
  state_->tls.emplace(state_->socket, context, TlsStream::Side::server);
  return state_->handshake();
}

Task<bool> Connection::receive() {
  State& state = *state_;
  if (timed_out()) {
    throw Error("timed out");
  }
  const Attempt attempt = co_await state.complete([&state] { return state.read_some(); });
  if (attempt.error == asio::error::eof) {
    co_return false;
  }
  state.check(attempt.error);
  co_return true;
}

std::string& Connection::received() { return state_->received; }

Task<> Connection::send(std::string_view bytes) {
  State& state = *state_;
  while (!bytes.empty()) {
    const Attempt attempt = co_await state.complete(
        [&state, &bytes] { return state.tls ? state.tls->write(bytes) : try_write(state.socket, bytes); });
    state.check(attempt.error);
    bytes.remove_prefix(attempt.bytes);
  }
}

void Connection::set_deadline(Instant deadline) {
  state_->deadline = deadline;
  state_->cancel_at(deadline);
}

bool Connection::timed_out() const { return state_->timed_out(); }

bool Connection::quiet() const {
  char byte = 0;
  return state_->received.empty() && ::recv(state_->socket.native_handle(), &byte, 1, MSG_PEEK | MSG_DONTWAIT) < 0 &&
         errno == EAGAIN;
}

Task<> Connection::linger() {
  error_code error;
  if (state_->socket.shutdown(tcp::socket::shutdown_send, error)) {
    co_return;
  }
  state_->received.resize(read_size);
  while (!error && !timed_out()) {
    co_await state_->socket.async_read_some(asio::buffer(state_->received), into(error));
  }
}

void Connection::close() { state_->socket = tcp::socket(state_->socket.get_executor()); }

struct Listener::State {
  tcp::acceptor acceptor;
  int port = 0;
};

Listener::Listener(const Executor& executor, const std::string& address)
    : state_(std::make_unique<State>(State{tcp::acceptor(executor)})) {
  tcp::acceptor& acceptor = state_->acceptor;
  try {
    const tcp::endpoint endpoint = endpoint_of(executor, address);
    acceptor.open(endpoint.protocol());
    ::fcntl(acceptor.native_handle(), F_SETFD, FD_CLOEXEC);
    acceptor.set_option(tcp::acceptor::reuse_address(true));
    if (endpoint.address().is_v6()) {
      acceptor.set_option(asio::ip::v6_only(false));
    }
    acceptor.bind(endpoint);
    acceptor.listen();
    state_->port = acceptor.local_endpoint().port();
  } catch (const boost::system::system_error& error) {
    throw Error(fmt::format("cannot listen on {}: {}", address, error.code().message()));
  }
}

Listener::~Listener() = default;

int Listener::port() const { return state_->port; }

Task<Connection> Listener::accept() {
  tcp::socket socket(state_->acceptor.get_executor());
  error_code error;
  co_await state_->acceptor.async_accept(socket, into(error));
  if (error) {
    throw Error(error.message());
  }
  tune(socket);
  co_return Connection(std::make_shared<Connection::State>(std::move(socket)));
}

void Listener::close() { state_->acceptor = tcp::acceptor(state_->acceptor.get_executor()); }

}  // namespace snug::http
