#include "platform/http/tls_stream.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <algorithm>
#include <boost/asio/ssl/error.hpp>
#include <utility>

#include "platform/http/message.h"

namespace snug::http {

namespace asio = boost::asio;
using asio::ip::tcp;

namespace {

Attempt or_again_after(Attempt attempt, tcp::socket::wait_type event) {
  return attempt.error == asio::error::would_block ? Attempt{.again_after = event} : attempt;
}

}  // namespace

Attempt try_read(tcp::socket& socket, std::span<char> room) {
  Attempt attempt;
  attempt.bytes = socket.read_some(asio::buffer(room.data(), room.size()), attempt.error);
  return or_again_after(attempt, tcp::socket::wait_read);
}

Attempt try_write(tcp::socket& socket, std::string_view bytes) {
  Attempt attempt;
  attempt.bytes = socket.write_some(asio::buffer(bytes), attempt.error);
  return or_again_after(attempt, tcp::socket::wait_write);
}

bool HelloLimit::Frame::take(std::uint8_t byte, std::size_t length_from, std::size_t header_size) {
  const bool content = header_read == header_size;
  if (content) {
    --left;
  } else if (header_read++ >= length_from) {
    left = (left << 8U) | byte;
  }
  if (header_read == header_size && left == 0) {
    header_read = 0;
  }
  return content;
}

bool HelloLimit::admits(std::string_view next_bytes) {
  return std::ranges::all_of(next_bytes, [this](std::uint8_t byte) {
    if (record_.header_read == 0) {
      in_handshake_record_ = byte == SSL3_RT_HANDSHAKE;
    }
    if (record_.take(byte, 3, SSL3_RT_HEADER_LENGTH) && in_handshake_record_) {
      message_.take(byte, 1, SSL3_HM_HEADER_LENGTH);
    }
    return message_.left <= most_bytes;
  });
}

/// OpenSSL's own socket BIO would raise SIGPIPE.
struct TlsStream::Bio {
  static int report(BIO* bio, const Attempt& attempt, std::size_t* bytes) {
    BIO_clear_retry_flags(bio);
    if (attempt.again_after) {
      BIO_set_flags(bio, BIO_FLAGS_SHOULD_RETRY |
                             (attempt.again_after == tcp::socket::wait_read ? BIO_FLAGS_READ : BIO_FLAGS_WRITE));
    }
    *bytes = attempt.bytes;
    return attempt.bytes > 0 ? 1 : 0;
  }

  static int read(BIO* bio, char* room, std::size_t size, std::size_t* bytes) {
    auto& stream = *static_cast<TlsStream*>(BIO_get_data(bio));
    stream.on_socket_ = try_read(stream.socket_, {room, size});
    // Once TLS 1.2 is agreed, OpenSSL's own limits are low, and the last handshake record is encrypted.
    const bool may_be_hello = SSL_is_server(stream.ssl_) == 1 && SSL_is_init_finished(stream.ssl_) == 0 &&
                              SSL_version(stream.ssl_) != TLS1_2_VERSION;
    if (may_be_hello && !stream.hello_.admits({room, stream.on_socket_.bytes})) {
      stream.on_socket_ = {.error = asio::error::message_size};
    }
    return report(bio, stream.on_socket_, bytes);
  }

  static int write(BIO* bio, const char* data, std::size_t size, std::size_t* bytes) {
    auto& stream = *static_cast<TlsStream*>(BIO_get_data(bio));
    stream.on_socket_ = try_write(stream.socket_, {data, size});
    return report(bio, stream.on_socket_, bytes);
  }

  static long control(BIO*, int command, long, void*) { return command == BIO_CTRL_FLUSH ? 1 : 0; }

  static const BIO_METHOD* method() {
    static const BIO_METHOD* const shared = [] {
      BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "socket");
      BIO_meth_set_read_ex(made, read);
      BIO_meth_set_write_ex(made, write);
      BIO_meth_set_ctrl(made, control);
      return made;
    }();
    return shared;
  }
};

TlsStream::TlsStream(tcp::socket& socket, const TlsContext& context, Side side)
    : socket_(socket), ssl_(SSL_new(context.get())) {
  BIO* bio = ssl_ == nullptr ? nullptr : BIO_new(Bio::method());
  if (bio == nullptr) {
    SSL_free(ssl_);
    throw Error("cannot set up TLS");
  }
  BIO_set_data(bio, this);
  BIO_set_init(bio, 1);
  SSL_set_bio(ssl_, bio, bio);
  SSL_set_mode(ssl_, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_RELEASE_BUFFERS);
  (side == Side::server ? SSL_set_accept_state : SSL_set_connect_state)(ssl_);
}

TlsStream::~TlsStream() { SSL_free(ssl_); }

Attempt TlsStream::handshake() {
  ERR_clear_error();
  return outcome_of(SSL_do_handshake(ssl_), 0);
}

Attempt TlsStream::read(std::span<char> room) {
  ERR_clear_error();
  std::size_t bytes = 0;
  const int result = SSL_read_ex(ssl_, room.data(), room.size(), &bytes);
  return outcome_of(result, bytes);
}

Attempt TlsStream::write(std::string_view bytes) {
  ERR_clear_error();
  std::size_t written = 0;
  const int result = SSL_write_ex(ssl_, bytes.data(), bytes.size(), &written);
  return outcome_of(result, written);
}

Attempt TlsStream::outcome_of(int result, std::size_t bytes) {
  const Attempt on_socket = std::exchange(on_socket_, {});
  switch (SSL_get_error(ssl_, result)) {
    case SSL_ERROR_NONE:
      return {.bytes = bytes};
    case SSL_ERROR_WANT_READ:
      return {.again_after = tcp::socket::wait_read};
    case SSL_ERROR_WANT_WRITE:
      return {.again_after = tcp::socket::wait_write};
    case SSL_ERROR_ZERO_RETURN:
      return {.error = asio::error::eof};
    default:
      break;
  }
  const auto cause = static_cast<int>(ERR_get_error());
  ERR_clear_error();
  if (cause != 0) {
    return {.error = {cause, asio::error::get_ssl_category()}};
  }
  return {.error = on_socket.error ? on_socket.error : make_error_code(asio::error::connection_aborted)};
}

}  // namespace snug::http
