#include "cluster/kube/config.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <sstream>

#include "cluster/kube/credential_file.h"
#include "cluster/kube/kubeconfig.h"
#include "platform/http/proxy.h"

namespace snug::kube {

namespace {

std::string variable(const char* name, const char* other_name = "") {
  const char* value = std::getenv(name);
  value = value != nullptr ? value : std::getenv(other_name);
  return value != nullptr ? value : "";
}

bool exists(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }

/// A shell does not expand the tilde in `--kubeconfig=~/config`.
std::string from_home(const std::string& path, const Environment& environment) {
  return path.starts_with("~/") ? environment.home + path.substr(1) : path;
}

std::vector<std::string> listed_files(const Environment& environment) {
  std::vector<std::string> paths;
  std::istringstream list(environment.kubeconfig);
  for (std::string path; std::getline(list, path, ':');) {
    if (exists(from_home(path, environment))) {
      paths.push_back(from_home(path, environment));
    }
  }
  if (paths.empty()) {
    throw ConfigError(fmt::format("KUBECONFIG names no file that exists: {}", environment.kubeconfig));
  }
  return paths;
}

Config in_cluster(const Environment& environment) {
  const std::string& folder = environment.service_account_dir;
  const std::string& host = environment.service_host;
  const bool ipv6 = host.find(':') != std::string::npos;
  return {.origin = "the pod's service account",
          .server = http::Url::parse((ipv6 ? "[" + host + "]:" : host + ":") + environment.service_port, "https"),
          .ca_file = folder + "/ca.crt",
          .token_file = folder + "/token",
          .ns = exists(folder + "/namespace") ? trimmed(read_file(folder + "/namespace", "the namespace")) : ""};
}

Config locate(const ConnectionFlags& flags, const Environment& environment) {
  if (!flags.kubeconfig.empty()) {
    return read_kubeconfig({from_home(flags.kubeconfig, environment)}, flags.context);
  }
  if (!environment.kubeconfig.empty()) {
    return read_kubeconfig(listed_files(environment), flags.context);
  }
  const bool in_pod = !environment.service_host.empty() && flags.context.empty();
  if (in_pod && exists(environment.service_account_dir + "/token")) {
    return in_cluster(environment);
  }
  if (const std::string usual = environment.home + "/.kube/config"; exists(usual)) {
    return read_kubeconfig({usual}, flags.context);
  }
  throw ConfigError(in_pod ? "this pod has no service account token; set automountServiceAccountToken: true, or pass "
                             "--kubeconfig"
                           : "no cluster is configured: there is no ~/.kube/config, and this is not a pod; pass "
                             "--kubeconfig or set KUBECONFIG");
}

void choose_proxy(Config& config, const Environment& environment) {
  if (!config.proxy && !environment.https_proxy.empty() && !http::bypasses_proxy(config.server, environment.no_proxy)) {
    config.proxy = http::Url::parse(environment.https_proxy);
  }
  if (config.proxy && config.proxy->scheme == "https") {
    throw ConfigError(fmt::format("the proxy {} needs TLS, which is not supported; use an http:// or socks5:// proxy",
                                  config.proxy->to_string()));
  }
}

}  // namespace

void declare_connection_flags(Flags& flags, ConnectionFlags& values) {
  flags.add("--kubeconfig", values.kubeconfig,
            "Path of a kubeconfig. Without it: $KUBECONFIG, the pod's service account, then ~/.kube/config");
  flags.add("--context", values.context, "The kubeconfig's context to use, if not its current one");
  flags.add("--kube-api-qps", values.qps, "Requests a second to the API server; 0 or less sets no limit", -1);
  flags.add("--kube-api-burst", values.burst, "Requests that may go to the API server ahead of that rate");
}

Environment Environment::of_process() {
  return {.kubeconfig = variable("KUBECONFIG"),
          .home = variable("HOME"),
          .service_host = variable("KUBERNETES_SERVICE_HOST"),
          .service_port = variable("KUBERNETES_SERVICE_PORT"),
          .https_proxy = variable("HTTPS_PROXY", "https_proxy"),
          .no_proxy = variable("NO_PROXY", "no_proxy")};
}

Config load_config(const ConnectionFlags& flags, const Environment& environment) {
  try {
    Config config = locate(flags, environment);
    choose_proxy(config, environment);
    read_credential_files(config);
    config.qps = flags.qps;
    config.burst = flags.burst;
    return config;
  } catch (const std::invalid_argument& error) {
    throw ConfigError(fmt::format("HTTPS_PROXY or KUBERNETES_SERVICE_HOST is malformed: {}", error.what()));
  }
}

}  // namespace snug::kube
