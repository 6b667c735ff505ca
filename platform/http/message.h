#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace snug::http {

using Headers = std::vector<std::pair<std::string, std::string>>;

/// The first header of that name, in any case; empty if there is none.
std::string_view header(const Headers& headers, std::string_view name);

struct Request {
  std::string method = "GET";
  std::string path;  ///< With its query, escaped.
  Headers headers;
  std::string body;

  std::string_view without_query() const { return std::string_view(path).substr(0, path.find('?')); }
};

struct Response {
  int status = 200;
  std::string content_type = "text/plain; charset=utf-8";
  std::string body;
  Headers headers;
};

/// No answer, or only part of one. The text names the cause, for people.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;

  /// Whether the request may have reached the server.
  bool sent = false;
};

}  // namespace snug::http
