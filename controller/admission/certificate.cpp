#include "controller/admission/certificate.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <ctime>
#include <memory>
#include <stdexcept>

namespace snug {
namespace {

template <class T, auto free>
using Owned = std::unique_ptr<T, decltype([](T* object) { free(object); })>;

using Bio = Owned<BIO, BIO_free>;
using Certificate = Owned<X509, X509_free>;
using PrivateKey = Owned<EVP_PKEY, EVP_PKEY_free>;

void require(bool succeeded) {
  if (!succeeded) {
    std::array<char, 256> reason{};
    ERR_error_string_n(ERR_get_error(), reason.data(), reason.size());
    throw std::runtime_error(std::string("cannot issue a certificate: ") + reason.data());
  }
}

Bio reading(std::string_view text) {
  return Bio(BIO_new_mem_buf(text.empty() ? "" : text.data(), static_cast<int>(text.size())));
}

/// A failed read leaves an error behind, which the thread's next TLS call would take for its own.
Certificate read_certificate(const Bio& from) {
  Certificate certificate(PEM_read_bio_X509(from.get(), nullptr, nullptr, nullptr));
  ERR_clear_error();
  return certificate;
}

std::string written(const auto& write) {
  const Bio bio(BIO_new(BIO_s_mem()));
  require(bio && write(bio.get()) == 1);
  char* data = nullptr;
  const long size = BIO_get_mem_data(bio.get(), &data);
  return {data, static_cast<std::size_t>(size)};
}

std::string pem_of(const Certificate& certificate) {
  return written([&](BIO* bio) { return PEM_write_bio_X509(bio, certificate.get()); });
}

std::time_t seconds_of(Time time) { return std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count(); }

Time time_of(const ASN1_TIME* time) {
  std::tm fields{};
  ASN1_TIME_to_tm(time, &fields);
  return Time(std::chrono::seconds(timegm(&fields)));
}

bool is_address(const std::string& host) {
  return Owned<ASN1_OCTET_STRING, ASN1_OCTET_STRING_free>(a2i_IPADDRESS(host.c_str())) != nullptr;
}

/// The serial number is part of the name, so that the authorities in one bundle are told apart.
Certificate blank_certificate(const std::string& role, const PrivateKey& key, Validity validity) {
  std::uint64_t serial = 0;
  require(key && RAND_bytes(reinterpret_cast<unsigned char*>(&serial), sizeof serial) == 1);
  const std::string name = "snug " + role + " " + std::to_string(serial);
  Certificate certificate(X509_new());
  X509* raw = certificate.get();
  require(raw != nullptr && X509_set_version(raw, X509_VERSION_3) == 1 &&
          ASN1_INTEGER_set_uint64(X509_get_serialNumber(raw), serial) == 1 &&
          X509_NAME_add_entry_by_NID(X509_get_subject_name(raw), NID_commonName, MBSTRING_ASC,
                                     reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1, 0) == 1 &&
          ASN1_TIME_set(X509_getm_notBefore(raw), seconds_of(validity.from)) != nullptr &&
          ASN1_TIME_set(X509_getm_notAfter(raw), seconds_of(validity.until)) != nullptr &&
          X509_set_pubkey(raw, key.get()) == 1);
  return certificate;
}

void sign(const Certificate& subject, const Certificate& issuer, const PrivateKey& issuer_key,
          const std::vector<std::pair<int, std::string>>& extensions) {
  require(X509_set_issuer_name(subject.get(), X509_get_subject_name(issuer.get())) == 1);
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer.get(), subject.get(), nullptr, nullptr, 0);
  for (const auto& [id, value] : extensions) {
    const Owned<X509_EXTENSION, X509_EXTENSION_free> extension(
        X509V3_EXT_conf_nid(nullptr, &context, id, value.c_str()));
    require(extension && X509_add_ext(subject.get(), extension.get(), -1) == 1);
  }
  require(X509_sign(subject.get(), issuer_key.get(), EVP_sha256()) > 0);
}

}  // namespace

KeyPair issue_certificate(const std::vector<std::string>& hosts, Validity validity) {
  const PrivateKey authority_key(EVP_EC_gen("P-256"));
  const Certificate authority = blank_certificate("authority", authority_key, validity);
  sign(authority, authority, authority_key,
       {{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
        {NID_key_usage, "critical,keyCertSign"},
        {NID_subject_key_identifier, "hash"}});

  std::string names;
  for (const std::string& host : hosts) {
    names += (names.empty() ? "" : ",") + std::string(is_address(host) ? "IP:" : "DNS:") + host;
  }
  const PrivateKey key(EVP_EC_gen("P-256"));
  const Certificate leaf = blank_certificate("webhook", key, validity);
  sign(leaf, authority, authority_key,
       {{NID_basic_constraints, "critical,CA:FALSE"},
        {NID_key_usage, "critical,digitalSignature"},
        {NID_ext_key_usage, "serverAuth"},
        {NID_authority_key_identifier, "keyid"},
        {NID_subject_alt_name, names}});
  return {.ca = pem_of(authority), .certificate = pem_of(leaf), .key = written([&](BIO* bio) {
                                                                  return PEM_write_bio_PrivateKey(bio, key.get(),
                                                                                                  nullptr, nullptr, 0,
                                                                                                  nullptr, nullptr);
                                                                })};
}

std::optional<Validity> validity_of(std::string_view pem) {
  const Certificate certificate = read_certificate(reading(pem));
  if (!certificate) {
    return std::nullopt;
  }
  return Validity{time_of(X509_get0_notBefore(certificate.get())), time_of(X509_get0_notAfter(certificate.get()))};
}

bool serves(const KeyPair& pair, const std::vector<std::string>& hosts) {
  const Certificate authority = read_certificate(reading(pair.ca));
  const Certificate leaf = read_certificate(reading(pair.certificate));
  const auto no_password = [](char*, int, int, void*) { return 0; };
  const PrivateKey key(PEM_read_bio_PrivateKey(reading(pair.key).get(), nullptr, no_password, nullptr));
  const auto named = [&](const std::string& host) {
    return (is_address(host) ? X509_check_ip_asc(leaf.get(), host.c_str(), 0)
                             : X509_check_host(leaf.get(), host.data(), host.size(), 0, nullptr)) == 1;
  };
  const bool sound = authority && leaf && key && X509_check_private_key(leaf.get(), key.get()) == 1 &&
                     X509_verify(leaf.get(), X509_get0_pubkey(authority.get())) == 1 &&
                     std::ranges::all_of(hosts, named);
  ERR_clear_error();
  return sound;
}

std::vector<std::string> split_certificates(std::string_view pem) {
  const Bio from = reading(pem);
  std::vector<std::string> all;
  while (const Certificate certificate = read_certificate(from)) {
    all.push_back(pem_of(certificate));
  }
  return all;
}

}  // namespace snug
