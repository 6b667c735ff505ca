#include "controller/run/published_settings.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "cluster/cache/fields.h"
#include "cluster/kube/ownership.h"
#include "platform/http/url.h"
#include "platform/json/time_text.h"
#include "platform/log/log.h"

namespace snug {
namespace {

constexpr int settings_version = 1;

kube::Request write_settings(const Key& lease, const std::vector<std::string>& flags) {
  const nlohmann::json settings{{"version", settings_version}, {"release", SNUG_VERSION}, {"flags", flags}};
  nlohmann::json body{{"apiVersion", "coordination.k8s.io/v1"}, {"kind", "Lease"}};
  body["metadata"]["name"] = lease.name;
  body["metadata"]["labels"][std::string(managed_by_label)] = "snug";
  body["metadata"]["labels"][std::string(settings_label)] = "true";
  body["metadata"]["annotations"][std::string(settings_label)] = json_text(settings);
  body["spec"]["renewTime"] = to_rfc3339_micro(now());
  const std::string path = kube::path_of("coordination.k8s.io/v1", lease.ns, "leases", lease.name);
  return kube::patch(http::with_query(path, {{"fieldManager", "snug"}, {"force", "true"}}), kube::Patch::apply,
                     json_text(body));
}

}  // namespace

bool is_published(const Flag& flag) {
  constexpr auto groups =
      std::to_array<std::string_view>({"Recommender", "Recommendations", "Upstream's estimate", "Updater"});
  constexpr auto others = std::to_array<std::string_view>(
      {"--roles", "--vpa-object-namespace", "--ignored-vpa-object-namespaces", "--larger-nodes", "--usage-stale-after",
       "--in-place", "--max-allowed-cpu-boost", "--usage-source", "--use-external-metrics"});
  return std::ranges::count(groups, flag.group.substr(0, flag.group.find(" ("))) > 0 ||
         std::ranges::count(others, flag.names) > 0;
}

std::vector<std::string> flags_to_publish(const Flags& flags) {
  std::vector<std::string> published;
  for (const Flag& flag : flags.all()) {
    if (is_published(flag)) {
      for (const std::string& value : flag.values) {
        published.push_back(flag.names + "=" + value);
      }
    }
  }
  return published;
}

std::optional<PublishedSettings> decode_settings(Json lease) try {
  const JsonDocument settings(lease["metadata"]["annotations"][settings_label].text());
  if (settings["version"].integer() != settings_version) {
    return std::nullopt;
  }
  return PublishedSettings{.release = settings["release"].string(),
                           .flags = decode_strings(settings["flags"]),
                           .renewed = lease["spec"]["renewTime"].time().value_or(Time{})};
} catch (const JsonError&) {
  return std::nullopt;
}

Task<> publish_settings(const Context& context, Key lease, std::vector<std::string> flags) {
  constexpr Duration retry = std::chrono::seconds(10);
  for (Instant due;; co_await sleep(std::chrono::milliseconds(200))) {
    if (!context.active()) {
      due = {};
    } else if (steady_now() >= due) {
      const kube::Reply reply = co_await context.client.send(write_settings(lease, flags));
      due = steady_now() + (reply.transient() ? retry : settings_renewal);
      if (!reply.ok() && !reply.held_back) {
        log::warning("could not publish the settings, so `snug explain` and `snug report` may assume others",
                     {{"error", reply.describe()}});
      }
    }
  }
}

}  // namespace snug
