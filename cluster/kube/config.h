#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "platform/flags/flags.h"
#include "platform/http/tls.h"
#include "platform/http/url.h"

namespace snug::kube {

struct ConnectionFlags {
  std::string kubeconfig;
  std::string context;
  double qps = 100;
  int burst = 100;
};

/// `--kubeconfig`, `--context`, `--kube-api-qps` and `--kube-api-burst`.
void declare_connection_flags(Flags& flags, ConnectionFlags& values);

/// A program that prints an `ExecCredential`.
struct ExecPlugin {
  std::string api_version;
  std::string command;
  std::vector<std::string> args;
  std::vector<std::pair<std::string, std::string>> env;
  std::string install_hint;
  bool may_prompt = true;
  bool wants_cluster_info = false;
};

/// How to reach one cluster, and as whom.
struct Config {
  std::string origin;  ///< For messages: the kubeconfig and context, or the pod's service account.
  http::Url server;
  std::string server_name;
  std::optional<http::Url> proxy;
  http::ClientTls tls;
  /// Where `tls` was read from, if from files. They are read again as they rotate.
  std::string ca_file;
  std::string certificate_file;
  std::string key_file;

  std::string token;
  std::string token_file;
  std::optional<ExecPlugin> exec;
  std::vector<std::pair<std::string, std::string>> impersonation;  ///< As headers.

  std::string ns;  ///< The context's namespace, or the pod's own. Empty if neither is known.
  double qps = 100;
  int burst = 100;
};

/// Names the cause and the fix.
struct ConfigError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// What the process inherits.
struct Environment {
  std::string kubeconfig;
  std::string home;
  std::string service_host;
  std::string service_port;
  std::string service_account_dir = "/var/run/secrets/kubernetes.io/serviceaccount";
  std::string https_proxy;
  std::string no_proxy;

  static Environment of_process();
};

/// The first of: `--kubeconfig`, the files in `$KUBECONFIG`, the pod's service account, `~/.kube/config`.
/// Throws `ConfigError`.
Config load_config(const ConnectionFlags& flags, const Environment& environment = Environment::of_process());

}  // namespace snug::kube
