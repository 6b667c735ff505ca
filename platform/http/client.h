#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "platform/http/message.h"
#include "platform/http/task.h"
#include "platform/http/tls.h"
#include "platform/http/url.h"

namespace snug::http {

struct ClientOptions {
  Url url;                   ///< Its path goes before every path.
  TlsContext tls;            ///< For `https`. Null trusts the system's authorities.
  std::string server_name;   ///< The name that the certificate must have, if not the URL's host.
  std::optional<Url> proxy;  ///< `http` or `socks5`.
  std::size_t idle_connections = 8;
};

struct SendOptions {
  /// For `send`, until the end of the body; for `open`, until the end of the headers.
  Duration timeout = std::chrono::seconds(30);
  std::size_t max_body_bytes = 256 << 20;
  /// Asked with the connection ready, just before the first byte leaves.
  std::function<bool()> may_send;
};

/// A response whose body is still arriving. All reads throw `Error`.
class Stream {
 public:
  struct State;
  explicit Stream(std::shared_ptr<State> state) : state_(std::move(state)) {}

  /// Status and headers.
  const Response& head() const;

  /// The next line, valid until the next read; nothing at the end. A line that is cut short is an error.
  Task<std::optional<std::string_view>> read_line(Instant deadline);
  /// What has arrived since the last read; empty at the end.
  Task<std::string> read_piece(Instant deadline);
  Task<Response> read_all(Instant deadline);

  /// Makes the read under way fail.
  void close();

 private:
  std::shared_ptr<State> state_;
};

/// An HTTP/1.1 client of one server. Copies share their kept-alive connections.
class Client {
 public:
  explicit Client(ClientOptions options);

  /// Both throw `Error`. Only a GET is ever sent twice, when a kept-alive connection turns out to be dead.
  Task<Response> send(Request request, SendOptions options = {}) const;
  Task<Stream> open(Request request, SendOptions options = {}) const;

  struct Pool;

 private:
  std::shared_ptr<Pool> pool_;
};

}  // namespace snug::http
