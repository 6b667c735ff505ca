#include <fmt/format.h>

#include "cluster/cache/records.h"
#include "controller/loops/checkpoint.h"
#include "controller/loops/recommendation_status.h"
#include "model/own_size.h"
#include "test/unit/recommender/watched.h"

namespace snug::test {

TEST_CASE("with 5,000 nodes of the longest names, what is stored of a DaemonSet stays far below the API's limit") {
  constexpr std::size_t annotation_limit = std::size_t{256} * 1024;
  const std::size_t containers = GENERATE(1, 3);
  Watched agents(Algorithm::adaptive, container("app").memory(64_Gi, 64_Gi), 5000);
  agents.as_daemon_set();
  for (Pod& each : agents.pods) {
    each.node = fmt::format("{:n>253}", each.node);
    each.containers.resize(containers, each.containers.front());
    for (std::size_t index = 0; index < containers; ++index) {
      each.containers[index].name = fmt::format("{:c>63}", index);
    }
  }
  // Two in five are heavy in both resources, and are killed too.
  const Usage usage = [](std::size_t pod, Duration) {
    const auto steps = static_cast<std::int64_t>(pod < 2000 ? 1000 + pod : 0);
    return UsageSample{.used = {20_m + 11_m * steps, 150_Mi + 20'000'001_B * steps}};
  };
  agents.run((containers == 1 ? 10 : 2) * day, usage, day);
  for (std::size_t pod = 0; pod < 2000; ++pod) {
    agents.kill(pod);
  }
  const Observed observed = agents.pass().observed;

  std::size_t own_sizes = 0;
  for (const auto& [name, nodes] : observed.own_sizes) {
    own_sizes += nodes.size();
  }
  CHECK(own_sizes == 100);
  CHECK(encode(observed).size() < annotation_limit / 5);
  CHECK(decode_observed(encode(observed)) == observed);
  for (const Checkpoint& checkpoint : agents.history.save()) {
    const JsonDocument object(encode_checkpoint({"shop", "web"}, checkpoint, agents.now));
    CHECK(object["metadata"]["annotations"]["snug.vpa/history"].text().size() < annotation_limit / 3);
    CHECK(decode_checkpoint(object.root()).checkpoint.extras == checkpoint.extras);
  }
}

TEST_CASE("own sizes stand while their history cannot be read") {
  Vpa published = vpa().with_a_day_of("app");
  published.observed->own_sizes["app"] = {{"a", {.target = {none, 1_Gi}}}, {"b", {.target = {none, 1_Gi}}}};
  Advice advice{.observed = {.own_sizes = {{"app", {{"b", {.target = {1_cores, 500_Mi}}}}}}}};
  make_up_for_missing_history(advice, published, "app", false);
  CHECK(advice.observed.own_sizes.at("app") ==
        ByName<OwnSize>{{"a", {.target = {none, 1_Gi}}}, {"b", {.target = {1_cores, 1_Gi}}}});
}

}  // namespace snug::test
