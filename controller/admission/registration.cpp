#include "controller/admission/registration.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <stdexcept>

#include "cluster/kube/ownership.h"
#include "platform/http/base64.h"
#include "platform/log/log.h"

namespace snug {
namespace {

using nlohmann::json;

constexpr std::string_view api_version = "admissionregistration.k8s.io/v1";

std::string configurations_path(std::string_view name = {}) {
  return kube::path_of(api_version, "", "mutatingwebhookconfigurations", name);
}

json selector(const char* key, const char* op, const std::vector<std::string>& values) {
  return {{"matchExpressions", json::array({{{"key", key}, {"operator", op}, {"values", values}}})}};
}

json namespace_selector(const Scope& scope) {
  const char* key = "kubernetes.io/metadata.name";
  if (!scope.only.empty()) {
    return selector(key, "In", {scope.only});
  }
  return scope.ignored.empty() ? json::object() : selector(key, "NotIn", scope.ignored);
}

json rule(const char* group, const char* version, const char* resource, const std::vector<std::string>& operations) {
  return {{"apiGroups", json::array({group})},
          {"apiVersions", json::array({version})},
          {"resources", json::array({resource})},
          {"operations", operations},
          {"scope", "*"}};
}

/// Every default is spelled out, so that it compares equal to what the API server stores.
json webhook_of(const AdmissionOptions& options, const Scope& scope, const std::string& bundle) {
  const WebhookOptions& webhook = options.webhook;
  json client{{"caBundle", bundle}};
  if (webhook.by_url) {
    client["url"] = webhook.url();
  } else {
    client["service"] = {{"namespace", options.own_namespace}, {"name", webhook.service}, {"port", 443}};
  }
  return {{"name", "vpa.k8s.io"},
          {"admissionReviewVersions", json::array({"v1"})},
          {"clientConfig", client},
          {"rules", json::array({rule("", "v1", "pods", {"CREATE"}),
                                 rule("autoscaling.k8s.io", "*", "verticalpodautoscalers", {"CREATE", "UPDATE"})})},
          {"namespaceSelector", namespace_selector(scope)},
          // snug must be able to start while no replica answers.
          {"objectSelector", selector("app.kubernetes.io/name", "NotIn", {"snug"})},
          {"failurePolicy", webhook.fail_closed ? "Fail" : "Ignore"},
          {"matchPolicy", "Equivalent"},
          {"reinvocationPolicy", "Never"},
          {"sideEffects", "None"},
          {"timeoutSeconds", webhook.timeout_seconds}};
}

/// Some managed clusters add their own namespaces to every webhook's selector, and would add them again.
void keep_added_exclusions(const json& stored, json& wanted) {
  const json::json_pointer at("/namespaceSelector/matchExpressions");
  const json own = wanted.value(at, json::array());
  json all = own;
  for (const json& expression : stored.value(at, json::array())) {
    if (expression.value("key", "") != "kubernetes.io/metadata.name") {
      all.push_back(expression);
    }
  }
  if (all != own) {
    wanted[at] = all;
  }
}

}  // namespace

Registration::Registration(kube::Client client, const AdmissionOptions& options, Scope scope)
    : client_(std::move(client)),
      options_(options),
      scope_(std::move(scope)),
      path_(configurations_path(options.webhook.config_name)) {}

Task<std::optional<std::string>> Registration::publish(std::string authorities) {
  const WebhookOptions& webhook = options_.webhook;
  if (!webhook.self_register && !webhook.patch_ca_bundle) {
    co_return std::nullopt;
  }
  const kube::Reply found = co_await client_.send(kube::urgent(kube::get(path_)));
  if (!found.ok() && (found.status != 404 || !webhook.self_register)) {
    co_return found.describe();
  }
  std::optional<kube::Request> write;
  try {
    write = webhook.self_register ? whole(found, authorities) : bundle_only(found, authorities);
  } catch (const std::exception& error) {
    co_return error.what();
  }
  if (write) {
    const kube::Reply written = co_await client_.send(kube::urgent(*write));
    if (!written.ok()) {
      co_return written.describe();
    }
    log::info("updated the webhook configuration", {{"name", webhook.config_name}});
  }
  co_return std::nullopt;
}

std::optional<kube::Request> Registration::whole(const kube::Reply& found, const std::string& authorities) {
  const JsonDocument document = found.json();
  if (found.ok() && !belongs_to(document.root(), options_.install())) {
    throw std::runtime_error(
        fmt::format("the MutatingWebhookConfiguration {} is not this install's, so it stays as it is; choose another "
                    "--webhook-config-name",
                    options_.webhook.config_name));
  }
  const json stored = found.ok() ? json::parse(found.body)
                                 : json{{"apiVersion", api_version},
                                        {"kind", "MutatingWebhookConfiguration"},
                                        {"metadata", {{"name", options_.webhook.config_name}}}};
  const std::vector<Json> webhooks = document["webhooks"].items();
  json webhook = webhook_of(options_, scope_, next_bundle(webhooks.empty() ? Json() : webhooks.front(), authorities));
  if (!webhooks.empty()) {
    keep_added_exclusions(stored["webhooks"][0], webhook);
  }

  json wanted = stored;
  wanted["webhooks"] = json::array({webhook});
  wanted["metadata"].merge_patch(json::parse("{" + ownership_text(options_.install()) + "}"));
  for (const auto& [key, value] : options_.webhook.labels) {
    wanted["metadata"]["labels"][key] = value;
  }
  if (wanted == stored) {
    return std::nullopt;
  }
  return found.ok() ? kube::put(path_, json_text(wanted)) : kube::post(configurations_path(), json_text(wanted));
}

std::optional<kube::Request> Registration::bundle_only(const kube::Reply& found, const std::string& authorities) {
  const JsonDocument stored = found.json();
  const std::vector<Json> webhooks = stored["webhooks"].items();
  const auto first = std::ranges::find_if(webhooks, [this](Json webhook) { return leads_here(webhook); });
  if (first == webhooks.end()) {
    throw std::runtime_error(
        fmt::format("no webhook in the MutatingWebhookConfiguration {} leads to this install; check "
                    "--webhook-config-name and --webhook-service",
                    options_.webhook.config_name));
  }
  const std::string bundle = next_bundle(*first, authorities);
  json changes = json::array();
  for (const Json webhook : webhooks) {
    if (leads_here(webhook) && webhook["clientConfig"]["caBundle"].text() != bundle) {
      changes.push_back({{"name", webhook["name"].text()}, {"clientConfig", {{"caBundle", bundle}}}});
    }
  }
  if (changes.empty()) {
    return std::nullopt;
  }
  const json patch{{"metadata", {{"resourceVersion", stored["metadata"]["resourceVersion"].text()}}},
                   {"webhooks", changes}};
  return kube::patch(path_, kube::Patch::strategic, json_text(patch));
}

std::string Registration::next_bundle(Json webhook, const std::string& authorities) {
  const std::string published = http::from_base64(webhook["clientConfig"]["caBundle"].text()).value_or("");
  return http::to_base64(bundle_.next(published, authorities, now()));
}

bool Registration::leads_here(Json webhook) const {
  const Json client = webhook["clientConfig"];
  if (options_.webhook.by_url) {
    return (client["url"].string() + "/").starts_with(options_.webhook.url() + "/");
  }
  return client["service"]["namespace"].text() == options_.own_namespace &&
         client["service"]["name"].text() == options_.webhook.service;
}

}  // namespace snug
