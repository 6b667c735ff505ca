#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <cstdlib>
#include <map>
#include <span>
#include <string>

#include "test/unit/promise/simulation/verdict.h"

namespace snug::promise {
namespace {

int from_environment(const char* name, int fallback) {
  const char* given = std::getenv(name);
  return given == nullptr ? fallback : std::stoi(given);
}

/// What a range of seeds came to.
struct Survey {
  Survey(int first_seed, int count, const Settings& flags, Scenario (*draw)(std::uint64_t) = draw_scenario) {
    for (int seed = first_seed; seed < first_seed + count; ++seed) {
      const Judgement judgement = judge_history(draw(seed), flags);
      for (const Breach& breach : judgement.breaches) {
        seeds_by_breach[breach.what].push_back(seed);
        first_breach_at.emplace(breach.what, breach.at);
      }
      for (const Feature& feature : judgement.features) {
        histories_with[feature.name] += feature.reached ? 1 : 0;
      }
      saving += judgement.saves ? 1 : 0;
      evictions_for_memory += judgement.evictions_for_memory;
      histories_with_evictions += judgement.evictions_for_memory > 0 ? 1 : 0;
      memory_share += judgement.memory_share / count;
    }
  }

  std::map<std::string, std::vector<int>> seeds_by_breach;
  std::map<std::string, Time> first_breach_at;
  std::map<std::string_view, int> histories_with;
  int saving = 0;
  int evictions_for_memory = 0;
  int histories_with_evictions = 0;
  double memory_share = 0;
};

}  // namespace

// SNUG_HISTORIES=300 runs fewer. SNUG_FIRST_SEED=17 SNUG_HISTORIES=1 tells the story of one that fails.
TEST_CASE("on default settings no workload runs worse than its template would have", "[promise]") {
  const int count = from_environment("SNUG_HISTORIES", 10'000);
  const Survey survey(from_environment("SNUG_FIRST_SEED", 1), count, Settings{});
  for (const auto& [what, seeds] : survey.seeds_by_breach) {
    // Not through Catch, which would wrap the lines.
    fmt::print("Seed {}, {}:\n{}\n", seeds.front(), what,
               story_of(draw_scenario(seeds.front()), Settings{}, survey.first_breach_at.at(what)));
    const auto some = std::span(seeds).first(std::min<std::size_t>(seeds.size(), 20));
    FAIL_CHECK(fmt::format("{}: {} histories, such as {}", what, seeds.size(), fmt::join(some, " ")));
  }
  for (const auto& [feature, histories] : survey.histories_with) {
    fmt::print("{:>6} histories with {}\n", histories, feature);
    CAPTURE(feature);
    CHECK((histories >= count / 500 || feature.starts_with("no room after")));
  }
  // Doing nothing would keep the promise too.
  CHECK(survey.saving >= count / 10);
}

TEST_CASE("on packed nodes a week like the last evicts nothing, but under lean a rare peak does", "[packed]") {
  constexpr int count = 200;
  const auto week_under = [&](Algorithm algorithm) {
    Survey survey(1, count, {.algorithm = algorithm}, draw_repeated_week);
    fmt::print("{}: {} evictions for memory, in {} of {} weeks; in the end {:.1f}% of the template's memory\n",
               name_of(algorithm), survey.evictions_for_memory, survey.histories_with_evictions, count,
               100 * survey.memory_share);
    return survey;
  };
  const Survey adaptive = week_under(Algorithm::adaptive);
  CHECK(adaptive.evictions_for_memory == 0);
  CHECK(adaptive.seeds_by_breach == decltype(Survey::seeds_by_breach){});
  CHECK(adaptive.memory_share < 0.6);

  Survey lean = week_under(Algorithm::lean);
  CHECK(lean.seeds_by_breach.erase("evicted for memory for its size") == 1);
  CHECK(lean.seeds_by_breach == decltype(Survey::seeds_by_breach){});
  // Only a weekly job is rare enough to be left out, and its first eviction brings the template's request back.
  CHECK(lean.histories_with_evictions < count / 2);
  CHECK(lean.evictions_for_memory <= 2 * lean.histories_with_evictions);
}

TEST_CASE("limits in proportion to the target, from the first sample on, break the promise") {
  constexpr int count = 200;
  Survey survey(1, count, {.limits = {LimitRule::proportional, LimitRule::proportional}, .min_history = 0s});
  for (const char* what : {"killed for its size", "throttled for its size", "a limit is below the template's",
                           "something falls while the container is young"}) {
    CAPTURE(what);
    CHECK(survey.seeds_by_breach[what].size() > count / 100);
  }
}

}  // namespace snug::promise
