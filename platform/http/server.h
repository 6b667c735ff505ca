#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "platform/http/message.h"
#include "platform/http/task.h"
#include "platform/http/tls.h"

namespace snug::http {

struct ServerLimits {
  std::size_t body_bytes = 5 << 20;     ///< Past it: 413.
  std::size_t header_bytes = 16 << 10;  ///< Past it: 431.
  /// One more displaces the connection that has waited longest, which gets 429. So slow clients starve nobody.
  std::size_t connections = 128;
  /// Whole requests that wait for their turn. One more is answered at once, by `ServerOptions::overflow`.
  std::size_t waiting = 128;
  /// Of all unfinished requests together. Past it the largest gets 429.
  std::size_t buffered_bytes = 16 << 20;
  Duration request_time = std::chrono::seconds(10);  ///< For a handshake, a request or a response. Past it: 408.
  /// Before a request, except the first without TLS. Longer than the API server's 90 s, so that it is the one to close.
  Duration idle_time = std::chrono::seconds(120);
};

/// An exception becomes a 500.
using Handler = std::function<Response(const Request&)>;

struct ServerOptions {
  /// `:8942` (every address, IPv4 and IPv6), `127.0.0.1:8942` or `[::1]:8942`. Port 0 takes a free one.
  std::string address;
  bool tls = false;  ///< Handshakes fail until `set_tls` is called.
  ServerLimits limits;
  Handler overflow;  ///< The usual handler if empty.
};

/// An HTTP/1.1 server. Requests that come together are answered in order, between the loop's other work.
class Server {
 public:
  /// Listens at once. Throws `std::runtime_error`, naming the address and the cause, if it cannot.
  Server(const Executor& executor, ServerOptions options, Handler handler);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  int port() const;

  /// For new connections. Throws `TlsError`, and then keeps what it had.
  void set_tls(const ServerTls& tls);

  /// Stops listening, closes idle connections and waits for the requests under way.
  Task<> drain();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace snug::http
