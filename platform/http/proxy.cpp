#include "platform/http/proxy.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <array>
#include <charconv>
#include <ranges>

#include "platform/http/connection.h"
#include "platform/http/wire.h"

namespace snug::http {

using namespace std::string_literals;

namespace {

Task<> http_tunnel(Connection& connection, const Url& proxy, const Url& server) {
  Request request{.method = "CONNECT", .path = server.authority(), .headers = {{"Host", server.authority()}}};
  if (!proxy.user.empty()) {
    request.headers.emplace_back("Proxy-Authorization", basic_authorization(proxy.user, proxy.password));
  }
  co_await connection.send(to_wire(request));
  Parser parser(Parser::Kind::response, 64 << 10);
  while (!parser.message().has_head) {
    if (!co_await connection.receive()) {
      parser.finish();
    }
    parser.consume(connection.received());
  }
  if (parser.message().status / 100 != 2) {
    throw Error(fmt::format("it answered CONNECT with status {}", parser.message().status));
  }
}

Task<std::string> take(Connection& connection, std::size_t count) {
  while (connection.received().size() < count) {
    if (!co_await connection.receive()) {
      throw Error("it closed the connection");
    }
  }
  std::string bytes = connection.received().substr(0, count);
  connection.received().erase(0, count);
  co_return bytes;
}

std::string with_length(const std::string& text) {
  if (text.size() > 255) {
    throw Error("SOCKS5 takes no name or password over 255 bytes");
  }
  return static_cast<char>(text.size()) + text;
}

/// RFC 1928, with the passwords of RFC 1929.
Task<> socks_tunnel(Connection& connection, const Url& proxy, const Url& server) {
  co_await connection.send(proxy.user.empty() ? "\5\1\0"s : "\5\2\0\2"s);
  char refused = (co_await take(connection, 2))[1];
  if (refused == '\2') {
    co_await connection.send("\1" + with_length(proxy.user) + with_length(proxy.password));
    refused = (co_await take(connection, 2))[1];
  }
  if (refused != 0) {
    throw Error("it does not accept the user and password");
  }
  const int port = std::stoi(server.port);
  co_await connection.send("\5\1\0\3"s + with_length(server.host) + static_cast<char>(port >> 8) +
                           static_cast<char>(port));
  const std::string reply = co_await take(connection, 5);
  if (reply[1] != 0) {
    throw Error(fmt::format("it could not connect (SOCKS5 error {})", int{reply[1]}));
  }
  // What is left of the bound address, which is IPv4, a name or IPv6, and its port.
  const std::size_t ip_rest = reply[3] == '\1' ? 3 : 15;
  co_await take(connection, (reply[3] == '\3' ? static_cast<unsigned char>(reply[4]) : ip_rest) + 2);
}

/// One character a bit; empty if `text` is not an IP address.
std::string bits_of(const std::string& text) {
  std::array<unsigned char, 16> bytes{};
  const bool v6 = text.find(':') != std::string::npos;
  std::string bits;
  if (inet_pton(v6 ? AF_INET6 : AF_INET, text.c_str(), bytes.data()) == 1) {
    for (const unsigned char byte : bytes | std::views::take(v6 ? 16 : 4)) {
      bits += fmt::format("{:08b}", byte);
    }
  }
  return bits;
}

bool in_range(const std::string& host, const std::string& cidr) {
  const std::size_t slash = cidr.find('/');
  const std::string address = bits_of(host);
  const std::string network = bits_of(cidr.substr(0, slash));
  std::size_t prefix = network.size();
  if (slash != std::string::npos) {
    std::from_chars(cidr.data() + slash + 1, cidr.data() + cidr.size(), prefix);
  }
  return !address.empty() && address.size() == network.size() && address.starts_with(network.substr(0, prefix));
}

bool covers(std::string entry, const Url& server) {
  std::erase(entry, ' ');
  if (entry.starts_with("*.")) {
    entry.erase(0, 1);
  }
  const std::string domain = entry.starts_with('.') ? entry : "." + entry;
  return entry == "*" || entry == server.host || entry == server.authority() || server.host.ends_with(domain) ||
         in_range(server.host, entry);
}

}  // namespace

Task<> tunnel(Connection& connection, const Url& proxy, const Url& server) {
  return proxy.scheme == "socks5" ? socks_tunnel(connection, proxy, server) : http_tunnel(connection, proxy, server);
}

bool bypasses_proxy(const Url& server, std::string_view no_proxy) {
  const std::string entries = fmt::format("localhost,127.0.0.0/8,::1,{}", no_proxy);
  for (std::size_t begin = 0; begin < entries.size();) {
    const std::size_t end = std::min(entries.find(',', begin), entries.size());
    if (end > begin && covers(entries.substr(begin, end - begin), server)) {
      return true;
    }
    begin = end + 1;
  }
  return false;
}

}  // namespace snug::http
