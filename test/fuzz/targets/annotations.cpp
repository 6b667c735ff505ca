#include "cluster/cache/records.h"
#include "platform/json/quote.h"
#include "test/fuzz/fuzz.h"

namespace snug::fuzz {
namespace {

void require_stable(std::string_view text, const auto& decode) {
  const std::string once = encode(decode(text).record);
  require(decode(once).problem.empty() && encode(decode(once).record) == once);
}

/// The shop's policy allows cpu 100m to 1 and memory 128Mi to 1Gi, and its pods begin inside that.
void require_within_policy(const Amounts& requests) {
  require(requests.cpu >= 100_m && requests.cpu <= 1000_m && requests.memory >= 128_Mi && requests.memory <= 1024_Mi);
}

}  // namespace

/// The first character picks one of the shop's annotations, `"@0"` to `"@9"` or `"@a"` to `"@c"`, and the rest is its
/// value.
void try_input(std::string_view input) {
  std::string lines = shop();
  const std::size_t place = input.empty() ? std::string::npos : lines.find(std::string("\"@") + input[0] + '"');
  if (place == std::string::npos) {
    return;
  }
  const std::string_view value = input.substr(1);
  require_stable(value, decode_pod_record);
  require_stable(value, decode_workload_record);
  if (const std::optional<Observed> observed = decode_observed(value)) {
    const std::optional<Observed> again = decode_observed(encode(*observed));
    require(again && encode(*again) == encode(*observed));
  }

  // The annotation has a made-up name until it is picked.
  lines.replace(place, 4, json_quote(value));
  lines.erase(lines.rfind("unused/", place), 7);
  Cache cache;
  watch(lines, cache);
  const bool by_pod_author = input[0] < '6';
  for (const Action& action : plan_for(cache, *cache.vpas.find({"shop", "web"})).actions) {
    require(!by_pod_author || action.kind != Action::Kind::release);
    if (action.kind == Action::Kind::resize) {
      require_within_policy(action.to.at("app").requests);
    }
  }
}

}  // namespace snug::fuzz
