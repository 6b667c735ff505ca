#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "platform/http/tls.h"

struct ssl_st;

namespace snug::http {

/// The outcome of one try at a socket that does not block.
struct Attempt {
  std::size_t bytes = 0;
  boost::system::error_code error;
  std::optional<boost::asio::socket_base::wait_type> again_after;  ///< Then nothing was done, and nothing failed.
};

Attempt try_read(boost::asio::ip::tcp::socket& socket, std::span<char> room);
Attempt try_write(boost::asio::ip::tcp::socket& socket, std::string_view bytes);

/// Follows a client's records for the length that each handshake message announces. OpenSSL sets that much aside at
/// once, up to 128 KiB, so nine bytes on each of many connections could use up the memory.
class HelloLimit {
 public:
  static constexpr std::size_t most_bytes = 16 << 10;

  bool admits(std::string_view next_bytes);

 private:
  /// A header whose last bytes give the length of what follows it.
  struct Frame {
    std::size_t header_read = 0;
    std::size_t left = 0;

    /// Whether the byte is part of the content.
    bool take(std::uint8_t byte, std::size_t length_from, std::size_t header_size);
  };

  Frame record_;
  Frame message_;
  bool in_handshake_record_ = false;
};

/// TLS straight on a socket that does not block. Asio's stream would keep 68 KiB of buffers for each connection, and
/// the API server opens one for each review that is under way.
class TlsStream {
 public:
  enum class Side : std::uint8_t { client, server };

  /// `socket` outlives it. Throws `Error`.
  TlsStream(boost::asio::ip::tcp::socket& socket, const TlsContext& context, Side side);
  TlsStream(const TlsStream&) = delete;
  TlsStream& operator=(const TlsStream&) = delete;
  ~TlsStream();

  ssl_st* handle() const { return ssl_; }

  Attempt handshake();
  Attempt read(std::span<char> room);
  Attempt write(std::string_view bytes);

 private:
  struct Bio;

  Attempt outcome_of(int result, std::size_t bytes);

  boost::asio::ip::tcp::socket& socket_;
  ssl_st* ssl_;
  HelloLimit hello_;
  Attempt on_socket_;  ///< The last one that OpenSSL asked for.
};

}  // namespace snug::http
