#include "controller/admission/options.h"

#include <algorithm>
#include <filesystem>
#include <stdexcept>

#include "cluster/cache/fields.h"
#include "platform/http/url.h"

namespace snug {
namespace {

using namespace std::chrono_literals;

void read_labels(const std::string& text, Labels& labels) {
  for (const std::string_view pair : split_list(text)) {
    const std::size_t colon = pair.find(':');
    if (colon == 0 || colon == std::string_view::npos) {
      throw std::invalid_argument("expected labels such as team:platform,tier:system");
    }
    labels.emplace_back(pair.substr(0, colon), pair.substr(colon + 1));
  }
}

void read_ciphers(std::string text, std::vector<std::string>& ciphers) {
  std::ranges::replace(text, ':', ',');
  for (const std::string_view name : split_list(text)) {
    ciphers.emplace_back(name);
  }
}

void declare_server(Flags& flags, AdmissionOptions& options) {
  flags.group("Admission");
  flags.add("--port", options.port, "The port that the webhook listens on", 0, 65535);
  flags.add("--webhook-bind-address", options.bind_address, "The address that it listens on; all unless given");
  flags.add_choice("--min-tls-version", options.tls.min_version, {"tls1_2", "tls1_3"},
                   "The oldest TLS that it accepts");
  flags.add({.names = "--tls-ciphers",
             .help = "The TLS 1.2 cipher suites that it accepts, by IANA name, joined by commas or colons",
             .type = "LIST",
             .set = [&options](const std::string& text) { read_ciphers(text, options.tls.ciphers); }});
}

void declare_certificates(Flags& flags, CertificateOptions& options) {
  flags.group("Webhook certificates");
  flags.add("--certificate-secret", options.secret,
            "Where snug keeps the certificates that it issues, unless files are supplied");
  flags.add("--certificate-lifetime", options.lifetime, "Of the certificates that snug issues", 10s);
  flags.add("--client-ca-file", options.ca_file,
            "The authority of a supplied certificate, for the webhook's CA bundle");
  flags.add("--tls-cert-file", options.certificate_file, "A supplied certificate");
  flags.add("--tls-private-key", options.key_file, "Its key");
  flags.add("--reload-cert", options.reload, "Read the supplied files again when they change");
}

void declare_registration(Flags& flags, WebhookOptions& options) {
  flags.group("Webhook registration");
  flags.add("--register-webhook", options.self_register,
            "Create the MutatingWebhookConfiguration and keep it up to date");
  flags.add("--patch-ca-bundle", options.patch_ca_bundle,
            "Without --register-webhook, keep only its CA bundle up to date");
  flags.add("--webhook-config-name", options.config_name, "Its name; snug-NAMESPACE unless given");
  flags.add("--webhook-service", options.service, "The Service, in snug's namespace, that leads to the webhook");
  flags.add("--register-by-url", options.by_url, "Have the API server call --webhook-address instead of the Service");
  flags.add("--webhook-address", options.address, "Such as https://snug.example.com");
  flags.add("--webhook-port", options.port, "The port of --webhook-address");
  flags.add("--webhook-timeout-seconds", options.timeout_seconds, "How long the API server waits for the webhook", 1,
            30);
  flags.add("--webhook-failure-policy-fail", options.fail_closed,
            "Refuse new pods while the webhook cannot be reached");
  flags.add({.names = "--webhook-labels",
             .help = "More labels for the MutatingWebhookConfiguration",
             .type = "KEY:VALUE,...",
             .set = [&options](const std::string& text) { read_labels(text, options.labels); }});
}

void declare_lease(Flags& flags, AdmissionOptions& options) {
  flags.group("Admission lease");
  flags.add("--status-lease-name", options.renewed_lease.name,
            "The Lease that admission renews while it is shown to work");
  flags.add("--status-lease-namespace", options.renewed_lease.ns, "Its namespace; snug's own unless given");
  flags.add("--status-lease-update-interval", options.renewed_lease.period,
            "How often admission is probed and the Lease renewed");
  flags.add("--use-admission-controller-status", options.require_lease, "Evict only while that Lease is fresh");
  flags.add("--admission-controller-status-lease-name", options.required_lease.name,
            "The Lease that the updater reads; that of --status-lease-name unless given");
  flags.add("--admission-controller-status-lease-namespace", options.required_lease.ns,
            "Its namespace; that of --status-lease-namespace unless given");
  flags.add("--admission-controller-status-lease-timeout", options.required_lease.period, "How long a renewal counts");
}

void complete_certificates(CertificateOptions& options, const Flags& flags) {
  // Upstream's manifests mount the files at the default paths, and pass no flag.
  std::error_code unreadable;
  const bool mounted =
      !flags.given("--certificate-secret") && std::filesystem::exists(options.certificate_file, unreadable);
  options.from_files = mounted || flags.given("--tls-cert-file") || flags.given("--tls-private-key");
}

void complete_url(WebhookOptions& options) {
  if (options.address.empty()) {
    throw std::invalid_argument("--register-by-url needs --webhook-address, such as https://snug.example.com");
  }
  if (options.address.find("://") == std::string::npos) {
    options.address.insert(0, "https://");
  }
  if (options.address.ends_with('/')) {
    options.address.pop_back();
  }
  if (http::Url::parse(options.url()).scheme != "https") {
    throw std::invalid_argument("--webhook-address must be https, as the API server calls webhooks in no other way");
  }
}

}  // namespace

void declare_admission_flags(Flags& flags, AdmissionOptions& options) {
  declare_server(flags, options);
  declare_certificates(flags, options.certificates);
  declare_registration(flags, options.webhook);
  declare_lease(flags, options);
}

void complete(AdmissionOptions& options, const Flags& flags, const std::string& own_namespace) {
  const auto or_else = [](std::string& value, const std::string& fallback) {
    value = value.empty() ? fallback : value;
  };
  options.own_namespace = own_namespace;
  or_else(options.own_namespace, "kube-system");
  or_else(options.webhook.config_name, "snug-" + options.own_namespace);
  or_else(options.renewed_lease.ns, options.own_namespace);
  or_else(options.required_lease.ns, options.renewed_lease.ns);
  if (!flags.given("--admission-controller-status-lease-name")) {
    options.required_lease.name = options.renewed_lease.name;
  }
  complete_certificates(options.certificates, flags);
  if (options.webhook.by_url) {
    complete_url(options.webhook);
  }
}

}  // namespace snug
