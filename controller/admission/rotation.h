#pragma once

#include <optional>
#include <string>
#include <vector>

#include "controller/admission/certificate.h"

/// When certificates change hands. A new authority is trusted before its certificate is served, and an old one for as
/// long as any replica may still serve under it.
namespace snug {

/// What snug has issued. Replicas that read the same pairs at the same time agree on all that follows.
struct Issued {
  KeyPair newest;
  KeyPair previous;  ///< Empty at first.

  bool operator==(const Issued&) const = default;
};

/// `issued`, with a new pair once the newest is two thirds through its life or cannot serve `hosts`.
Issued rotated(const Issued& issued, const std::vector<std::string>& hosts, Duration lifetime, Time now);

/// The pair to serve, with the authorities of both.
KeyPair to_serve(const Issued& issued, const std::vector<std::string>& hosts, Time now);

/// Keeps a webhook's CA bundle current.
class BundleKeeper {
 public:
  /// What `published` should be, so that it trusts `authorities`. Others in it stay for an hour, as they may be those
  /// of a replica that is ahead or behind.
  std::string next(const std::string& published, const std::string& authorities, Time now);

 private:
  std::vector<std::string> others_;
  Time others_since_;
};

}  // namespace snug
