#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "platform/http/task.h"
#include "platform/http/tls.h"

namespace snug::http {

/// A TCP connection, with or without TLS. Copies refer to the same one. Every failure is an `Error`.
class Connection {
 public:
  static Task<Connection> open(std::string host, std::string port, Instant deadline);

  /// Checks that the certificate has the name or address `peer`.
  Task<> start_client_tls(TlsContext context, std::string peer);
  Task<> start_server_tls(TlsContext context);

  /// Adds to `received()`. False once the peer has closed.
  Task<bool> receive();
  std::string& received();
  Task<> send(std::string_view bytes);

  /// Whatever is under way or begins after that moment fails, until the deadline is moved.
  void set_deadline(Instant deadline);
  bool timed_out() const;

  /// Whether the peer has neither closed nor sent anything unasked.
  bool quiet() const;
  /// Drops input until the peer closes. To close with input unread would reset the connection, and lose our reply.
  Task<> linger();
  void close();

 private:
  friend class Listener;
  struct State;

  explicit Connection(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

class Listener {
 public:
  /// Throws `Error`.
  Listener(const Executor& executor, const std::string& address);
  ~Listener();

  int port() const;
  Task<Connection> accept();
  void close();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace snug::http
