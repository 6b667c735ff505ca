#include "platform/http/url.h"

#include <fmt/core.h>

#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <boost/url/src.hpp>
#include <stdexcept>

#include "platform/http/base64.h"

namespace snug::http {

namespace {

std::string default_port(std::string_view scheme) {
  if (scheme == "socks5") {
    return "1080";
  }
  return scheme == "https" ? "443" : "80";
}

/// Boost lets the number wrap around, and takes letters in it for the start of the path.
bool has_valid_port(const boost::urls::url_view& url) {
  const bool in_range = url.port_number() != 0 && url.port() == std::to_string(url.port_number());
  return (url.port().empty() || in_range) && (url.encoded_path().empty() || url.encoded_path().starts_with('/'));
}

}  // namespace

Url Url::parse(std::string_view text, std::string_view default_scheme) {
  const bool has_scheme = text.find("://") != std::string_view::npos;
  const std::string whole = has_scheme ? std::string(text) : fmt::format("{}://{}", default_scheme, text);
  const auto parsed = boost::urls::parse_uri(whole);
  // The text is not quoted, as it may hold a password.
  if (!parsed || parsed->encoded_host().empty() || parsed->has_query() || !has_valid_port(*parsed)) {
    throw std::invalid_argument("expected a URL such as https://host:port/path");
  }
  Url url{.scheme = parsed->scheme(),
          .host = parsed->host_address(),
          .port = parsed->port(),
          .path = std::string(parsed->encoded_path()),
          .user = parsed->user(),
          .password = parsed->password()};
  std::ranges::transform(url.scheme, url.scheme.begin(), boost::urls::grammar::to_lower);
  if (url.scheme != "http" && url.scheme != "https" && url.scheme != "socks5") {
    throw std::invalid_argument(fmt::format("the scheme {}:// is not supported", url.scheme));
  }
  if (url.port.empty()) {
    url.port = default_port(url.scheme);
  }
  url.path.erase(url.path.find_last_not_of('/') + 1);
  return url;
}

std::string Url::authority() const {
  return host.find(':') == std::string::npos ? host + ":" + port : fmt::format("[{}]:{}", host, port);
}

std::string Url::host_header() const {
  const std::string both = authority();
  return port == default_port(scheme) ? both.substr(0, both.rfind(':')) : both;
}

std::string Url::to_string() const { return fmt::format("{}://{}{}", scheme, host_header(), path); }

std::string escape(std::string_view text) { return boost::urls::encode(text, boost::urls::unreserved_chars); }

std::string encode(const Query& query) {
  std::string text;
  for (const auto& [name, value] : query) {
    if (!value.empty()) {
      text += fmt::format("{}{}={}", text.empty() ? "" : "&", escape(name), escape(value));
    }
  }
  return text;
}

std::string with_query(std::string path, const Query& query) {
  if (const std::string encoded = encode(query); !encoded.empty()) {
    path += path.find('?') == std::string::npos ? '?' : '&';
    path += encoded;
  }
  return path;
}

std::string basic_authorization(std::string_view user, std::string_view password) {
  return "Basic " + to_base64(fmt::format("{}:{}", user, password));
}

}  // namespace snug::http
