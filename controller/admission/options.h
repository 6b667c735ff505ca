#pragma once

#include <string>

#include "model/selector.h"
#include "platform/flags/flags.h"
#include "platform/http/tls.h"

namespace snug {

struct CertificateOptions {
  bool from_files = false;  ///< Else snug issues them.
  std::string secret = "snug-webhook-tls";
  Duration lifetime = std::chrono::days(90);
  std::string ca_file = "/etc/tls-certs/caCert.pem";
  std::string certificate_file = "/etc/tls-certs/serverCert.pem";
  std::string key_file = "/etc/tls-certs/serverKey.pem";
  bool reload = true;
};

/// How the API server finds the webhook.
struct WebhookOptions {
  bool self_register = true;
  bool patch_ca_bundle = false;
  std::string config_name;
  std::string service = "vpa-webhook";
  bool by_url = false;
  std::string address;
  std::string port;
  int timeout_seconds = 30;
  bool fail_closed = false;
  Labels labels;

  std::string url() const { return port.empty() ? address : address + ":" + port; }
};

/// The Lease by which admission tells the updater that it works.
struct LeaseOptions {
  std::string name = "vpa-admission-controller";
  std::string ns;
  Duration period{};  ///< Admission renews it this often; the updater trusts it this long.
};

struct AdmissionOptions {
  std::string own_namespace;
  std::string bind_address;
  int port = 8000;
  http::ServerTls tls;  ///< Without the certificate and the key.
  CertificateOptions certificates;
  WebhookOptions webhook;
  LeaseOptions renewed_lease{.period = std::chrono::seconds(10)};

  // For the updater.
  bool require_lease = true;
  LeaseOptions required_lease{.period = std::chrono::minutes(1)};

  /// The same for all replicas of one install, and for no other.
  std::string install() const { return own_namespace + "/" + webhook.service; }
};

void declare_admission_flags(Flags& flags, AdmissionOptions& options);

/// Fills in what follows from other flags. Throws `std::invalid_argument` where flags contradict each other.
void complete(AdmissionOptions& options, const Flags& flags, const std::string& own_namespace);

}  // namespace snug
