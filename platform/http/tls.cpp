#include "platform/http/tls.h"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <string_view>

namespace snug::http {

namespace {

using Bio = std::unique_ptr<BIO, decltype(&BIO_free)>;
using Certificate = std::unique_ptr<X509, decltype(&X509_free)>;
using PrivateKey = std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)>;

[[noreturn]] void fail(std::string_view what) {
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  ERR_clear_error();
  throw TlsError(reason == nullptr ? std::string(what) : fmt::format("{} ({})", what, reason));
}

Bio reader_of(const std::string& pem) { return {BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free}; }

/// Without it, OpenSSL would ask for a passphrase on the terminal.
int no_passphrase(char*, int, int, void*) { return -1; }

std::vector<Certificate> certificates_in(const std::string& pem, std::string_view what) {
  std::vector<Certificate> certificates;
  const Bio bio = reader_of(pem);
  while (X509* next = PEM_read_bio_X509(bio.get(), nullptr, no_passphrase, nullptr)) {
    certificates.emplace_back(next, X509_free);
  }
  ERR_clear_error();
  if (certificates.empty()) {
    fail(fmt::format("{} holds no PEM certificate", what));
  }
  return certificates;
}

void use_identity(SSL_CTX* context, const std::string& certificate_pem, const std::string& key_pem) {
  const auto chain = certificates_in(certificate_pem, "the certificate");
  const PrivateKey key(PEM_read_bio_PrivateKey(reader_of(key_pem).get(), nullptr, no_passphrase, nullptr),
                       EVP_PKEY_free);
  if (!key) {
    fail("the private key is not an unencrypted PEM key");
  }
  if (SSL_CTX_use_cert_and_key(context, chain.front().get(), key.get(), nullptr, 1) != 1) {
    fail("the certificate and the private key cannot be used together");
  }
  for (std::size_t i = 1; i < chain.size(); ++i) {
    SSL_CTX_add1_chain_cert(context, chain[i].get());
  }
}

void trust(SSL_CTX* context, const std::string& ca) {
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  if (ca.empty()) {
    SSL_CTX_set_default_verify_paths(context);
    return;
  }
  X509_STORE* store = SSL_CTX_get_cert_store(context);
  // As in Go, a listed certificate is an anchor even if it is not a root.
  X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN);
  for (const Certificate& authority : certificates_in(ca, "the certificate authority")) {
    X509_STORE_add_cert(store, authority.get());
  }
}

void allow_ciphers(SSL_CTX* context, const std::vector<std::string>& names) {
  std::string list;
  for (const std::string& name : names) {
    // Go also takes its two ChaCha20 suites without the hash's name.
    const std::string standard = name.ends_with("_POLY1305") ? name + "_SHA256" : name;
    if (const std::string_view own = OPENSSL_cipher_name(standard.c_str()); own != "(NONE)") {
      list.append(own).append(":");
    }
  }
  if (SSL_CTX_set_cipher_list(context, list.c_str()) != 1) {
    fail("none of the ciphers is a known TLS 1.2 suite, such as TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256");
  }
}

TlsContext new_context(const SSL_METHOD* method) {
  TlsContext context(SSL_CTX_new(method), SSL_CTX_free);
  if (!context) {
    fail("cannot set up TLS");
  }
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_OFF);
  return context;
}

}  // namespace

TlsContext make_context(const ClientTls& tls) {
  TlsContext context = new_context(TLS_client_method());
  if (!tls.insecure) {
    trust(context.get(), tls.ca);
  }
  if (!tls.certificate.empty() || !tls.key.empty()) {
    use_identity(context.get(), tls.certificate, tls.key);
  }
  return context;
}

TlsContext make_context(const ServerTls& tls) {
  TlsContext context = new_context(TLS_server_method());
  use_identity(context.get(), tls.certificate, tls.key);
  SSL_CTX_set_num_tickets(context.get(), 0);
  if (tls.min_version == "tls1_3") {
    SSL_CTX_set_min_proto_version(context.get(), TLS1_3_VERSION);
  } else if (tls.min_version != "tls1_2") {
    fail(fmt::format("the TLS version \"{}\" is neither tls1_2 nor tls1_3", tls.min_version));
  } else if (tls.ciphers.empty()) {
    SSL_CTX_set_cipher_list(context.get(), "ECDHE+AESGCM:ECDHE+CHACHA20");
  } else {
    allow_ciphers(context.get(), tls.ciphers);
  }
  return context;
}

}  // namespace snug::http
