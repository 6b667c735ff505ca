#include "cluster/kube/credentials.h"

#include <fmt/core.h>

#include <tuple>

#include "cluster/kube/credential_file.h"
#include "platform/log/log.h"

namespace snug::kube {

using namespace std::chrono_literals;

namespace {

constexpr Duration file_lifetime = 10s;
/// However many requests fail, a plugin runs at most this often.
constexpr Duration plugin_rest = 1s;

bool same(const http::ClientTls& a, const http::ClientTls& b) {
  return std::tie(a.ca, a.certificate, a.key) == std::tie(b.ca, b.certificate, b.key);
}

}  // namespace

Credentials::Credentials(Config config) : config_(std::move(config)) {
  try {
    rebuild();
  } catch (const http::TlsError& error) {
    throw ConfigError(fmt::format("{}: {}", config_.origin, error.what()));
  }
}

Task<const Identity*> Credentials::current() {
  if (steady_now() - files_read_ >= file_lifetime) {
    read_files();
  }
  while (plugin_running_) {
    co_await plugin_ended_.wait(Duration::max());
  }
  const bool usable = issued_ && (!issued_->expires || now() < *issued_->expires);
  if (config_.exec && !usable && steady_now() - plugin_ran_ >= plugin_rest) {
    co_await run_plugin();
  }
  if (!plugin_error_.empty()) {
    throw http::Error(plugin_error_);
  }
  co_return &identity_;
}

bool Credentials::rejected() {
  if (issued_) {
    issued_->expires = Time();
  }
  read_files();
  return config_.exec || !config_.token_file.empty() || !config_.certificate_file.empty();
}

/// Files are not replaced together, so what cannot be used now may be in a moment. The last good ones serve meanwhile.
void Credentials::read_files() {
  files_read_ = steady_now();
  const http::ClientTls last_good = config_.tls;
  try {
    read_credential_files(config_);
    rebuild();
  } catch (const std::runtime_error& error) {
    config_.tls = last_good;
    log::warning("keeping the last good credentials", {{"error", error.what()}});
  }
}

Task<> Credentials::run_plugin() {
  plugin_running_ = true;
  try {
    issued_ = co_await run_exec_plugin(config_);
    rebuild();
    plugin_error_.clear();
  } catch (const std::runtime_error& error) {
    issued_.reset();
    plugin_error_ = fmt::format("the exec plugin {} gave no credentials: {}", config_.exec->command, error.what());
  }
  plugin_running_ = false;
  plugin_ran_ = steady_now();
  plugin_ended_.notify();
}

void Credentials::rebuild() {
  identity_.headers = config_.impersonation;
  const std::string& token = issued_ ? issued_->token : config_.token;
  // As in kubectl, a token never travels unencrypted.
  if (!token.empty() && config_.server.scheme == "https") {
    identity_.headers.emplace_back("Authorization", "Bearer " + token);
  }
  http::ClientTls tls = config_.tls;
  if (issued_ && !issued_->certificate.empty()) {
    tls.certificate = issued_->certificate;
    tls.key = issued_->key;
  }
  if (!identity_.tls || !same(tls, identity_.certificates)) {
    identity_.tls = http::make_context(tls);
    identity_.certificates = std::move(tls);
  }
}

}  // namespace snug::kube
