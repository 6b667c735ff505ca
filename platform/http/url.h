#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace snug::http {

struct Url {
  std::string scheme;
  std::string host;  ///< An IPv6 address has no brackets.
  std::string port;
  std::string path;  ///< Escaped, with no slash at the end.
  std::string user;
  std::string password;

  /// Throws `std::invalid_argument`. Text without a scheme gets `default_scheme`.
  static Url parse(std::string_view text, std::string_view default_scheme = "http");

  /// `host:port`, or `[host]:port`.
  std::string authority() const;
  /// As `authority`, less a default port.
  std::string host_header() const;
  /// For messages, so without the user and password.
  std::string to_string() const;
};

/// Makes text safe as one path segment or one query value.
std::string escape(std::string_view text);

using Query = std::vector<std::pair<std::string_view, std::string>>;

/// `a=1&b=2`, escaped. Pairs with an empty value are left out.
std::string encode(const Query& query);

/// Adds to the query that `path` may already have.
std::string with_query(std::string path, const Query& query);

/// The value of an `Authorization` header.
std::string basic_authorization(std::string_view user, std::string_view password);

}  // namespace snug::http
