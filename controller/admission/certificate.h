#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/units.h"

namespace snug {

/// All three are PEM text.
struct KeyPair {
  std::string ca;
  std::string certificate;
  std::string key;

  bool operator==(const KeyPair&) const = default;
};

struct Validity {
  Time from;
  Time until;
};

/// A server certificate for `hosts` (names or addresses) under an authority of its own, whose key is thrown away.
/// Throws `std::runtime_error` if OpenSSL fails.
KeyPair issue_certificate(const std::vector<std::string>& hosts, Validity validity);

/// Of the first certificate in `pem`; nothing if there is none.
std::optional<Validity> validity_of(std::string_view pem);

/// Whether the key belongs to the certificate, which its authority signed and which names all of `hosts`.
bool serves(const KeyPair& pair, const std::vector<std::string>& hosts);

/// Each certificate in `pem`, in one spelling, so that equal ones compare equal.
std::vector<std::string> split_certificates(std::string_view pem);

}  // namespace snug
