#include <rapidcheck.h>

#include "test/unit/builders.h"

namespace snug::test {
namespace {

constexpr std::int64_t largest = Bytes::max().count();

Quantity quantity(std::string_view text) { return Quantity::parse(text).value(); }

TEST_CASE("a quantity in any spelling prints canonically") {
  const auto [text, canonical] = GENERATE(table<std::string, std::string>({
      {"0", "0"},
      {"-0.0Gi", "0"},
      {"100m", "100m"},
      {"0.1", "100m"},
      {".5", "500m"},
      {"5.", "5"},
      {"+007", "7"},
      {"1000m", "1"},
      {"1500", "1500"},
      {"12000", "12k"},
      {"1.5Gi", "1536Mi"},
      {"1024Mi", "1Gi"},
      {"0.5Ki", "512"},
      {"1.2Gi", "1288490188800m"},
      {"1E", "1E"},
      {"1E3", "1e3"},
      {"1e+4", "10e3"},
      {"15e-1", "1500e-3"},
      {"1e0", "1"},
      {"250000n", "250u"},
      {"0.1n", "1n"},
      {"-0.1n", "-1n"},
      {"-2Ki", "-2Ki"},
      {" 1Gi\n", "1Gi"},
      {"1e-999999", "1e-9"},
      {"0e999999999", "0"},
      {"1.0000000000000000000000000000000000000001", "1000000001n"},
  }));
  CHECK(quantity(text).to_string() == canonical);
}

TEST_CASE("what Kubernetes refuses is no quantity") {
  const std::string text = GENERATE("", " ", "1K", "1ki", "1GB", "1 Gi", "1.2.3", "1e", "1e1.5", "1e3Mi", "--1", "1,5",
                                    "0x10", "1Mi1", "NaN", "1e99999999999999999999");
  CHECK_FALSE(Quantity::parse(text));
}

TEST_CASE("a fraction of a byte rounds up for a minimum and down for a maximum") {
  CHECK(quantity("1.2Gi").as<Bytes>(Rounding::up) == 1288490189_B);
  CHECK(quantity("1.2Gi").as<Bytes>(Rounding::down) == 1288490188_B);
  CHECK(quantity("1500u").as<Millicores>(Rounding::up) == 2_m);
  CHECK(quantity("1500u").as<Millicores>(Rounding::down) == 1_m);
}

TEST_CASE("a huge quantity saturates") {
  const std::string text = GENERATE(as<std::string>(), "8Ei", "10E", "1e2147483647", std::string(500, '9') + "Ei");
  CHECK(quantity(text).whole(Rounding::up) == largest);
  CHECK(quantity(text).milli(Rounding::down) == largest);
  CHECK(quantity("-" + text).whole(Rounding::up) == -largest);
}

TEST_CASE("amounts print as Kubernetes prints them") {
  CHECK(to_string(250_m) == "250m");
  CHECK(to_string(2_cores) == "2");
  CHECK(to_string(250_Mi) == "250Mi");
  CHECK(to_string(11500000_B) == "11500000");
  CHECK(to_string(container("app").cpu(100_m, 200_m).memory(128_Mi).resources) == "cpu 100m/200m, memory 128Mi/-");
}

TEST_CASE("a message has no raw count of bytes") {
  CHECK(to_text(1200_Mi) == "1200Mi");
  CHECK(to_text(548861636_B) == "523.4Mi");
  CHECK(to_text(256_Mi + 1_B) == "256Mi");
  CHECK(to_text(614404_B * 1024) == "600Mi");
  CHECK(to_text(32529702032_B) == "30.3Gi");
  CHECK(to_text(Bytes::max()) == "8Ei");
  CHECK(to_string(container("app").memory(11500000_B, 4_Gi).resources) == "cpu -/-, memory 11Mi/4Gi");
}

TEST_CASE("every amount reads back from its text") {
  CHECK(rc::check([] {
    const std::int64_t count = *rc::gen::inRange<std::int64_t>(0, largest) >> *rc::gen::inRange(0, 63);
    RC_ASSERT(quantity(to_string(Bytes(count))).whole(Rounding::down) == count);
    RC_ASSERT(quantity(to_string(Millicores(count))).milli(Rounding::down) == count);
  }));
}

TEST_CASE("the canonical spelling keeps the value of any quantity") {
  CHECK(rc::check([](std::uint32_t whole, std::uint32_t fraction) {
    const std::string suffix =
        *rc::gen::element<std::string>("", "n", "m", "k", "G", "E", "Ki", "Gi", "Ei", "e-7", "e5");
    const Quantity first = quantity(std::to_string(whole) + "." + std::to_string(fraction) + suffix);
    const Quantity second = quantity(first.to_string());
    RC_ASSERT(second.milli(Rounding::up) == first.milli(Rounding::up));
    RC_ASSERT(second.whole(Rounding::down) == first.whole(Rounding::down));
  }));
}

TEST_CASE("a selector's text means what it means to Kubernetes") {
  const Labels labels{{"app", "web"}, {"example.com/tier", "a"}, {"rank", "7"}, {"blank", ""}};
  const auto [text, expected] = GENERATE(table<std::string, bool>({
      {"", true},
      {"app=web", true},
      {" app == web , rank ", true},
      {"app!=web", false},
      {"other!=web", true},
      {"example.com/tier in (a, b)", true},
      {"app notin (web,db)", false},
      {"!canary", true},
      {"!app", false},
      {"rank>6", true},
      {"rank<7", false},
      {"app>1", false},
      {"blank=", true},
      {"app=web,canary", false},
  }));
  const Selector selector = parse_selector(text).value();
  CHECK(matches(selector, labels) == expected);
  CHECK(parse_selector(to_string(selector)) == selector);
}

TEST_CASE("a malformed selector is refused") {
  const std::string text = GENERATE(",", "a=b,", "=b", "a in b", "a in (b", "a b", "!a=b", "a>x", "a=b c", "<none>");
  CHECK_FALSE(parse_selector(text));
}

TEST_CASE("the QoS class looks at every container, or at pod-level resources") {
  const auto exact = container("app").cpu(1_cores, 1_cores).memory(1_Gi, 1_Gi);
  CHECK(qos_of(pod(container("app").cpu(0_m))) == Qos::best_effort);
  CHECK(qos_of(pod(exact)) == Qos::guaranteed);
  CHECK(qos_of(pod(exact.cpu(1_cores))) == Qos::burstable);
  CHECK(qos_of(pod({container("setup").init(), exact})) == Qos::burstable);
  CHECK(qos_of(pod(container("app")).with([&](Pod& p) { p.pod_resources = exact.resources; })) == Qos::guaranteed);
}

TEST_CASE("pod totals count an init container beside the sidecars that start before it") {
  auto mixed =
      pod({container("proxy").native_sidecar().cpu(100_m).memory(100_Mi, 200_Mi),
           container("migrate").init().cpu(1_cores).memory(10_Mi),
           container("logs").native_sidecar().cpu(50_m).memory(50_Mi), container("app").cpu(200_m).memory(1_Gi)});
  mixed.overhead = {10_m, 1_Mi};
  CHECK(total_requests(mixed) == Totals{1110_m, 1175_Mi});
  CHECK(total_limits(mixed) == Totals{0_m, 201_Mi});
}

TEST_CASE("during a resize the scheduler charges the larger size, unless it is infeasible") {
  Pod resizing = with_sizes(pod(container("app").cpu(1_cores).memory(1_Gi)).running(),
                            {{"app", container("app").cpu(2_cores).memory(512_Mi).resources}});
  CHECK(scheduled_requests(resizing) == Totals{2_cores, 1_Gi});
  resizing.resize_pending = {.reason = ResizeCondition::Reason::infeasible};
  CHECK(scheduled_requests(resizing) == Totals{1_cores, 1_Gi});
}

TEST_CASE("room is that of the nodes that a pod may run on") {
  const Node wide{
      .name = "wide", .allocatable = {8_cores, 8_Gi}, .requested = {7_cores, 2_Gi}, .daemon_sets = {1_cores, 1_Gi}};
  const Node small{.name = "small", .labels = {{"pool", "a"}}, .allocatable = {2_cores, 4_Gi}};
  const Node gpu{.name = "gpu", .taints = {{"gpu", "yes", "NoSchedule"}}, .allocatable = {64_cores, 64_Gi}};
  const Node cordoned{.name = "cordoned",
                      .taints = {{"node.kubernetes.io/unschedulable", "", "NoSchedule"}},
                      .schedulable = false,
                      .allocatable = {1_cores, 32_Gi}};
  const std::vector nodes{&wide, &small, &gpu, &cordoned};

  CHECK(room_for({}, nodes).largest == std::vector<Totals>{{7_cores, 7_Gi}, {1_cores, 32_Gi}});
  CHECK(*room_for({}, nodes).rooms == std::vector<Room>{{{1_cores, 6_Gi}}, {{2_cores, 4_Gi}}});
  CHECK(room_for({.tolerations = {{.key = "gpu"}}}, nodes).largest == std::vector{gpu.allocatable});
  CHECK(room_for({.node_selector = *parse_selector("pool=a")}, nodes).largest == std::vector{small.allocatable});

  const Placement pinned{.affinity = {*parse_selector("metadata.name=small")}};
  CHECK(room_for(pinned, nodes).largest == std::vector{small.allocatable});
  CHECK(pinned_to_node(pinned));
  CHECK_FALSE(pinned_to_node({.node_selector = *parse_selector("pool=a")}));
}

TEST_CASE("a JVM is recognised by its image, command or environment") {
  const auto by_image = [](std::string_view image) { return recognise_runtime(image, {}, {}).jvm; };
  CHECK(by_image("eclipse-temurin:21-jre"));
  CHECK(by_image("registry.example/distroless/java17-debian12@sha256:ab/cd"));
  CHECK_FALSE(by_image("java.example/javascript-runner:1"));

  const std::vector<std::string_view> script{"sh", "-c", "exec java -Xms1g -Xmx2G -jar app.jar"};
  CHECK(recognise_runtime("app", script, {}) == Runtime{.jvm = true, .max_heap = 2_Gi});
  const std::vector<EnvVar> options{{"JAVA_TOOL_OPTIONS", "-XX:MaxRAMPercentage=75"}};
  CHECK(recognise_runtime("app", {}, options) == Runtime{.jvm = true});
  const std::vector<EnvVar> heap{{"KAFKA_HEAP_OPTS", "-XX:MaxHeapSize=512m"}};
  CHECK(recognise_runtime("app", {}, heap).max_heap == 512_Mi);
}

TEST_CASE("declared memory is the heap with room beside it, or GOMEMLIMIT") {
  CHECK(declared_memory({.jvm = true, .max_heap = 2_Gi}) == 2560_Mi);
  CHECK(declared_memory({.jvm = true}) == none);
  const auto [text, expected] = GENERATE(table<std::string, std::optional<Bytes>>(
      {{"900MiB", 900_Mi}, {"4096", 4096_B}, {"off", none}, {"$(LIMIT)", none}, {"99999999999999TiB", Bytes::max()}}));
  const std::vector<EnvVar> env{{"GOMEMLIMIT", text}};
  CHECK(declared_memory(recognise_runtime("app", {}, env)) == expected);
}

}  // namespace
}  // namespace snug::test
