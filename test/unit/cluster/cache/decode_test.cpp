#include "cluster/cache/decode.h"

#include "cluster/cache/following.h"
#include "cluster/cache/records.h"
#include "platform/json/quote.h"
#include "platform/json/time_text.h"
#include "test/unit/builders.h"

namespace snug::test {
namespace {

using namespace std::chrono_literals;

Pod pod_annotated(const std::string& annotations) {
  return decode_pod(JsonDocument(R"({"metadata":{"annotations":{)" + annotations +
                                 R"(}},"spec":{"containers":[{"name":"app"},{"name":"proxy"}]}})")
                        .root());
}

Container container_with(const std::string& fields, const std::string& volumes = "") {
  return decode_pod(JsonDocument(R"({"spec":{"containers":[{)" + fields + R"(}],"volumes":[)" + volumes + "]}}").root())
      .containers.at(0);
}

Vpa vpa_annotated(const std::string& key, const std::string& value, const std::string& manager = "snug",
                  const std::string& recommender = "default") {
  return decode_vpa(
      JsonDocument(R"({"metadata":{"annotations":{")" + key + "\":" + json_quote(value) +
                   R"(},"managedFields":[{"time":"2026-03-02T12:00:00Z","manager":")" + manager +
                   R"(","fieldsV1":{"f:status":{"f:recommendation":{"f:containerRecommendations":{}}}}}]},)"
                   R"("spec":{"targetRef":{"kind":"Deployment","name":"web"},"recommenders":[{"name":")" +
                   recommender + "\"}]}}")
          .root());
}

std::optional<Time> pause_of(const std::string& value) {
  return decode_pause(JsonDocument(R"({"metadata":{"annotations":{"snug.vpa/pause":")" + value + "\"}}}").root());
}

TEST_CASE("times read in every RFC 3339 spelling") {
  CHECK(parse_rfc3339("2026-03-02T12:00:00Z") == noon);
  CHECK(parse_rfc3339("2026-03-02 13:30:00+01:30") == noon);
  CHECK(parse_rfc3339("2026-03-02t12:00:00.250000z") == noon + 250ms);
  CHECK(to_rfc3339(*parse_rfc3339("0001-01-01T00:00:00Z")) == "0001-01-01T00:00:00Z");
  CHECK(to_rfc3339_micro(noon + 5ms) == "2026-03-02T12:00:00.005000Z");
  for (const char* text : {"", "2026-03-02", "2026-03-02T12:00:00", "2026-02-30T12:00:00Z", "2026-03-02T12:00:00Zx"}) {
    CHECK(parse_rfc3339(text) == none);
  }
}

TEST_CASE("durations read as in Go and Prometheus") {
  CHECK(parse_duration("1h30m") == 90min);
  CHECK(parse_duration("1.5s") == 1500ms);
  CHECK(parse_duration("8d") == 192h);
  CHECK(parse_duration("0") == 0ms);
  CHECK(to_string(Duration(3'600'250)) == "1h250ms");
  for (const char* text : {"", "5", "-1s", "1x", "infs", "9999999999h"}) {
    CHECK(parse_duration(text) == none);
  }
}

TEST_CASE("no decoder minds a missing field or one of another type") {
  for (const char* text : {"null", "[]", R"({"metadata":3,"spec":{"containers":{},"template":[]},"status":"x"})"}) {
    const JsonDocument odd(text);
    CHECK(decode_pod(odd.root()).containers.empty());
    CHECK(decode_vpa(odd.root()).policies.empty());
    CHECK_FALSE(decode_owner(odd.root(), "example.com", "Thing").pod_template);
    CHECK_FALSE(decode_pdb(odd.root()).selector);
  }
  CHECK_THROWS_AS(JsonDocument(std::string(200, '[') + std::string(200, ']')), JsonError);
}

TEST_CASE("the skip annotation is read as people type it") {
  CHECK(pod_annotated(R"("snug.vpa/skip":" True")").containers[0].skipped);
  CHECK_FALSE(pod_annotated(R"("snug.vpa/skip":"false")").containers[0].skipped);
  const Pod some = pod_annotated(R"("snug.vpa/skip":"other , proxy,")");
  CHECK_FALSE(some.containers[0].skipped);
  CHECK(some.containers[1].skipped);
}

TEST_CASE("a container that admission did not see is unobserved") {
  CHECK(pod_annotated(R"("vpaObservedContainers":"app")").containers[1].unobserved);
  CHECK_FALSE(pod_annotated(R"("vpaObservedContainers":"app, proxy")").containers[1].unobserved);
  CHECK_FALSE(pod_annotated("").containers[1].unobserved);
}

TEST_CASE("a pause that cannot be read still pauses") {
  CHECK(pause_of("true") == Time::max());
  CHECK(pause_of("until monday") == Time::max());
  CHECK(pause_of("2026-03-02T12:00:00Z") == noon);
  CHECK(pause_of("False") == none);
}

TEST_CASE("a policy's minimum rounds up and its maximum down, and zero is no bound") {
  const Vpa decoded = decode_vpa(JsonDocument(R"({"spec":{"targetRef":{"kind":"Deployment","name":"web"},
      "resourcePolicy":{"containerPolicies":[{"containerName":"*","minAllowed":{"memory":"1.2Gi","cpu":0},
      "maxAllowed":{"memory":"1.2Gi","cpu":2},"controlledResources":[]}]}}})")
                                     .root());
  const ContainerPolicy& rule = policy_for(decoded, "app");
  CHECK(rule.min_allowed == Amounts{none, 1288490189_B});
  CHECK(rule.max_allowed == Amounts{2_cores, 1288490188_B});
  CHECK(rule.controlled == PerResource<bool>{});
  CHECK(decoded.target_ref.group == "apps");
}

TEST_CASE("a surge in percent rounds up, and a partition holds the template back") {
  const auto owner = [](const char* text) { return decode_owner(JsonDocument(text).root(), "apps", "Deployment"); };
  CHECK(owner(R"({"spec":{"replicas":5,"strategy":{"rollingUpdate":{"maxSurge":"25%"}}}})").surge == 2);
  CHECK(owner(R"({"spec":{"replicas":5,"strategy":{"rollingUpdate":{"maxSurge":3}}}})").surge == 3);
  CHECK(owner(R"({"spec":{"updateStrategy":{"rollingUpdate":{"partition":1}}}})").holds_back_template);
  CHECK_FALSE(owner(R"({"spec":{"updateStrategy":{"rollingUpdate":{"partition":0}}}})").holds_back_template);
}

TEST_CASE("the surge of an Argo Rollout or a CloneSet is what its strategy adds") {
  const auto surge = [](const std::string& fields) {
    return decode_owner(JsonDocument(R"({"spec":{"replicas":10,)" + fields + "}}").root(), "argoproj.io", "Rollout")
        .surge;
  };
  CHECK(surge(R"("strategy":{"canary":{}})") == 3);
  CHECK(surge(R"("strategy":{"canary":{"maxSurge":"50%"}})") == 5);
  CHECK(surge(R"("strategy":{"canary":{"maxSurge":0}})") == 0);
  CHECK(surge(R"("strategy":{"canary":{"maxSurge":1,"trafficRouting":{"nginx":{"stableIngress":"web"}}}})") == 10);
  CHECK(surge(R"("strategy":{"blueGreen":{"activeService":"web","previewReplicaCount":1}})") == 10);
  CHECK(surge(R"("updateStrategy":{"type":"InPlaceIfPossible","maxSurge":"20%"})") == 2);
  CHECK(surge(R"("updateStrategy":{"type":"ReCreate"})") == 0);
}

TEST_CASE("a duration in Karpenter's annotation counts from the pod's start") {
  const auto started = [](const std::string& value) {
    return decode_pod(JsonDocument(R"({"metadata":{"annotations":{"karpenter.sh/do-not-disrupt":")" + value +
                                   R"("}},"status":{"startTime":"2026-03-02T12:00:00Z"}})")
                          .root());
  };
  CHECK(started("2h30m").protected_until == noon + 150min);
  CHECK(started("true").do_not_disrupt);
  CHECK(pod_annotated(R"("karpenter.sh/do-not-disrupt":"5m")").do_not_disrupt);
  CHECK_FALSE(started("2h30m").do_not_disrupt);
  for (const char* ignored : {"false", "0s", "-5m", "soon"}) {
    CHECK_FALSE(started(ignored).do_not_disrupt);
    CHECK(started(ignored).protected_until < noon);
  }
}

TEST_CASE("a container's own restart policy and rules tell whether it comes back from a kill") {
  const auto with_rule = [](const std::string& codes) {
    return container_with(R"("restartPolicy":"Never","restartPolicyRules":[{"action":"Restart","exitCodes":{)" + codes +
                          "}}]")
        .restarts_after_kill;
  };
  CHECK(container_with("").restarts_after_kill == none);
  CHECK(container_with(R"("restartPolicy":"OnFailure")").restarts_after_kill == true);
  CHECK(container_with(R"("restartPolicy":"Never")").restarts_after_kill == false);
  CHECK(with_rule(R"("operator":"In","values":[42,137])") == true);
  CHECK(with_rule(R"("operator":"In","values":[42])") == false);
  CHECK(with_rule(R"("operator":"NotIn","values":[0])") == true);
  CHECK(with_rule(R"("operator":"NotIn","values":[137])") == false);
}

TEST_CASE("hugepages count wherever a pod asks for some") {
  const auto has = [](const std::string& spec) {
    return decode_pod(JsonDocument(R"({"spec":{)" + spec + "}}").root()).has_hugepages;
  };
  CHECK(has(R"("initContainers":[{"resources":{"limits":{"hugepages-1Gi":"2Gi"}}}])"));
  CHECK(has(R"("resources":{"limits":{"hugepages-2Mi":"64Mi"}})"));
  CHECK_FALSE(has(R"("containers":[{"resources":{"limits":{"hugepages-2Mi":"0","memory":"1Gi"}}}])"));
}

TEST_CASE("only a utilisation target ties an HPA to the request") {
  const Hpa hpa = decode_hpa(JsonDocument(R"({"spec":{"metrics":[
      {"type":"Resource","resource":{"name":"memory","target":{"type":"AverageValue","averageValue":"1Gi"}}},
      {"type":"ContainerResource","containerResource":{"name":"cpu","container":"app",
       "target":{"type":"Utilization","averageUtilization":70}}}]}})")
                                 .root());
  CHECK(hpa.utilisation == ByName<PerResource<int>>{{"app", {.cpu = 70}}});
}

TEST_CASE("of several targets for one resource the lowest counts, as the HPA takes the most replicas") {
  const Hpa hpa = decode_hpa(JsonDocument(R"({"spec":{"minReplicas":2,"metrics":[
      {"type":"Resource","resource":{"name":"cpu","target":{"type":"Utilization","averageUtilization":40}}},
      {"type":"Resource","resource":{"name":"cpu","target":{"type":"Utilization","averageUtilization":70}}}]},
      "status":{"currentReplicas":3,"desiredReplicas":4,"conditions":[{"type":"ScalingActive","status":"True"}]}})")
                                 .root());
  CHECK(hpa.utilisation == ByName<PerResource<int>>{{"", {.cpu = 40}}});
  CHECK(std::tuple(hpa.min_replicas, hpa.current_replicas, hpa.desired_replicas, hpa.scaling_active) ==
        std::tuple(2, 3, 4, true));
}

TEST_CASE("a record reads back as it was written, with values of zero too") {
  const PodRecord record{.raises = {{"app", {.since = noon}}},
                         .refusals = {{.at = noon, .count = 0}},
                         .failures = Failures{.last = noon, .count = 0}};
  const Decoded<PodRecord> read = decode_pod_record(encode(record));
  CHECK(read.problem.empty());
  CHECK((read.record == record));
}

TEST_CASE("what a record says of templates, trouble, scalers and boosts reads back") {
  const Sizes sizes{{"app", {.requests = {100_m, 1_Gi}}}};
  const PodRecord pod{.original = sizes,
                      .from_webhook = true,
                      .last_aims = {{"app", 100_m}},
                      .followed_memory = {{"app", 1_Gi}},
                      .boosts = {{"app", 90s}, {"log", 0s}}};
  const WorkloadRecord workload{.troubles = {{"app", {.requests = {.cpu = noon}, .limits = {.memory = noon}}}},
                                .templates = sizes,
                                .raised = {{"app", {.size = sizes.at("app"), .until = noon}}},
                                .scalers = {{"", {.cpu = Scaler::keda}}},
                                .no_memory_following_until = noon};
  CHECK((decode_pod_record(encode(pod)).record == pod));
  CHECK((decode_workload_record(encode(workload)).record == workload));
  CHECK_FALSE(decode_pod_record(R"({"version":1,"original":{"app":{}}})").record.from_webhook);
}

TEST_CASE("what was observed counts only while the recommender that wrote it is in charge") {
  const ContainerObserved old{false, {1_cores, 1_Gi}, {true, false}, {.cpu = 5_m}, 2_Gi, noon, 4_Gi};
  const Observed observed{.algorithm = Algorithm::classic, .containers = {{"app", old}, {"log", {}}}};
  const std::string key = "snug.vpa/observed";
  CHECK((vpa_annotated(key, encode(observed)).observed == observed));
  CHECK(vpa_annotated(key, encode(observed)).snug_wrote);
  CHECK_FALSE(vpa_annotated(key, encode(observed), "snug", "other").observed);
  CHECK_FALSE(vpa_annotated(key, encode(observed), "vpa-recommender").observed);
  CHECK_FALSE(vpa_annotated(key, "", "kubectl").snug_wrote);
  for (const char* unreadable : {"", "{", R"({"version":2})", R"({"version":1,"algorithm":"new"})"}) {
    CHECK_FALSE(vpa_annotated(key, unreadable).observed);
  }
  CHECK(observed_of(vpa_annotated(key, R"({"version":1,"containers":{"app":{}}})"), "app").young);
}

TEST_CASE("a limit rule and a least history are read as people type them, and a wrong one stops the VPA") {
  CHECK((vpa_annotated("snug.vpa/limits", " Memory = fit ").limits == LimitRules{none, LimitRule::fit}));
  CHECK(vpa_annotated("snug.vpa/min-history", " 1D 12h").min_history == 36h);
  CHECK(vpa_annotated("snug.vpa/min-history", "0s").problems.empty());
  const std::string key = GENERATE("snug.vpa/limits", "snug.vpa/min-history");
  const Vpa wrong = vpa_annotated(key, GENERATE("", "24", "-1h", "Kep", "cpu=Keep,cpu=Fit"));
  REQUIRE(wrong.problems.size() == 1);
  CHECK_THAT(wrong.problems[0], Catch::Contains(key));
}

TEST_CASE("a start-up probe allows its delay and all its periods") {
  CHECK(container_with(R"("livenessProbe":{})").startup_allowance == 0s);
  CHECK(container_with(R"("startupProbe":{})").startup_allowance == 30s);
  CHECK(container_with(R"("startupProbe":{"initialDelaySeconds":5,"periodSeconds":20,"failureThreshold":30})")
            .startup_allowance == 605s);
  CHECK(container_with(R"("readinessProbe":{})").has_readiness_probe);
}

TEST_CASE("each memory-backed volume that a container mounts counts once") {
  const std::string volumes = R"({"name":"a","emptyDir":{"medium":"Memory","sizeLimit":"2Gi"}},
      {"name":"b","emptyDir":{"medium":"Memory"}},{"name":"disk","emptyDir":{"sizeLimit":"9Gi"}})";
  CHECK(container_with(R"("volumeMounts":[{"name":"a"},{"name":"a"},{"name":"disk"}])", volumes).memory_volumes ==
        2_Gi);
  CHECK(container_with(R"("volumeMounts":[{"name":"a"},{"name":"b"}])", volumes).memory_volumes == Bytes::max());
  CHECK(container_with("", volumes).memory_volumes == 0_B);
}

TEST_CASE("a runtime that reads its limit at the start is found wherever the spec shows it") {
  for (const char* jvm : {R"("env":[{"name":"BPL_JVM_THREAD_COUNT","value":"50"}])",
                          R"("env":[{"name":"JAVA_TOOL_OPTIONS","valueFrom":{"configMapKeyRef":{"name":"a"}}}])",
                          R"("envFrom":[{"configMapRef":{"name":"shop-jvm-options"}}])",
                          R"("envFrom":[{"prefix":"JAVA_","secretRef":{"name":"a"}}])"}) {
    INFO(jvm);
    CHECK(container_with(jvm).runtime.jvm);
  }
  for (const char* other :
       {R"("image":"node:22-alpine")", R"("image":"registry.test/dotnet/runtime:8.0")",
        R"("command":["sh","-c","exec /usr/local/bin/node app.js"])", R"("args":["dotnet","a.dll"])",
        R"("env":[{"name":"NODE_OPTIONS"}])", R"("env":[{"name":"ASPNETCORE_URLS"}])",
        R"("envFrom":[{"configMapRef":{"name":"javascript"}}])"}) {
    INFO(other);
    CHECK((container_with(other).runtime == Runtime{.reads_memory_limit = true}));
  }
  CHECK((container_with(R"("image":"node-exporter:1","env":[{"name":"NODE_NAME"}],"args":["--node"])").runtime ==
         Runtime{}));
}

TEST_CASE("an eviction counts for the containers that the kubelet names, and only for memory") {
  const auto evicted = [](const std::string& resource, const std::string& before, const std::string& after) {
    const std::string message =
        "The node was low on resource: " + resource +
        ". Threshold quantity: 100Mi, available: 5Mi. Container app was using 9Ki, request is 0, has larger "
        "consumption of " +
        resource + ". ";
    const Pod pod = decode_pod(JsonDocument(R"({"spec":{"containers":[{"name":"app"},{"name":"ap"}]},"status":{)" +
                                            before + R"("message":)" + json_quote(message) + after + "}}")
                                   .root());
    CHECK_FALSE(pod.containers[1].status.evicted_at);
    return pod.containers[0].status.evicted_at;
  };
  const std::string condition = R"("conditions":[{"lastTransitionTime":"2026-03-02T12:00:00Z",)";
  const std::string by_kubelet = condition + R"("type":"DisruptionTarget","reason":"TerminationByKubelet",)";
  CHECK(evicted("memory", by_kubelet, "}]") == noon);
  CHECK(evicted("memory", condition + R"("type":"Ready"}],"phase":"Failed","reason":"Evicted",)", "") == noon);
  CHECK(evicted("ephemeral-storage", by_kubelet, "}]") == none);
}

TEST_CASE("an HPA that KEDA owns is known as such, and a suspended CronJob has no next run") {
  const Hpa hpa = decode_hpa(JsonDocument(R"({"spec":{"maxReplicas":7},"metadata":{"ownerReferences":[
      {"apiVersion":"keda.sh/v1alpha1","kind":"ScaledObject","name":"web","controller":true}]}})")
                                 .root());
  CHECK(std::pair(hpa.keda, hpa.max_replicas) == std::pair(true, 7));
  CHECK_FALSE(decode_hpa(JsonDocument("{}").root()).keda);
  const auto next_run = [](const char* text) {
    return decode_owner(JsonDocument(text).root(), "batch", "CronJob").next_run;
  };
  CHECK(next_run(R"({"spec":{"jobTemplate":{"spec":{"parallelism":3}}}})") == 3);
  CHECK(next_run(R"({"spec":{"suspend":true}})") == 0);
}

TEST_CASE("the following annotation keeps its format") {
  const std::string text = R"({"cpu":{"app":"250m"},"expires":"2026-03-02T12:00:00Z","version":1})";
  const Following following{.cpu = {{"app", 250_m}}, .expires = noon};
  CHECK(encode_following(following) == text);
  CHECK(decode_following(text) == following);
  CHECK(decode_following(R"({"cpu":{"app":"250m"},"expires":"2026-03-02T12:00:00Z","version":2})") == none);
  CHECK(decode_following("{") == none);

  const std::string with_memory =
      R"({"expires":"2026-03-02T12:00:00Z","memory":{"app":"96Mi"},"memoryToStart":{"app":"1Gi"},"version":1})";
  const Following both{.expires = noon, .memory = {{"app", 96_Mi}}, .memory_to_start = {{"app", 1_Gi}}};
  CHECK(encode_following(both) == with_memory);
  CHECK(decode_following(with_memory) == both);
}

}  // namespace
}  // namespace snug::test
