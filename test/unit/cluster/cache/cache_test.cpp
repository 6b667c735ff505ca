#include "cluster/cache/cache.h"

#include "cluster/cache/lookup.h"
#include "cluster/cache/mirror.h"
#include "test/unit/builders.h"

namespace snug::test {
namespace {

using namespace std::chrono_literals;

OwnerRef deployment(std::string name = "web") { return {"apps", "Deployment", std::move(name)}; }
OwnerRef replica_set(std::string name = "web-1") { return {"apps", "ReplicaSet", std::move(name)}; }

PodBuilder web_pod(const std::string& name = "a") {
  return pod(container("app").cpu(100_m).memory(64_Mi, 64_Mi)).named(name).labelled("app", "web");
}

VpaBuilder vpa_on(const OwnerRef& target, const std::string& name) {
  return vpa().with([&](Vpa& v) { std::tie(v.target, v.key.name) = std::pair(target, name); });
}

struct Shop : Cache {
  Shop() {
    add({.self = deployment(), .replicas = 4, .surge = 1, .selector = parse_selector("app=web")});
    add({.self = replica_set(), .owner = deployment(), .replicas = 3});
    put(vpa());
    subscribe([this](const Key& key, Urgency urgency) { heard[key.name] = urgency; });
  }

  void add(const Owner& owner) { owners.put(owner_key("shop", owner.self), owner); }
  void put(const Pod& pod) { pods.put(pod.key, pod); }
  void put(const Vpa& vpa) { vpas.put(vpa.key, vpa); }

  std::string match(const Pod& pod) const {
    const Vpa* found = vpa_for(*this, pod, [](const Vpa& v) { return v.mode != UpdateMode::off; });
    return found ? found->key.name : "none";
  }

  ByName<Urgency> heard;
};

TEST_CASE_METHOD(Shop, "a pod matches a VPA on any ancestor, even one that is not cached") {
  const OwnerRef database{"example.com", "Database", "db"};
  add({.self = deployment(), .owner = database});
  vpas.erase({"shop", "web"});
  for (const OwnerRef& target : {replica_set(), deployment(), database}) {
    put(vpa_on(target, "v"));
    CHECK(match(web_pod()) == "v");
  }
  put(vpa_on({"other.example.com", "Deployment", "web"}, "v"));
  CHECK(match(web_pod()) == "none");
}

TEST_CASE_METHOD(Shop, "of several VPAs the oldest eligible one wins, then the first by name") {
  put(vpa_on(replica_set(), "newer").with([](Vpa& v) { v.created = noon; }));
  CHECK(match(web_pod()) == "web");
  put(vpa_on(deployment(), "a").with([](Vpa& v) { v.mode = UpdateMode::off; }));
  CHECK(match(web_pod()) == "web");
  put(vpa_on(deployment(), "b"));
  CHECK(match(web_pod()) == "b");
}

TEST_CASE_METHOD(Shop, "a pod that arrives before its ReplicaSet is matched by the target's selector") {
  const auto of = [](const char* name) { return [=](Pod& p) { p.owner = replica_set(name); }; };
  CHECK(match(web_pod().with(of("web-2"))) == "web");
  CHECK(match(web_pod().with(of("cart-2"))) == "none");
  CHECK(match(web_pod().with(of("web-2")).with([](Pod& p) { p.labels.clear(); })) == "none");
  CHECK(match(web_pod().with([](Pod& p) { p.owner.reset(); })) == "none");

  SECTION("but not by a neighbour whose selector happens to cover it") {
    add({.self = deployment("web-canary"), .selector = parse_selector("app=web")});
    CHECK(match(web_pod().with(of("web-canary-7"))) == "none");
  }
}

TEST_CASE_METHOD(Shop, "a cycle of owners ends the walk") {
  add({.self = deployment(), .owner = replica_set()});
  put(web_pod());
  CHECK(pods_below("shop", deployment()).size() == 1);
  CHECK(ancestors("shop", replica_set()).size() == 2);
}

TEST_CASE_METHOD(Shop, "an orphaned pod leaves its workload") {
  put(web_pod());
  heard.clear();
  put(web_pod().with([](Pod& p) { p.owner.reset(); }));
  CHECK(pods_below("shop", deployment()).empty());
  CHECK(heard.contains("web"));
}

TEST_CASE_METHOD(Shop, "only a new kill is urgent") {
  const auto killed =
      web_pod().with([](Pod& p) { p.containers[0].status.terminated = {.oom_killed = true, .finished = noon}; });
  put(killed);
  CHECK(heard.at("web") == Urgency::urgent);
  put(killed);
  CHECK(heard.at("web") == Urgency::routine);
}

TEST_CASE_METHOD(Shop, "a node's room follows its pods, whichever arrives first") {
  put(web_pod("a").running());
  put(web_pod("agent").running().with([](Pod& p) { p.owner->kind = "DaemonSet"; }));
  CHECK(node("node-1") == nullptr);
  nodes.put({.name = "node-1"}, {.name = "node-1", .allocatable = {1_cores, 1_Gi}});
  CHECK(room_for({}).free.at(0).cpu == 800_m);
  CHECK(room_for({}).largest.at(0).cpu == 900_m);
  put(web_pod("a").running().with([](Pod& p) { p.phase = Phase::succeeded; }));
  CHECK(room_for({}).free.at(0).cpu == 900_m);
}

TEST_CASE_METHOD(Shop, "a Deployment counts the replicas of all its ReplicaSets") {
  const Surroundings surroundings = surroundings_of(*this, vpa(), web_pod());
  CHECK(surroundings.replicas == 4);
  CHECK(surroundings.surge == 1);
}

TEST_CASE_METHOD(Shop, "a pause on snug's own namespace pauses every VPA") {
  own_namespace = "snug";
  namespaces.put({.name = "other"}, {.paused_until = Time::max()});
  CHECK(paused_until(*this, vpa()) == none);
  namespaces.put({.name = "snug"}, {.paused_until = noon});
  CHECK(paused_until(*this, vpa()) == noon);
  CHECK(heard.contains("web"));
}

TEST_CASE_METHOD(Shop, "upstream recommends while it writes, or while it lives and was the last to write") {
  const auto written = vpa().with([](Vpa& v) { v.upstream_wrote = noon; });
  CHECK(upstream_recommends(*this, written, noon + 2min));
  CHECK_FALSE(upstream_recommends(*this, written, noon + 4min));
  upstream_namespaces.emplace_back();
  CHECK(upstream_recommends(*this, written, noon + 4min));
  CHECK_FALSE(upstream_recommends(*this, vpa(), noon));
}

TEST_CASE_METHOD(Shop, "the cache never goes back to before a write, and a relist drops what is gone") {
  const auto handlers = mirror(pods, Decoder<Pod>{decode_pod});
  const auto deliver = [&](const std::string& name, const std::string& version) {
    handlers.changed(JsonDocument(R"({"metadata":{"namespace":"shop","name":")" + name + R"(","resourceVersion":")" +
                                  version + "\"}}")
                         .root());
  };
  const auto written = web_pod("a").with([](Pod& p) { p.resource_version = "100"; });
  put_reply<Pod>(pods, written);
  CHECK(pods.all().empty());

  deliver("a", "98");
  deliver("b", "97");
  put_reply<Pod>(pods, written);
  deliver("a", "99");
  CHECK(pods.find(written.key)->resource_version == "100");

  handlers.list_begin();
  deliver("a", "5");
  CHECK(pods.all().size() == 2);
  handlers.list_end();
  CHECK(pods.all().size() == 1);
  CHECK(pods.find(written.key)->resource_version == "5");
}

}  // namespace
}  // namespace snug::test
