#include "platform/http/wire.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/beast/core/string.hpp>
#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>
#include <limits>

namespace snug::http {

namespace beast = boost::beast;
using beast::error_code;

struct Parser::Reader {
  virtual ~Reader() = default;
  virtual void consume(std::string& input) = 0;
  virtual void finish() = 0;

  Incoming message;
};

namespace {

template <bool IsRequest>
class BeastReader final : public Parser::Reader, beast::http::basic_parser<IsRequest> {
 public:
  explicit BeastReader(std::size_t max_header_bytes) : max_header_bytes_(max_header_bytes) {
    this->header_limit(static_cast<std::uint32_t>(max_header_bytes));
    this->body_limit(std::numeric_limits<std::uint64_t>::max());
  }

  void consume(std::string& input) override {
    message.begun = message.begun || !input.empty();
    std::size_t used = 0;
    error_code error;
    while (used < input.size() && !this->is_done() && !error) {
      const bool in_head = !this->is_header_done();
      const std::size_t count = this->put(boost::asio::buffer(input) + used, error);
      used += count;
      header_bytes_ += in_head ? count : 0;
    }
    input.erase(0, used);
    // Beast limits neither headers that arrive in pieces nor a chunk's header and trailer.
    const bool line_too_long = error == beast::http::error::need_more && input.size() > max_header_bytes_;
    if (error == beast::http::error::header_limit || header_bytes_ > max_header_bytes_ || line_too_long) {
      throw Refusal(431, fmt::format("the headers exceed {} bytes", max_header_bytes_));
    }
    if (error && error != beast::http::error::need_more) {
      throw Refusal(400, "malformed HTTP: " + error.message());
    }
    message.complete = this->is_done();
  }

  void finish() override {
    error_code error = beast::http::error::partial_message;
    if (message.has_head) {
      this->put_eof(error);
    }
    if (error) {
      throw Error(message.begun ? "the connection closed in mid-message" : "the connection closed without an answer");
    }
    message.complete = true;
    message.keep_alive = false;
  }

 private:
  using Text = beast::string_view;

  void on_request_impl(beast::http::verb, Text method, Text path, int, error_code&) override {
    message.method = method;
    message.path = path;
  }
  void on_response_impl(int status, Text, int, error_code&) override { message.status = status; }
  void on_field_impl(beast::http::field, Text name, Text value, error_code&) override {
    if (!message.has_head) {
      message.headers.emplace_back(name, value);
    }
  }
  void on_header_impl(error_code&) override {
    message.has_head = true;
    message.keep_alive = this->keep_alive();
    if (const auto length = this->content_length()) {
      message.content_length = *length;
    }
  }
  void on_body_init_impl(const boost::optional<std::uint64_t>&, error_code&) override {}
  std::size_t on_body_impl(Text bytes, error_code&) override {
    message.body.append(bytes.data(), bytes.size());
    return bytes.size();
  }
  void on_chunk_header_impl(std::uint64_t, Text, error_code&) override {}
  std::size_t on_chunk_body_impl(std::uint64_t, Text bytes, error_code& error) override {
    return on_body_impl(bytes, error);
  }
  void on_finish_impl(error_code&) override {}

  std::size_t max_header_bytes_;
  std::size_t header_bytes_ = 0;
};

bool has_control(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char c) { return c < ' ' && c != '\t'; });
}

void append(std::string& wire, const Headers& headers) {
  for (const auto& [name, value] : headers) {
    if (has_control(name) || has_control(value) || name.find_first_of(": ") != std::string::npos) {
      throw Error(fmt::format("the header {} holds a character that HTTP does not allow", name));
    }
    wire.append(name).append(": ").append(value).append("\r\n");
  }
}

}  // namespace

std::string_view header(const Headers& headers, std::string_view name) {
  const auto found = std::ranges::find_if(headers, [&](const auto& each) { return beast::iequals(each.first, name); });
  return found == headers.end() ? std::string_view() : found->second;
}

Parser::Parser(Kind kind, std::size_t max_header_bytes) {
  if (kind == Kind::request) {
    reader_ = std::make_unique<BeastReader<true>>(max_header_bytes);
  } else {
    reader_ = std::make_unique<BeastReader<false>>(max_header_bytes);
  }
}

Parser::Parser(Parser&&) noexcept = default;
Parser& Parser::operator=(Parser&&) noexcept = default;
Parser::~Parser() = default;

void Parser::consume(std::string& input) { reader_->consume(input); }
void Parser::finish() { reader_->finish(); }
Incoming& Parser::message() { return reader_->message; }

std::string to_wire(const Request& request) {
  if (has_control(request.path) || request.path.find_first_of(" \t") != std::string::npos) {
    throw Error("the path holds a character that is not escaped");
  }
  std::string wire = fmt::format("{} {} HTTP/1.1\r\n", request.method, request.path);
  append(wire, request.headers);
  if (request.method != "GET" && request.method != "CONNECT") {
    wire += fmt::format("Content-Length: {}\r\n", request.body.size());
  }
  wire.append("\r\n").append(request.body);
  return wire;
}

std::string to_wire(Response response, bool keep_alive) {
  const std::string_view reason = beast::http::obsolete_reason(beast::http::int_to_status(response.status));
  std::string wire = fmt::format(
      "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nX-Content-Type-Options: nosniff\r\nContent-Length: {}\r\n{}",
      response.status, reason, response.content_type, response.body.size(), keep_alive ? "" : "Connection: close\r\n");
  append(wire, response.headers);
  return std::move(response.body.insert(0, wire.append("\r\n")));
}

}  // namespace snug::http
