#include "controller/admission/rotation.h"

#include <algorithm>
#include <numeric>

namespace snug {
namespace {

using namespace std::chrono_literals;

/// Certificates are valid from this long before they are issued, for an API server whose clock is behind.
constexpr Duration backdating = 1h;

struct Life {
  Time issued;
  Duration length;
};

std::optional<Life> life_if_usable(const KeyPair& pair, const std::vector<std::string>& hosts, Time now) {
  const std::optional<Validity> validity = validity_of(pair.certificate);
  if (!validity || now < validity->from || now >= validity->until || !serves(pair, hosts)) {
    return std::nullopt;
  }
  return Life{validity->from + backdating, validity->until - validity->from - backdating};
}

bool has(const std::vector<std::string>& all, const std::string& one) {
  return std::ranges::find(all, one) != all.end();
}

}  // namespace

Issued rotated(const Issued& issued, const std::vector<std::string>& hosts, Duration lifetime, Time now) {
  const std::optional<Life> life = life_if_usable(issued.newest, hosts, now);
  if (life && now < life->issued + std::min(life->length, lifetime) * 2 / 3) {
    return issued;
  }
  return {.newest = issue_certificate(hosts, {now - backdating, now + lifetime}), .previous = issued.newest};
}

KeyPair to_serve(const Issued& issued, const std::vector<std::string>& hosts, Time now) {
  const std::optional<Life> newest = life_if_usable(issued.newest, hosts, now);
  const bool settled = newest && now >= newest->issued + std::min<Duration>(newest->length / 6, 10min);
  KeyPair pair = !settled && life_if_usable(issued.previous, hosts, now) ? issued.previous : issued.newest;
  pair.ca = issued.newest.ca + (life_if_usable(issued.previous, {}, now) ? issued.previous.ca : "");
  return pair;
}

std::string BundleKeeper::next(const std::string& published, const std::string& authorities, Time now) {
  const std::vector<std::string> wanted = split_certificates(authorities);
  const std::vector<std::string> present = split_certificates(published);
  std::vector<std::string> others;
  std::ranges::copy_if(present, std::back_inserter(others),
                       [&](const std::string& each) { return !has(wanted, each); });
  if (others != others_) {
    others_ = others;
    others_since_ = now;
  }
  std::erase_if(others,
                [&](const std::string& each) { return now >= others_since_ + 1h || now >= validity_of(each)->until; });
  if (present.size() == wanted.size() + others.size() &&
      std::ranges::all_of(wanted, [&](const std::string& each) { return has(present, each); })) {
    return published;
  }
  const std::string first = std::accumulate(wanted.begin(), wanted.end(), std::string());
  return std::accumulate(others.begin(), others.end(), first);
}

}  // namespace snug
