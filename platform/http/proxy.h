#pragma once

#include <optional>
#include <string_view>

#include "platform/http/task.h"
#include "platform/http/url.h"

namespace snug::http {

class Connection;

/// Asks the HTTP or SOCKS5 proxy at the other end of `connection` to connect it to `server`. Throws `Error`.
Task<> tunnel(Connection& connection, const Url& proxy, const Url& server);

/// Whether `host` is loopback, or matches a name, domain, address or CIDR range in a `NO_PROXY` list.
bool bypasses_proxy(const Url& server, std::string_view no_proxy);

}  // namespace snug::http
