#include "cluster/kube/config.h"

#include <catch2/catch.hpp>

#include "cluster/kube/client.h"
#include "platform/http/base64.h"
#include "test/unit/loopback.h"

namespace snug::test {
namespace {

using Catch::Contains;

std::string kubeconfig(const std::string& cluster, const std::string& user) {
  return "apiVersion: v1\nkind: Config\ncurrent-context: dev\n"
         "contexts:\n- name: dev\n  context: {cluster: c, user: u, namespace: shop}\n"
         "clusters:\n- name: c\n  cluster: {" +
         cluster + "}\nusers:\n- name: u\n  user: {" + user + "}\n";
}

const std::string any_server = "server: 'https://api.test:6443'";

struct Home : Folder {
  kube::Config load(const std::string& text, const std::string& context = "") const {
    return kube::load_config({write("kube/config", text), context}, {.home = path()});
  }
};

/// Answers 200 to one token, and 401 to any other.
struct Gate {
  Gate() { server.set_tls({pair.certificate, pair.key}); }

  kube::Client client_for(const std::string& user) const {
    const std::string cluster = "server: '" + loopback(server.port(), "https").to_string() +
                                "', certificate-authority-data: " + http::to_base64(pair.certificate);
    return kube::Client(home.load(kubeconfig(cluster, user)));
  }

  kube::Reply ask(const kube::Client& client) { return loop.run(client.send(kube::get("/version"))); }

  EventLoop loop;
  Home home;
  KeyPair pair = self_signed();
  std::string token = "first";
  http::Server server{loop.executor(), {"127.0.0.1:0", true}, [this](const http::Request& request) {
                        const bool known = http::header(request.headers, "Authorization") == "Bearer " + token;
                        return http::Response{.status = known ? 200 : 401, .body = "{}"};
                      }};
};

TEST_CASE("a kubeconfig reads the same however it was saved") {
  const std::string plain = kubeconfig(any_server, "token: abc");
  std::string windows;
  std::string utf16 = "\xFF\xFE";
  for (const char c : plain) {
    windows += c == '\n' ? "\r\n" : std::string(1, c);
    utf16 += {c, '\0'};
  }
  const std::string json =
      "{\n\t\"current-context\": \"dev\",\n\t\"preferences\": {},\n"
      R"("contexts": [{"name": "dev", "context": {"cluster": "c", "user": "u", "namespace": "shop"}}],
      "clusters": [{"name": "c", "cluster": {"server": "api.test:6443/", "extensions": null}}],
      "users": [{"name": "u", "user": {"token": "abc\n", "exec": null}}]})";

  const std::string text = GENERATE_COPY(
      values<std::string>({plain, windows, "\xEF\xBB\xBF" + windows, utf16, "# mine\n---\n" + plain, json}));
  const kube::Config config = Home().load(text);
  CHECK(config.server.to_string() == "https://api.test:6443");
  CHECK(config.token == "abc");
  CHECK(config.ns == "shop");
}

TEST_CASE("KUBECONFIG's files merge, the first to name a thing wins, and paths start from their own file") {
  const Home home;
  home.write("a/ca.crt", "authority a");
  home.write("b/secrets/token", "token b\n");
  const std::string a = home.write(
      "a/config", "clusters: [{name: c, cluster: {server: 'https://a.test', certificate-authority: ca.crt}}]");
  const std::string b = home.write("b/config", kubeconfig(any_server, "tokenFile: secrets/token"));
  const std::string empty = home.write("empty", "");
  const kube::Config config = kube::load_config({}, {.kubeconfig = ":" + empty + ":" + a + ":/no/such/file:" + b});
  CHECK(config.server.host == "a.test");
  CHECK(config.tls.ca == "authority a");
  CHECK(config.token == "token b");
}

TEST_CASE("a pod uses its service account, on IPv6 too, unless a kubeconfig is named") {
  const Home home;
  home.write("account/token", "pod token");
  home.write("account/ca.crt", "authority");
  home.write("account/namespace", "snug\n");
  home.write(".kube/config", kubeconfig(any_server, ""));
  const kube::Environment pod{.home = home.path(),
                              .service_host = "fd00::1",
                              .service_port = "443",
                              .service_account_dir = home.path() + "/account"};
  const kube::Config config = kube::load_config({}, pod);
  CHECK(config.server.authority() == "[fd00::1]:443");
  CHECK(config.token == "pod token");
  CHECK(config.ns == "snug");
  CHECK(kube::load_config({"~/.kube/config"}, pod).server.host == "api.test");
  CHECK(kube::load_config({}, {.home = home.path()}).server.host == "api.test");
}

TEST_CASE("proxy-url outranks HTTPS_PROXY, which NO_PROXY limits") {
  const Home home;
  const auto proxy = [&](const std::string& cluster, const std::string& no_proxy) {
    const kube::Config config = kube::load_config({home.write("config", kubeconfig(cluster, ""))},
                                                  {.https_proxy = "corp.test:3128", .no_proxy = no_proxy});
    return config.proxy ? config.proxy->to_string() : "none";
  };
  CHECK(proxy(any_server, "") == "http://corp.test:3128");
  CHECK(proxy(any_server, ".test") == "none");
  CHECK(proxy(any_server + ", proxy-url: 'socks5://jump.test:9'", ".test") == "socks5://jump.test:9");
}

TEST_CASE("a broken kubeconfig names the cause") {
  const Home home;
  home.write("kube/blank", "\n");
  const auto [text, cause] = GENERATE(table<std::string, std::string>({
      {"clusters: [\nusers: }", "is not valid YAML"},
      {"just words", "expected a mapping"},
      {"clusters: 3", "clusters on line 1 must be a list"},
      {"", "sets no current-context; pass --context"},
      {"current-context: prod\ncontexts: [{name: dev}]", "has no context \"prod\" (it has: dev)"},
      {kubeconfig("", ""), "cluster \"c\": server: expected a URL"},
      {kubeconfig(any_server + ", certificate-authority: gone.crt", ""), "kube/gone.crt: No such file"},
      {kubeconfig(any_server + ", certificate-authority: blank", ""), "kube/blank is empty"},
      {kubeconfig(any_server + ", certificate-authority-data: '%%%'", ""), "is not base64"},
      {kubeconfig(any_server + ", certificate-authority-data: YWJj", ""), "holds no PEM certificate"},
      {kubeconfig(any_server + ", certificate-authority-data: YWJj, insecure-skip-tls-verify: true", ""),
       "contradicts"},
      {kubeconfig(any_server + ", proxy-url: 'https://proxy.test'", ""), "use an http:// or socks5:// proxy"},
      {kubeconfig(any_server, "auth-provider: {name: gcp}"), "use an exec plugin"},
      {kubeconfig(any_server, "exec: {command: aws}"), "apiVersion are required"},
  }));
  CHECK_THROWS_WITH(kube::Client(home.load(text)), Contains(cause));
}

TEST_CASE("with no kubeconfig to be found, the error says how to name one") {
  const Home home;
  CHECK_THROWS_WITH(kube::load_config({}, {.home = home.path()}), Contains("pass --kubeconfig"));
  CHECK_THROWS_WITH(kube::load_config({home.path()}, {}), Contains("Is a directory"));
  CHECK_THROWS_WITH(kube::load_config({}, {.kubeconfig = home.path() + "/typo"}), Contains("/typo"));
}

TEST_CASE("a rotated token file is read again, and a missing one changes nothing") {
  Gate gate;
  const std::string file = gate.home.write("kube/token", "first");
  const kube::Client client = gate.client_for("tokenFile: token");
  CHECK(gate.ask(client).ok());

  gate.home.write("kube/token", gate.token = "second");
  CHECK(gate.ask(client).ok());

  std::filesystem::remove(file);
  gate.token = "third";
  CHECK_THAT(gate.ask(client).describe(), Contains("401") && Contains("renew"));
  gate.token = "second";
  CHECK(gate.ask(client).ok());
}

TEST_CASE("an exec plugin runs once for many requests, and again when its token is refused") {
  Gate gate;
  gate.home.write("kube/token", "first");
  gate.home.write("kube/plugin", R"sh(#!/bin/sh
case "$KUBERNETES_EXEC_INFO" in *'"server":"https://127.0.0.1'*) ;; *) exit 1 ;; esac
printf x >> "$FOLDER/runs"
echo "{\"kind\": \"ExecCredential\", \"status\": {\"token\": \"$(cat "$FOLDER/$1")\"}}")sh");
  const kube::Client client = gate.client_for(
      "exec: {apiVersion: client.authentication.k8s.io/v1, command: ./plugin, args: [token], provideClusterInfo: true, "
      "env: [{name: FOLDER, value: " +
      gate.home.path() + "/kube}]}");
  const auto runs = [&] { return std::filesystem::file_size(gate.home.path() + "/kube/runs"); };
  CHECK(gate.ask(client).ok());
  CHECK(gate.ask(client).ok());
  CHECK(runs() == 1);

  gate.home.write("kube/token", gate.token = "second");
  CHECK(eventually(gate.loop, [&] { return gate.ask(client).ok(); }));
  CHECK(runs() == 2);
}

TEST_CASE("an exec plugin that fails says how") {
  Gate gate;
  const auto [exec, cause] = GENERATE(table<std::string, std::string>({
      {"command: ./absent, installHint: Run the installer", "Run the installer"},
      {"command: sh, args: [-c, exit 3]", "exit code 3"},
      {"command: echo, args: [please log in]", "not valid JSON"},
      {"command: echo, args: ['{}']", "neither status.token"},
  }));
  const kube::Reply reply = gate.ask(gate.client_for("exec: {apiVersion: v1, " + exec + "}"));
  CHECK_THAT(reply.describe(), Contains("exec plugin") && Contains(cause));
  CHECK_FALSE(reply.sent);
}

}  // namespace
}  // namespace snug::test
