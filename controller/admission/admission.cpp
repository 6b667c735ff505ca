#include "controller/admission/admission.h"

#include <fmt/format.h>

#include <algorithm>

#include "controller/admission/certificate_source.h"
#include "controller/admission/lease.h"
#include "controller/admission/limits.h"
#include "controller/admission/probe.h"
#include "controller/admission/unsized.h"
#include "platform/http/open_files.h"
#include "platform/log/log.h"

namespace snug {
namespace {

using namespace std::chrono_literals;

std::string listen_address(const AdmissionOptions& options) {
  const bool bare_ipv6 = options.bind_address.find(':') != std::string::npos && !options.bind_address.starts_with('[');
  return fmt::format("{}:{}", bare_ipv6 ? "[" + options.bind_address + "]" : options.bind_address, options.port);
}

/// A burst must leave snug the files that it needs to reach the API server and the kubelets.
http::ServerLimits server_limits() {
  constexpr std::size_t other_files = 1024;
  const std::size_t files = http::allow_open_files(review_limits::connections + other_files);
  const std::size_t connections = std::min(review_limits::connections, files - std::min(other_files, files / 2));
  if (connections < review_limits::connections) {
    log::warning("the limit on open files lets the webhook take fewer connections at once",
                 {{"files", std::to_string(files)}, {"connections", std::to_string(connections)}});
  }
  return {
      .connections = connections, .waiting = review_limits::waiting, .buffered_bytes = review_limits::buffered_bytes};
}

bool expired(const KeyPair& pair) {
  const std::optional<Validity> validity = validity_of(pair.certificate);
  return !validity || now() >= validity->until;
}

}  // namespace

void Admission::Trouble::report(std::optional<std::string> problem) {
  since_ = problem_ ? since_ : steady_now();
  problem_ = std::move(problem);
  if (problem_ && *problem_ != logged_ && steady_now() - since_ >= 3s) {
    log::warning(what_, {{"cause", *problem_}});
    logged_ = *problem_;
  } else if (!problem_ && !logged_.empty()) {
    log::info("admission has recovered", {{"from", logged_}});
    logged_.clear();
  }
}

Duration Admission::Trouble::next_try(Duration usual) const {
  const auto lasted = std::chrono::ceil<Duration>(steady_now() - since_);
  return problem_ ? std::min(std::max<Duration>(lasted / 2, 200ms), usual) : usual;
}

Admission::Admission(const Executor& executor, kube::Client client, AdmissionOptions options, const Scope& scope,
                     Cache& cache, const Settings& flags, std::function<bool()> synced, Metrics& metrics)
    : client_(std::move(client)),
      options_(std::move(options)),
      scope_(scope),
      cache_(cache),
      synced_(std::move(synced)),
      reviewer_(cache, flags, {scope, options_.install(), client_.read_only(), synced_}, metrics),
      registration_(client_, options_, scope),
      server_(executor,
              {.address = listen_address(options_),
               .tls = true,
               .limits = server_limits(),
               .overflow = [this](const http::Request& request) { return reviewer_.respond(request, now(), true); }},
              [this](const http::Request& request) { return reviewer_.respond(request, now()); }) {
  if (options_.certificates.from_files) {
    supplied_ = read_certificate_files(options_);
    serve(supplied_);
  }
  declare_gauges(metrics);
  if (client_.read_only()) {
    return;
  }
  count_unsized_pods(cache, scope_, synced_, metrics);
  spawn(executor, keep_certificate());
  spawn(executor, keep_lease());
  if (options_.certificates.from_files && options_.certificates.reload) {
    spawn(executor, watch_files());
  }
}

std::optional<std::string> Admission::not_ready() const {
  if (client_.read_only() || (refreshed_ && !served_.certificate.empty())) {
    return std::nullopt;
  }
  return certificate_trouble_.problem().value_or("setting up the webhook");
}

Task<> Admission::stop() {
  stopping_ = true;
  co_await server_.drain();
}

Task<> Admission::keep_certificate() {
  // Several looks fall inside the overlap of two certificates, which is a sixth of their life.
  const Duration interval = std::min<Duration>(options_.certificates.lifetime / 24, 1min);
  while (!stopping_) {
    try {
      certificate_trouble_.report(co_await refresh_certificate());
    } catch (const std::runtime_error& error) {
      certificate_trouble_.report(error.what());
    }
    refreshed_ = true;
    co_await refresh_.wait(certificate_trouble_.next_try(interval));
  }
}

/// The API server learns to trust a certificate before it meets it.
Task<std::optional<std::string>> Admission::refresh_certificate() {
  KeyPair pair = supplied_;
  if (!options_.certificates.from_files) {
    pair = co_await read_certificate_secret(client_, options_);
  }
  const std::optional<std::string> problem = co_await registration_.publish(pair.ca);
  if (!expired(served_) && problem) {
    co_return problem;
  }
  if (!expired(served_) && pair.ca != served_.ca) {
    co_await sleep(1s);  // For the new bundle to reach every API server.
  }
  serve(pair);
  co_return problem;
}

/// Mounted Secrets change by a swap of links, which a look at the contents cannot miss.
Task<> Admission::watch_files() {
  Trouble trouble("the supplied certificate files cannot be read, so the last good ones stay in use");
  while (!stopping_) {
    co_await sleep(1s);
    try {
      if (KeyPair pair = read_certificate_files(options_, supplied_); pair != supplied_) {
        supplied_ = std::move(pair);
        refresh_.notify();
      }
      trouble.report(std::nullopt);
    } catch (const std::runtime_error& error) {
      trouble.report(error.what());
    }
  }
}

void Admission::serve(const KeyPair& pair) {
  if (pair.certificate != served_.certificate || pair.key != served_.key || pair.certificate.empty()) {
    http::ServerTls tls = options_.tls;
    tls.certificate = pair.certificate;
    tls.key = pair.key;
    server_.set_tls(tls);
    log::info("serving a webhook certificate", {{"port", std::to_string(server_.port())}});
  }
  served_ = pair;
}

Task<> Admission::keep_lease() {
  while (!refreshed_ || !synced_()) {
    co_await sleep(100ms);
  }
  while (!stopping_) {
    std::optional<std::string> problem = co_await probe_admission(client_, next_probe(), options_.install());
    works_ = !problem;
    if (works_) {
      problem = co_await renew_lease(client_, options_.renewed_lease, options_.install());
    } else {
      refresh_.notify();  // The configuration may have been changed or deleted.
    }
    lease_trouble_.report(std::move(problem));
    co_await sleep(lease_trouble_.next_try(options_.renewed_lease.period));
  }
}

/// Stays with a VPA that has worked. One that has not may only be outside the webhook's selectors, so the next
/// namespace has a turn.
Key Admission::next_probe() {
  const std::optional<Key> first = cache_.vpas.after({});
  if (!first) {
    return {.ns = namespace_in_scope()};
  }
  if (!works_ || !cache_.vpas.contains(probed_)) {
    probed_ = cache_.vpas.after({.ns = probed_.ns + '\0'}).value_or(*first);
  }
  return probed_;
}

std::string Admission::namespace_in_scope() const {
  const auto& all = cache_.namespaces.all();
  const auto found = std::ranges::find_if(all, [this](const auto& each) { return scope_.contains(each.first.name); });
  return found == all.end() || scope_.contains(options_.own_namespace) ? options_.own_namespace : found->first.name;
}

void Admission::declare_gauges(Metrics& metrics) {
  metrics.gauge("snug_admission_works", "1 if the API server reached the webhook at the last probe.",
                [this](const Report& report) { report({}, works_ ? 1 : 0); });
  metrics.gauge("snug_webhook_certificate_expiry_timestamp_seconds", "When the certificate in use expires.",
                [this](const Report& report) {
                  if (const std::optional<Validity> validity = validity_of(served_.certificate)) {
                    report({}, std::chrono::duration<double>(validity->until.time_since_epoch()).count());
                  }
                });
}

}  // namespace snug
