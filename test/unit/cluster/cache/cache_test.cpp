#include "cluster/cache/cache.h"

#include "cluster/cache/lookup.h"
#include "cluster/cache/mirror.h"
#include "cluster/cache/workload_lookup.h"
#include "model/sizes.h"
#include "platform/http/task.h"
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
  return vpa().with([&](Vpa& v) { std::tie(v.target_ref, v.key.name) = std::pair(target, name); });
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
    const Vpa* found = vpa_for(*this, pod);
    return found ? found->key.name : "none";
  }

  Surroundings surroundings() const {
    const Vpa web = vpa();
    return WorkloadLookup(*this, web, {}, noon).surroundings_of(web_pod());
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

TEST_CASE_METHOD(Shop, "of several VPAs the oldest that acts governs, then the first by name") {
  put(vpa_on(replica_set(), "newer").with([](Vpa& v) { v.created = noon; }));
  CHECK(match(web_pod()) == "web");
  put(vpa_on(deployment(), "a").with([](Vpa& v) { v.mode = UpdateMode::off; }));
  CHECK(match(web_pod()) == "web");
  put(vpa_on(deployment(), "b"));
  CHECK(match(web_pod()) == "b");
}

TEST_CASE_METHOD(Shop, "Initial goes before Off with a boost, and that before Off, whatever their age") {
  put(vpa(UpdateMode::off));
  CHECK(match(web_pod()) == "web");
  heard.clear();
  put(vpa(UpdateMode::off).with([](Vpa& v) {
    std::tie(v.key.name, v.created, v.boost) = std::tuple("boost", noon, StartupBoost{});
  }));
  CHECK(match(web_pod()) == "boost");
  CHECK(heard.contains("web"));
  put(vpa(UpdateMode::initial).with([](Vpa& v) { std::tie(v.key.name, v.created) = std::pair("initial", noon + 1h); }));
  CHECK(match(web_pod()) == "initial");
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
  CHECK(room_for({}).rooms->at(0).amounts.cpu == 800_m);
  CHECK(room_for({}).largest.at(0).cpu == 900_m);
  put(web_pod("a").running().with([](Pod& p) { p.phase = Phase::succeeded; }));
  CHECK(room_for({}).rooms->at(0).amounts.cpu == 900_m);
}

TEST_CASE_METHOD(Shop, "a Deployment counts the replicas of all its ReplicaSets") {
  CHECK(surroundings().replicas == 4);
  CHECK(surroundings().surge == 1);
}

TEST_CASE_METHOD(Shop, "a new pod is unforeseen until all of its owners are seen to want it") {
  const auto wanting = [&](int by_deployment, int by_replica_set) {
    add({.self = deployment(), .replicas = by_deployment, .surge = 1, .selector = parse_selector("app=web")});
    add({.self = replica_set(), .owner = deployment(), .replicas = by_replica_set});
    const Vpa web = vpa();
    return WorkloadLookup(*this, web, {}, noon).surroundings_at_creation(web_pod("new"));
  };
  CHECK(wanting(0, 0).unforeseen);
  CHECK(wanting(0, 0).replicas_outdated);
  put(web_pod().running());
  CHECK(wanting(1, 1).unforeseen);
  CHECK_FALSE(wanting(1, 1).replicas_outdated);
  CHECK(wanting(7, 1).unforeseen);
  CHECK(wanting(1, 7).unforeseen);
  CHECK(wanting(1, 7).replicas_outdated);
  CHECK_FALSE(wanting(7, 7).unforeseen);
}

TEST_CASE_METHOD(Shop, "the first pod of a rollout is foreseen, even before its ReplicaSet is seen") {
  const Vpa web = vpa();
  const Pod first = web_pod("new").with([](Pod& p) { p.owner->name = "web-unseen"; });
  CHECK_FALSE(WorkloadLookup(*this, web, {}, noon).surroundings_at_creation(first).unforeseen);
}

TEST_CASE_METHOD(Shop, "a pinned pod has the room of its node, by that node's name or its hostname label") {
  nodes.put({.name = "a"}, {.name = "a", .labels = {{"kubernetes.io/hostname", "b"}}, .allocatable = {1_cores, 1_Gi}});
  nodes.put({.name = "b"}, {.name = "b", .allocatable = {2_cores, 2_Gi}});
  CHECK(room_for({.affinity = {*parse_selector("metadata.name=a")}}).largest.at(0).cpu == 1_cores);
  CHECK(room_for({.node_selector = *parse_selector("kubernetes.io/hostname=b")}).largest.at(0).cpu == 1_cores);
  CHECK(room_for({.affinity = {*parse_selector("metadata.name=c")}}).largest.empty());
  CHECK(room_for({}).largest.at(0).cpu == 2_cores);
  nodes.erase({.name = "b"});
  CHECK(room_for({}).largest.at(0).cpu == 1_cores);
}

TEST_CASE_METHOD(Shop, "neighbours need quota for the pods that they may yet start") {
  const PodTemplate small{.containers = {{"app", {.requests = {100_m}}}}};
  const auto need = [&] { return size_of(surroundings().neighbours_need, "all"); };
  add({.self = deployment(), .replicas = 4, .surge = 1, .pod_template = small});
  add({.self = deployment("cart"), .replicas = 3, .surge = 1, .pod_template = small});
  add({.self = replica_set("cart-1"), .owner = deployment("cart"), .replicas = 3, .pod_template = small});
  put(web_pod("cart-a").with([](Pod& p) { p.owner = replica_set("cart-1"); }));
  CHECK(surroundings().neighbours_need.empty());

  quotas.put({"shop", "all"}, {.name = "all"});
  CHECK(need().requests.cpu == 300_m);
  hpas.put({"shop", "cart"}, {.target_ref = deployment("cart"), .max_replicas = 10});
  CHECK(need().requests.cpu == 1000_m);
  add({.self = {"batch", "CronJob", "nightly"},
       .next_run = 2,
       .pod_template = PodTemplate{.containers = {{"app", {.requests = {100_m}}}, {"setup", {.requests = {500_m}}}},
                                   .init_containers = {"setup"},
                                   .priority_class = "low"}});
  CHECK(need().requests.cpu == 2000_m);
  limit_ranges.put({"shop", "defaults"}, {{.defaults = {.limits = {.memory = 1_Gi}}}});
  CHECK(need().limits.memory == 12_Gi);
  quotas.put({"shop", "all"}, {.name = "all", .scopes = *parse_selector("PriorityClass=low")});
  CHECK(need().requests.cpu == 1000_m);
}

TEST_CASE_METHOD(Shop, "a pod that ended for lack of memory is remembered for a while after it has gone") {
  const Pod evicted = web_pod("evicted");
  put(web_pod("ordinary"));
  put(evicted);
  note_eviction({.pod = evicted.key, .uid = evicted.uid, .container = "app", .at = noon});
  note_eviction({.pod = {"shop", "ordinary"}, .uid = "an earlier pod's", .container = "app", .at = noon});
  CHECK(casualties_below("shop", deployment()).empty());

  pods.erase({"shop", "ordinary"});
  pods.erase(evicted.key);
  forget_casualties(now() - 1h);
  const auto casualties = casualties_below("shop", deployment());
  REQUIRE(casualties.size() == 1);
  CHECK(casualties[0]->containers[0].status.evicted_at == noon);
  CHECK_FALSE(is_live(*casualties[0]));
  CHECK(casualties_below("shop", deployment("cart")).empty());
  forget_casualties(now() + 1h);
  CHECK(casualties_below("shop", deployment()).empty());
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

TEST_CASE_METHOD(Shop, "while a workload grows, the pods that are counted for each new one stay few") {
  RecentCensuses censuses(*this);
  const Vpa web = vpa();
  std::shared_ptr<const Census> last;
  std::size_t counted = 0;
  constexpr std::size_t replicas = 2000;
  for (std::size_t present = 0; present < replicas; ++present) {
    const auto census = censuses.of(web, noon);
    REQUIRE(census->live >= (present < 64 ? present : present - (present / 16)));
    counted += std::exchange(last, census) == census ? 0 : census->live;
    put(web_pod(std::to_string(present)));
  }
  CHECK(counted < 20 * replicas);
}

TEST_CASE_METHOD(Shop, "a shared census outlives its pods, but neither a second nor a kill") {
  RecentCensuses censuses(*this);
  const Vpa web = vpa();
  for (int i = 0; i < 100; ++i) {
    put(web_pod(std::to_string(i)).with([&](Pod& p) { p.uid = p.key.name; }));
  }
  CHECK(censuses.of(web, noon)->live == 100);
  pods.erase(Pod(web_pod("0")).key);
  CHECK(censuses.of(web, noon)->live == 100);
  CHECK(censuses.of(web, noon)->peers->find("0") == nullptr);
  CHECK(censuses.of(web, noon + 1s)->live == 99);
  put(web_pod("killed").with([](Pod& p) {
    p.containers.front().status.last_termination = Termination{.oom_killed = true, .finished = noon};
  }));
  CHECK(censuses.of(web, noon + 1s)->live == 100);
}

TEST_CASE_METHOD(Shop, "the webhook reaches a pod only if its rule and both its selectors take it in") {
  namespaces.put({.name = "shop"}, {.labels = {{"team", "shop"}}});
  const auto reaches = [&](const std::string& selectors, const std::string& resource = "pods") {
    const JsonDocument stored(R"({"webhooks":[{"rules":[{"apiGroups":[""],"operations":["CREATE"],"resources":[")" +
                              resource + "\"]}]" + selectors + "}]}");
    own_webhooks.put({.name = "snug"}, decode_webhook_reach(stored.root()));
    return webhook_reaches(*this, web_pod());
  };
  CHECK(webhook_reaches(*this, web_pod()));
  CHECK(reaches(""));
  CHECK(reaches(
      R"(,"namespaceSelector":{"matchLabels":{"team":"shop"}},"objectSelector":{"matchLabels":{"app":"web"}})"));
  CHECK_FALSE(reaches(R"(,"namespaceSelector":{"matchLabels":{"team":"bank"}})"));
  CHECK_FALSE(reaches(R"(,"objectSelector":{"matchLabels":{"app":"db"}})"));
  CHECK_FALSE(reaches("", "services"));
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
