#include "test/fuzz/fuzz.h"

#include <algorithm>
#include <fstream>
#include <iterator>
#include <stdexcept>

#include "cluster/cache/decode.h"
#include "controller/loops/checkpoint.h"
#include "controller/loops/workload_view.h"
#include "controller/run/published_settings.h"
#include "platform/json/api_document.h"
#include "platform/log/log.h"

namespace snug::fuzz {
namespace {

void apply(const JsonDocument& event, Cache& cache) {
  const Json object = event["object"];
  const std::string kind = object["kind"].string();
  const Key key = decode_key(object);
  const auto keep = [&](auto& store, const Key& at, auto value) {
    event["type"].text() == "DELETED" ? store.erase(at) : store.put(at, std::move(value));
  };
  if (kind == "Pod") {
    keep(cache.pods, key, decode_pod(object));
  } else if (kind == "VerticalPodAutoscaler") {
    keep(cache.vpas, key, decode_vpa(object));
  } else if (kind == "VerticalPodAutoscalerCheckpoint") {
    decode_checkpoint(object);
  } else if (kind == "Node") {
    keep(cache.nodes, key, decode_node(object));
  } else if (kind == "LimitRange") {
    keep(cache.limit_ranges, key, decode_limit_range(object));
  } else if (kind == "ResourceQuota") {
    keep(cache.quotas, key, decode_quota(object));
  } else if (kind == "PodDisruptionBudget") {
    keep(cache.pdbs, key, decode_pdb(object));
  } else if (kind == "HorizontalPodAutoscaler") {
    keep(cache.hpas, key, decode_hpa(object));
  } else if (kind == "SizingPolicy") {
    keep(cache.sizing_policies, key, decode_sizing_policy(object));
  } else if (kind == "MutatingWebhookConfiguration") {
    keep(cache.own_webhooks, key, decode_webhook_reach(object));
  } else if (kind == "Lease") {
    decode_settings(object);
  } else if (kind == "Namespace") {
    keep(cache.namespaces, key, decode_namespace(object));
  } else {
    keep(cache.owners, owner_key(key.ns, {.group = "apps", .kind = kind, .name = key.name}),
         decode_owner(object, "apps", kind));
  }
}

}  // namespace

void require(bool met, int line) {
  if (!met) {
    throw std::logic_error("the requirement in line " + std::to_string(line) + " is not met");
  }
}

const std::string& shop() {
  static std::ifstream file(SNUG_SEEDS "/watch_lines/shop");
  static const std::string lines(std::istreambuf_iterator<char>(file), {});
  require(!lines.empty());
  return lines;
}

void watch(std::string_view lines, Cache& cache) {
  while (!lines.empty()) {
    const std::string_view line = lines.substr(0, lines.find('\n'));
    lines.remove_prefix(std::min(line.size() + 1, lines.size()));
    std::optional<JsonDocument> event;
    try {
      event = api_document(line);
    } catch (const JsonError&) {
      continue;
    }
    apply(*event, cache);
    cache.desk.clear();
  }
}

Plan plan_for(const Cache& cache, const Vpa& vpa) {
  const UpdaterSettings settings;
  const RecentUsage usage(std::chrono::minutes(5));
  const WorkloadView view(cache, vpa, Settings{}, usage, noon);
  return plan(view.workload, view.budget, settings, noon);
}

}  // namespace snug::fuzz

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  snug::log::set_level(snug::log::Level::error);
  snug::fuzz::try_input({data, size});
  return 0;
}
