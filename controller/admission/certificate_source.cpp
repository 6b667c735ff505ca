#include "controller/admission/certificate_source.h"

#include <fmt/format.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "controller/admission/rotation.h"
#include "platform/http/base64.h"
#include "platform/json/quote.h"
#include "platform/log/log.h"

namespace snug {
namespace {

constexpr std::string_view version_annotation = "snug.vpa/version";
constexpr std::string_view secret_version = "1";

std::string read_file(std::string_view flag, const std::string& path) {
  const std::ifstream file(path);
  if (!file) {
    throw std::runtime_error(fmt::format("{}: cannot read {}: {}", flag, path, std::strerror(errno)));
  }
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

std::vector<std::string> hosts_of(const AdmissionOptions& options) {
  std::vector<std::string> hosts{fmt::format("{}.{}.svc", options.webhook.service, options.own_namespace)};
  if (options.webhook.by_url) {
    hosts.push_back(http::Url::parse(options.webhook.url()).host);
  }
  return hosts;
}

KeyPair decode_pair(Json data, const std::string& prefix) {
  const auto value = [&](const char* key) { return http::from_base64(data[prefix + key].text()).value_or(""); };
  return {.ca = value("ca.crt"), .certificate = value("tls.crt"), .key = value("tls.key")};
}

std::string pair_text(const KeyPair& pair, std::string_view prefix) {
  return fmt::format(R"("{0}ca.crt":"{1}","{0}tls.crt":"{2}","{0}tls.key":"{3}")", prefix, http::to_base64(pair.ca),
                     http::to_base64(pair.certificate), http::to_base64(pair.key));
}

/// Serves to create the Secret, and as a merge patch that holds only at `resource_version`.
std::string secret_text(const std::string& name, std::string_view resource_version, const Issued& issued) {
  return fmt::format(R"({{"apiVersion":"v1","kind":"Secret","metadata":{{"name":{},"resourceVersion":{},)"
                     R"("annotations":{{"{}":"{}"}}}},"data":{{{},{}}}}})",
                     json_quote(name), json_quote(resource_version), version_annotation, secret_version,
                     pair_text(issued.newest, ""), pair_text(issued.previous, "previous-"));
}

}  // namespace

KeyPair read_certificate_files(const AdmissionOptions& options, const KeyPair& known) {
  const CertificateOptions& files = options.certificates;
  KeyPair pair{.certificate = read_file("--tls-cert-file", files.certificate_file),
               .key = read_file("--tls-private-key", files.key_file)};
  if (options.webhook.self_register || options.webhook.patch_ca_bundle) {
    pair.ca = read_file("--client-ca-file", files.ca_file);
    if (pair.ca.empty() || (pair.ca != known.ca && !validity_of(pair.ca))) {
      throw std::runtime_error(fmt::format("--client-ca-file: {} holds no PEM certificate", files.ca_file));
    }
  }
  return pair;
}

Task<KeyPair> read_certificate_secret(kube::Client client, const AdmissionOptions& options) {
  const std::string& name = options.certificates.secret;
  const std::string path = kube::path_of("v1", options.own_namespace, "secrets", name);
  const kube::Reply found = co_await client.send(kube::urgent(kube::get(path)));
  if (!found.ok() && found.status != 404) {
    throw std::runtime_error(found.describe());
  }
  const JsonDocument secret = found.json();
  const std::vector<std::string> hosts = hosts_of(options);
  const Issued stored{.newest = decode_pair(secret["data"], ""), .previous = decode_pair(secret["data"], "previous-")};
  const Issued next = rotated(stored, hosts, options.certificates.lifetime, now());
  if (next == stored) {
    co_return to_serve(stored, hosts, now());
  }

  if (!secret["data"].members().empty() &&
      secret["metadata"]["annotations"][version_annotation].text() != secret_version) {
    throw std::runtime_error(fmt::format(
        "the Secret {}/{} needs a new certificate, but holds data that this version of snug did not write; name "
        "another with --certificate-secret",
        options.own_namespace, name));
  }
  const std::string body = secret_text(name, secret["metadata"]["resourceVersion"].text(), next);
  const kube::Reply written = co_await client.send(
      kube::urgent(found.ok() ? kube::patch(path, kube::Patch::merge, body)
                              : kube::post(kube::path_of("v1", options.own_namespace, "secrets"), body)));
  if (!written.ok()) {
    // After a conflict, the next attempt finds the pair of the replica that won.
    throw std::runtime_error(written.describe());
  }
  log::info("issued a webhook certificate", {{"secret", name}});
  co_return to_serve(next, hosts, now());
}

}  // namespace snug
