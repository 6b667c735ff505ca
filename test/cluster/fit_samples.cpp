// Prints what `fit` makes of random pods, one JSON line per seed, for test_fit_on_the_api_server.py.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <vector>

#include "model/quantity.h"
#include "test/unit/model/fit_cases.h"

namespace snug::test {
namespace {

std::string json(const Amounts& amounts) {
  std::vector<std::string> members;
  for_each_resource([&]<Unit U>(U) {
    if (const std::optional<U> amount = amounts.of<U>()) {
      members.push_back(fmt::format(R"("{}":"{}")", name_of(U::resource), to_string(*amount)));
    }
  });
  return fmt::format("{{{}}}", fmt::join(members, ","));
}

std::string json(const Resources& size) {
  return fmt::format(R"({{"requests":{},"limits":{}}})", json(size.requests), json(size.limits));
}

std::string json(const Container& container) {
  return fmt::format(R"({{"name":"{}","image":"simulated","resources":{}{}}})", container.name,
                     json(container.resources),
                     container.kind == ContainerKind::native_sidecar ? R"(,"restartPolicy":"Always")" : "");
}

std::string json(const LimitRangeItem& rule) {
  const auto thousandths = [](std::optional<std::int64_t> ratio) {
    return ratio ? fmt::format(R"("{}m")", *ratio) : "null";
  };
  return fmt::format(
      R"({{"type":"{}","min":{},"max":{},"defaultRequest":{},"default":{},"ratios":{{"cpu":{},"memory":{}}}}})",
      rule.whole_pod ? "Pod" : "Container", json(rule.min), json(rule.max), json(rule.defaults.requests),
      json(rule.defaults.limits), thousandths(rule.max_ratio_milli.cpu), thousandths(rule.max_ratio_milli.memory));
}

/// The pods of other workloads are left out, and their share with them.
std::string json(const Quota& quota) {
  Resources room = quota.hard;
  for (const auto side : {&Resources::requests, &Resources::limits}) {
    for_each_resource([&]<Unit U>(U) {
      if (std::optional<U>& amount = (room.*side).of<U>()) {
        *amount = std::max(*amount - *(quota.used.*side).of<U>(), U{});
      }
    });
  }
  return fmt::format(R"({{"name":"{}","hard":{},"scope":"{}"}})", quota.name, json(room),
                     quota.scopes.empty() ? "" : quota.scopes.front().key);
}

template <class T>
std::string json(const std::vector<T>& items) {
  std::vector<std::string> texts;
  texts.reserve(items.size());
  for (const T& item : items) {
    texts.push_back(json(item));
  }
  return fmt::format("[{}]", fmt::join(texts, ","));
}

std::string spec_of(const Pod& pod) {
  std::vector<Container> init;
  std::vector<Container> regular;
  for (const Container& container : pod.containers) {
    (container.kind == ContainerKind::regular ? regular : init).push_back(container);
  }
  return fmt::format(R"({{"initContainers":{},"containers":{},"resources":{},"overhead":{},)"
                     R"("activeDeadlineSeconds":{}}})",
                     json(init), json(regular), pod.pod_resources == Resources{} ? "null" : json(pod.pod_resources),
                     pod.overhead == Amounts{} ? "null" : json(pod.overhead), pod.has_deadline ? "86400" : "null");
}

/// One pod runs, and a second one of the same template is created beside it.
void print_sample(std::uint32_t seed) {
  FitCase given = random_fit_case(seed);
  given.around.pods.clear();
  const Pod& running = given.running;
  const Around around = with_pod(given.around, running);
  const Fit in_place = Scene(running, given.vpa, around, case_time).resize(given.use);

  const Pod second = as_arrived(given.origin, around.limit_ranges);
  const Scene admission(second, given.vpa, around, case_time);
  const Pod created = with_sizes(second, admission.create().sizes);
  const PerResource<LimitRule> rules = admission.terms().settings.limit_rules;

  const auto if_changed = [](const Pod& pod, const Pod& from) {
    return sizes_of(pod) == sizes_of(from) ? "null" : spec_of(pod);
  };
  fmt::print(R"({{"seed":{},"limits":{},"quotas":{},"template":{},"running":{},"resized":{},"created":{},)"
             R"("rules":["{}","{}"],"template_admitted":{},"created_admitted":{}}})"
             "\n",
             seed, json(around.limit_ranges), json(given.around.quotas), spec_of(given.origin), spec_of(running),
             if_changed(with_sizes(running, in_place.sizes), running), if_changed(created, second), name_of(rules.cpu),
             name_of(rules.memory), !admission.refusal_of(sizes_of(second)), !admission.refusal_of(sizes_of(created)));
}

}  // namespace
}  // namespace snug::test

int main(int argc, char** argv) {
  const unsigned long count = argc == 2 ? std::strtoul(argv[1], nullptr, 10) : 0;
  for (std::uint32_t seed = 0; seed < count; ++seed) {
    snug::test::print_sample(seed);
  }
}
