#include "cluster/cache/packing.h"

#include <boost/pfr/core.hpp>
#include <random>
#include <set>

#include "cluster/cache/cache.h"
#include "test/unit/builders.h"

namespace snug::test {
namespace {

/// Walks every field of a value. It fills each at random, and lists what each holds.
struct Fields {
  std::optional<std::mt19937_64> dice;
  std::vector<std::string> seen;

  template <class T>
  void walk(T& value) {
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
      value = dice ? static_cast<T>(std::is_enum_v<T> || std::same_as<T, bool> ? roll(2) : any_number()) : value;
      seen.push_back(std::to_string(static_cast<long double>(value)));
    } else if constexpr (std::same_as<T, Time>) {
      Duration since = value.time_since_epoch();
      walk(since);
      value = Time(since);
    } else if constexpr (Unit<T> || std::same_as<T, Duration>) {
      std::int64_t count = value.count();
      walk(count);
      value = T(count);
    } else if constexpr (std::same_as<T, std::string>) {
      value = dice ? std::string(roll(2) * roll(300), static_cast<char>(roll(256))) : value;
      seen.push_back(value);
    } else if constexpr (std::is_aggregate_v<T>) {
      boost::pfr::for_each_field(value, [this](auto& field) { this->walk(field); });
    } else {
      walk_into(value);
    }
  }

  template <class T>
  void walk_into(std::optional<T>& value) {
    if (dice && roll(3) > 0) {
      value.emplace();
    }
    seen.emplace_back(value ? "some" : "none");
    if (value) {
      walk(*value);
    }
  }
  template <class T>
  void walk_into(std::vector<T>& values) {
    values.resize(dice ? roll(3) : values.size());
    seen.push_back(std::to_string(values.size()));
    std::ranges::for_each(values, [this](T& each) { this->walk(each); });
  }
  template <class T>
  void walk_into(ByName<T>& values) {
    for (std::size_t more = dice ? roll(3) : 0; more > 0; --more) {
      values[std::to_string(roll(4))];
    }
    for (auto& [name, each] : values) {
      seen.push_back(name);
      walk(each);
    }
  }
  void walk_into(std::pair<std::string, std::string>& pair) {
    walk(pair.first);
    walk(pair.second);
  }
  void walk_into(std::shared_ptr<const SizingPolicy>& policy) {
    policy = dice ? std::make_shared<SizingPolicy>() : policy;
    seen.push_back(std::to_string(reinterpret_cast<std::uintptr_t>(policy.get())));
  }

  std::int64_t roll(int sides) { return static_cast<std::int64_t>((*dice)() % sides); }
  std::int64_t any_number() { return static_cast<std::int64_t>((*dice)()) >> roll(64); }
};

TEMPLATE_TEST_CASE("every field comes back as it was packed, whatever it is unpacked over", "", Pod, Vpa, Owner) {
  TestType unpacked;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    TestType object;
    Fields before{.dice = std::mt19937_64(seed)};
    before.walk(object);
    unpack(pack(object), unpacked);
    Fields after;
    after.walk(unpacked);
    CAPTURE(seed);
    REQUIRE(after.seen == before.seen);
  }
}

TEST_CASE("replicas share all but their names, nodes and times") {
  const PodBuilder first = pod(container("app").cpu(1_cores)).named("a").running();
  const Pod second = first.named("b").with([](Pod& p) {
    p.node = "another";
    p.containers[0].status.running_since = noon;
  });
  CHECK(&pack<Pod>(first).common.get() == &pack(second).common.get());
  CHECK(pack<Pod>(first).common != pack<Pod>(first.labelled("role", "leader")).common);
}

TEST_CASE("an object keeps its address through a change, and its value when the desk is cleared") {
  Cache cache;
  const PodBuilder web = pod(container("app").cpu(1_cores));
  cache.pods.put(web.key, web);
  const Pod* cached = cache.pods.find(web.key);
  cache.pods.put(web.key, web.labelled("role", "leader"));
  CHECK(label(cached->labels, "role") == "leader");

  cache.desk.clear();
  CHECK(cache.pods.contains(web.key));
  CHECK(cache.desk.size() == 0);
  CHECK(label(cache.pods.find(web.key)->labels, "role") == "leader");

  cache.pods.erase(web.key);
  cache.pods.put(web.key, web);
  CHECK(cache.pods.find(web.key)->labels == web.labels);
}

TEST_CASE("a change that concerns a whole namespace or node leaves nothing more on the desk") {
  Cache cache;
  std::set<std::string> heard;
  cache.subscribe([&](const Key& key, Urgency) { heard.insert(key.name); });
  for (const std::string name : {"web", "db"}) {
    const OwnerRef owner{"apps", "StatefulSet", name};
    const Pod each = pod(container("app")).named(name).labelled("app", name).with([&](Pod& p) {
      p.owner = owner;
      p.node = name;
    });
    cache.pods.put(each.key, each);
    cache.vpas.put({"shop", name}, {.key = {"shop", name}, .target_ref = owner});
  }
  const auto concerned = [&](const auto& change) {
    cache.desk.clear();
    heard.clear();
    change();
    CHECK(cache.desk.size() == 0);
    return heard;
  };
  using Names = std::set<std::string>;
  const Pdb pdb{.key = {"shop", "db"}, .selector = parse_selector("app=db")};
  CHECK(concerned([&] { cache.pdbs.put(pdb.key, pdb); }) == Names{"db"});
  CHECK(concerned([&] { cache.nodes.put({.name = "web"}, {.name = "web", .memory_pressure = true}); }) == Names{"web"});
  CHECK(concerned([&] { cache.namespaces.put({.name = "shop"}, {}); }) == Names{"db", "web"});
}

}  // namespace
}  // namespace snug::test
