#include "cluster/kube/kubeconfig.h"

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <filesystem>
#include <map>

#include "cluster/kube/credential_file.h"
#include "platform/http/base64.h"

namespace snug::kube {

namespace {

/// A mapping in one of the files. What is missing or null reads as empty.
class Section {
 public:
  Section(const YAML::Node& node, std::string file, std::string where)
      : node_(node), file_(std::move(file)), where_(std::move(where)) {
    if (node_ && !node_.IsNull() && !node_.IsMap()) {
      fail("expected a mapping of keys to values");
    }
  }

  [[noreturn]] void fail(std::string_view problem) const {
    throw ConfigError(fmt::format("kubeconfig {}: {}{}{}", file_, where_, where_.empty() ? "" : ": ", problem));
  }

  bool has(const char* key) const { return node_ && node_.IsMap() && node_[key] && !node_[key].IsNull(); }

  template <class T>
  T get(const char* key, std::string_view expected) const {
    try {
      return has(key) ? node_[key].as<T>() : T{};
    } catch (const YAML::Exception&) {
      fail(fmt::format("{} on line {} must be {}", key, node_[key].Mark().line + 1, expected));
    }
  }

  std::string text(const char* key) const { return get<std::string>(key, "text"); }
  bool is_true(const char* key) const { return get<bool>(key, "true or false"); }
  std::vector<std::string> texts(const char* key) const { return get<std::vector<std::string>>(key, "a list of text"); }

  Section section(const char* key, std::string where) const {
    return {has(key) ? node_[key] : YAML::Node(), file_, std::move(where)};
  }

  std::vector<Section> sections(const char* key) const {
    std::vector<Section> found;
    for (const YAML::Node& each : get<std::vector<YAML::Node>>(key, "a list")) {
      found.emplace_back(each, file_, key);
    }
    return found;
  }

  /// A relative path starts from the file's own folder.
  std::string path(const char* key) const {
    return has(key) && !text(key).empty() ? (std::filesystem::absolute(file_).parent_path() / text(key)).string() : "";
  }

  std::string decoded(const char* key) const {
    const auto bytes = http::from_base64(text(key));
    if (!bytes) {
      fail(fmt::format("{} is not base64", key));
    }
    return *bytes;
  }

  http::Url url(const char* key, std::string_view default_scheme) const {
    try {
      return http::Url::parse(trimmed(text(key)), default_scheme);
    } catch (const std::invalid_argument& error) {
      fail(fmt::format("{}: {}", key, error.what()));
    }
  }

 private:
  YAML::Node node_;
  std::string file_;
  std::string where_;
};

using Named = std::map<std::string, Section>;

struct Merged {
  std::string files;
  std::string current_context;
  Named clusters;
  Named users;
  Named contexts;
};

YAML::Node parse(const std::string& path) {
  try {
    return YAML::Load(read_file(path, "the kubeconfig"));
  } catch (const YAML::Exception& error) {
    throw ConfigError(fmt::format("kubeconfig {}: line {} is not valid YAML ({}); check it with `kubectl config view`",
                                  path, error.mark.line + 1, error.msg));
  }
}

void merge(const Section& file, const char* list, const char* kind, Named& into) {
  for (const Section& entry : file.sections(list)) {
    const std::string name = entry.text("name");
    into.try_emplace(name, entry.section(kind, fmt::format("{} \"{}\"", kind, name)));
  }
}

const Section& pick(const Merged& merged, const Named& named, std::string_view kind, const std::string& name) {
  if (const auto found = named.find(name); found != named.end()) {
    return found->second;
  }
  std::vector<std::string> names;
  for (const auto& entry : named) {
    names.push_back(entry.first);
  }
  const std::string known = names.empty() ? "none" : fmt::to_string(fmt::join(names, ", "));
  if (name.empty() && kind == "context") {
    throw ConfigError(
        fmt::format("kubeconfig {} sets no current-context; pass --context (it has: {})", merged.files, known));
  }
  throw ConfigError(fmt::format("kubeconfig {} has no {} \"{}\" (it has: {})", merged.files, kind, name, known));
}

void read_cluster(const Section& cluster, Config& config) {
  config.server = cluster.url("server", "https");
  config.server_name = cluster.text("tls-server-name");
  config.tls.insecure = cluster.is_true("insecure-skip-tls-verify");
  config.tls.ca = cluster.decoded("certificate-authority-data");
  config.ca_file = config.tls.ca.empty() ? cluster.path("certificate-authority") : "";
  if (config.tls.insecure && !(config.tls.ca.empty() && config.ca_file.empty())) {
    cluster.fail("insecure-skip-tls-verify contradicts the certificate authority; remove one of them");
  }
  if (!cluster.text("proxy-url").empty()) {
    config.proxy = cluster.url("proxy-url", "http");
  }
}

ExecPlugin read_exec(const Section& exec) {
  ExecPlugin plugin{.api_version = exec.text("apiVersion"),
                    .command = exec.text("command"),
                    .args = exec.texts("args"),
                    .install_hint = exec.text("installHint"),
                    .may_prompt = exec.text("interactiveMode") != "Never",
                    .wants_cluster_info = exec.is_true("provideClusterInfo")};
  if (plugin.command.empty() || plugin.api_version.empty()) {
    exec.fail("command and apiVersion are required");
  }
  if (plugin.command.find('/') != std::string::npos) {
    plugin.command = exec.path("command");
  }
  for (const Section& variable : exec.sections("env")) {
    plugin.env.emplace_back(variable.text("name"), variable.text("value"));
  }
  return plugin;
}

void read_user(const Section& user, Config& config) {
  config.tls.certificate = user.decoded("client-certificate-data");
  config.tls.key = user.decoded("client-key-data");
  config.certificate_file = config.tls.certificate.empty() ? user.path("client-certificate") : "";
  config.key_file = config.tls.key.empty() ? user.path("client-key") : "";
  config.token = trimmed(user.text("token"));
  config.token_file = user.path("tokenFile");

  const bool has_own = !(config.token + config.token_file + config.tls.certificate + config.certificate_file).empty();
  if (!has_own && user.has("exec")) {
    config.exec = read_exec(user.section("exec", "exec"));
  } else if (!has_own && (user.has("auth-provider") || user.has("username"))) {
    user.fail("auth-provider and passwords are not supported; use an exec plugin, a token or a client certificate");
  }

  if (!user.text("as").empty()) {
    config.impersonation.emplace_back("Impersonate-User", user.text("as"));
  }
  if (!user.text("as-uid").empty()) {
    config.impersonation.emplace_back("Impersonate-Uid", user.text("as-uid"));
  }
  for (const std::string& group : user.texts("as-groups")) {
    config.impersonation.emplace_back("Impersonate-Group", group);
  }
}

}  // namespace

Config read_kubeconfig(const std::vector<std::string>& paths, const std::string& context) {
  Merged merged{.files = fmt::to_string(fmt::join(paths, ":")), .current_context = context};
  for (const std::string& path : paths) {
    const Section file(parse(path), path, "");
    merge(file, "clusters", "cluster", merged.clusters);
    merge(file, "users", "user", merged.users);
    merge(file, "contexts", "context", merged.contexts);
    if (merged.current_context.empty()) {
      merged.current_context = file.text("current-context");
    }
  }

  const Section& chosen = pick(merged, merged.contexts, "context", merged.current_context);
  Config config{.origin = fmt::format("kubeconfig {}, context {}", merged.files, merged.current_context),
                .ns = chosen.text("namespace")};
  read_cluster(pick(merged, merged.clusters, "cluster", chosen.text("cluster")), config);
  if (!chosen.text("user").empty()) {
    read_user(pick(merged, merged.users, "user", chosen.text("user")), config);
  }
  return config;
}

}  // namespace snug::kube
