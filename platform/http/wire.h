#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "platform/http/message.h"

namespace snug::http {

/// A message that cannot be accepted, with the status that tells its sender so.
struct Refusal : Error {
  Refusal(int code, const std::string& why) : Error(why), status(code) {}

  int status;
};

/// One message, as far as it has been read.
struct Incoming {
  std::string method;
  std::string path;
  int status = 0;
  Headers headers;
  std::string body;  ///< The reader may take from it at any time.
  std::optional<std::uint64_t> content_length;
  bool begun = false;
  bool has_head = false;
  bool complete = false;
  bool keep_alive = false;
};

/// Reads one HTTP/1.1 message from bytes as they arrive. It does no I/O.
class Parser {
 public:
  enum class Kind : std::uint8_t { request, response };

  Parser(Kind kind, std::size_t max_header_bytes);
  Parser(Parser&&) noexcept;
  Parser& operator=(Parser&&) noexcept;
  ~Parser();

  /// Removes from `input` what it can use. Throws `Refusal`.
  void consume(std::string& input);
  /// The peer has closed. Throws `Error` unless that ends the message.
  void finish();

  Incoming& message();

  struct Reader;

 private:
  std::unique_ptr<Reader> reader_;
};

/// Throws `Error` if the path or a header holds a character that would change the message's structure.
std::string to_wire(const Request& request);
std::string to_wire(Response response, bool keep_alive);

}  // namespace snug::http
