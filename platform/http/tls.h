#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

struct ssl_ctx_st;

namespace snug::http {

struct TlsError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Certificates and keys are PEM text.
struct ClientTls {
  std::string ca;  ///< The only authorities that are trusted. Empty means the system's.
  std::string certificate;
  std::string key;
  bool insecure = false;
};

struct ServerTls {
  std::string certificate;  ///< The leaf, then any intermediates.
  std::string key;
  std::string min_version = "tls1_2";  ///< Or `tls1_3`.
  /// For TLS 1.2, under Go's (IANA's) names. Unknown names are ignored, unless all are.
  std::vector<std::string> ciphers;
};

/// Shared by connections, each of which keeps the one that it began with.
using TlsContext = std::shared_ptr<ssl_ctx_st>;

/// Both throw `TlsError`, naming the part that is unusable.
TlsContext make_context(const ClientTls& tls);
TlsContext make_context(const ServerTls& tls);

}  // namespace snug::http
