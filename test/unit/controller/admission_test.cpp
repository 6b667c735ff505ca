#include <algorithm>
#include <catch2/catch.hpp>
#include <utility>

#include "controller/admission/limits.h"
#include "controller/admission/rotation.h"

namespace snug::admission_test {
namespace {

using namespace std::chrono_literals;
using std::chrono::days;

constexpr Time start{days(20000)};
constexpr Duration lifetime = days(90);
const std::vector<std::string> hosts{"snug-webhook.snug.svc", "127.0.0.1", "::1"};

bool trusts(const std::string& bundle, const KeyPair& served) {
  return std::ranges::any_of(split_certificates(bundle), [&](const std::string& authority) {
    return serves({authority, served.certificate, served.key}, hosts);
  });
}

TEST_CASE("a certificate serves its own names, under its own authority and key") {
  const KeyPair pair = issue_certificate(hosts, {start, start + lifetime});
  const KeyPair other = issue_certificate(hosts, {start, start + lifetime});
  CHECK(serves(pair, hosts));
  CHECK(validity_of(pair.certificate)->until == start + lifetime);
  CHECK_FALSE(serves(pair, {"snug-webhook.other.svc"}));
  CHECK_FALSE(serves({other.ca, pair.certificate, pair.key}, hosts));
  CHECK_FALSE(serves({pair.ca, pair.certificate, other.key}, hosts));
  CHECK_FALSE(serves({}, hosts));
}

TEST_CASE("a certificate is replaced after two thirds of its life, or once it cannot serve") {
  const Issued first = rotated({}, hosts, lifetime, start);
  CHECK(validity_of(first.newest.certificate)->from == start - 1h);
  CHECK(rotated(first, hosts, lifetime, start + days(60) - 1s) == first);
  CHECK(rotated(first, hosts, lifetime, start - 10min) == first);
  CHECK(rotated(first, hosts, lifetime, start + days(60)).previous == first.newest);
  CHECK(rotated(first, hosts, days(3), start + days(2)).previous == first.newest);

  const std::vector<std::string> renamed{"another.snug.svc"};
  CHECK(serves(to_serve(rotated(first, renamed, lifetime, start), renamed, start), renamed));
  Issued damaged = first;
  damaged.newest.key = "not a key";
  CHECK(serves(to_serve(rotated(damaged, hosts, lifetime, start), hosts, start), hosts));
}

TEST_CASE("a new certificate is trusted ten minutes before it is served, unless the old one has expired") {
  const Issued first = rotated({}, hosts, lifetime, start);
  const Time due = start + days(60);
  const Issued second = rotated(first, hosts, lifetime, due);
  const KeyPair waiting = to_serve(second, hosts, due + 10min - 1s);
  CHECK(waiting.certificate == first.newest.certificate);
  CHECK((trusts(waiting.ca, first.newest) && trusts(waiting.ca, second.newest)));
  CHECK(to_serve(second, hosts, due + 10min).certificate == second.newest.certificate);
  CHECK(to_serve(second, hosts, start + lifetime) == second.newest);

  const Issued late = rotated(first, hosts, lifetime, start + lifetime);
  CHECK(to_serve(late, hosts, start + lifetime) == late.newest);
}

TEST_CASE("a bundle keeps other authorities for an hour, and is not rewritten for their order") {
  const std::string old = issue_certificate(hosts, {start, start + lifetime}).ca;
  const std::string next = issue_certificate(hosts, {start, start + lifetime}).ca;
  const std::string expired = issue_certificate(hosts, {start - 2h, start - 1h}).ca;
  BundleKeeper keeper;
  CHECK(keeper.next("not PEM", old, start) == old);
  CHECK(keeper.next(old + expired, next, start) == next + old);
  CHECK(keeper.next(old + next, next, start) == old + next);
  CHECK(keeper.next(next + old, next, start + 59min) == next + old);
  CHECK(keeper.next(next + old, next, start + 1h) == next);
}

TEST_CASE("two replicas whose clocks differ are trusted at every moment of several rotations") {
  struct Replica {
    Duration skew;
    BundleKeeper keeper;
    KeyPair served;
  };
  std::vector<Replica> replicas{{.skew = 0min}, {.skew = -4min}};
  Issued stored;
  std::string bundle;
  int rotations = 0;
  for (Time time = start; time < start + 10h; time += 5min) {
    for (Replica& replica : replicas) {
      const Issued before = std::exchange(stored, rotated(stored, hosts, 3h, time + replica.skew));
      rotations += stored == before ? 0 : 1;
      replica.served = to_serve(stored, hosts, time + replica.skew);
      bundle = replica.keeper.next(bundle, replica.served.ca, time + replica.skew);
      for (const Replica& each : replicas) {
        REQUIRE((each.served.key.empty() ||
                 (trusts(bundle, each.served) && time < validity_of(each.served.certificate)->until)));
      }
    }
    REQUIRE(split_certificates(bundle).size() <= 3);
  }
  CHECK(rotations == 5);
}

TEST_CASE("JSON values are counted outside strings only") {
  CHECK(review_limits::count_values(R"({"a":[1,2,3],"b":"x"})") == 6);
  CHECK(review_limits::count_values(R"(["a,\",[{\\",1])") == 3);
}

}  // namespace
}  // namespace snug::admission_test
