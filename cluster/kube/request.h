#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "model/units.h"
#include "platform/http/task.h"
#include "platform/json/json.h"

namespace snug::kube {

struct Request {
  std::string method = "GET";
  std::string path;  ///< Escaped, with any query: see `path_of` and `http::with_query`.
  std::string body;
  std::string content_type = "application/json";
  std::string accept = "application/json";
  /// Goes ahead of routine requests, in the rate limit and for a connection.
  bool urgent = false;
  /// The server checks the write and returns its result, but stores nothing.
  bool dry_run = false;
  /// Returns a throttled request's 429 at once, for a write whose grounds may not outlast the wait.
  bool once = false;
  /// From the moment that its turn comes, retries included.
  Duration timeout = std::chrono::seconds(30);
  /// If set, it takes the body of a 200 piece by piece, in place of the reply. It may throw `http::Error`.
  std::function<Task<>(std::string piece)> reader{};
};

enum class Patch : std::uint8_t { json, merge, strategic, apply };

Request get(std::string path);
Request post(std::string path, std::string body);
Request put(std::string path, std::string body);
Request patch(std::string path, Patch kind, std::string body);
Request remove(std::string path, std::string delete_options = {});
Request urgent(Request request);
Request dry_run(Request request);

/// `path_of("apps/v1", "shop", "deployments", "web", "scale")`. Empty parts are left out, and the rest escaped.
std::string path_of(std::string_view api_version, std::string_view ns, std::string_view plural,
                    std::string_view name = {}, std::string_view subresource = {});

struct Cause {
  std::string reason;
  std::string message;
  std::string field;
};

struct Reply {
  int status = 0;  ///< 0 when no answer came, or the request was held back.
  std::string body;
  /// Of a failure: the fields of the server's `Status`, or for status 0 the cause in `message`.
  std::string reason;
  std::string message;
  std::vector<Cause> causes;
  Duration retry_after{};
  /// With status 0: whether the request left, so that a write may have taken effect.
  bool sent = false;
  /// With status 0: the client is read-only, or its guard said no.
  bool held_back = false;
  std::string request;  ///< Method and path.

  bool ok() const { return status >= 200 && status < 300; }
  /// No answer, 429 or 5xx: the same request may succeed later.
  bool transient() const { return status == 0 || status == 429 || status >= 500; }
  bool has_cause(std::string_view cause_reason) const;

  /// The body, or an empty document if that is not JSON. Keep it in a variable while its views are in use.
  JsonDocument json() const;

  /// One line for people: the request, what went wrong and, where known, the fix.
  std::string describe() const;
};

/// Fills a failure's fields from a `Status` object.
void read_status(Json status, Reply& reply);

}  // namespace snug::kube
