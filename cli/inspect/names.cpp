#include "cli/inspect/names.h"

#include "cluster/cache/decode.h"
#include "cluster/kube/client.h"

namespace snug::inspect {
namespace {

std::vector<std::string> names_of(const Options& options, std::string_view api, std::string_view plural,
                                  bool namespaced) try {
  EventLoop loop;
  const kube::Client client(kube::load_config(options.connection), {.read_only = true});
  kube::Request request =
      kube::get(kube::path_of(api, namespaced ? namespace_of(options, client.config()) : "", plural));
  request.timeout = std::chrono::seconds(5);
  const JsonDocument list = loop.run(client.send(request)).json();
  std::vector<std::string> names;
  for (const Json object : list["items"].items()) {
    names.push_back(decode_key(object).name);
  }
  return names;
} catch (const kube::ConfigError&) {
  return {};
}

}  // namespace

std::vector<std::string> vpa_names(const Options& options) {
  return names_of(options, "autoscaling.k8s.io/v1", "verticalpodautoscalers", true);
}

std::vector<std::string> namespace_names(const Options& options) {
  return names_of(options, "v1", "namespaces", false);
}

}  // namespace snug::inspect
