#pragma once

#include <functional>
#include <optional>
#include <string>

#include "controller/admission/options.h"
#include "controller/admission/registration.h"
#include "controller/admission/reviewer.h"
#include "platform/http/server.h"

namespace snug {

/// The admission role: it serves the webhook, keeps its certificate and its registration current, and renews the
/// Lease while the API server is shown to reach it. Every replica plays it.
class Admission {
 public:
  /// `client` must not be guarded by leadership. Throws `std::runtime_error` if the port is taken or supplied
  /// certificates are unusable.
  Admission(const Executor& executor, kube::Client client, AdmissionOptions options, const Scope& scope, Cache& cache,
            const Settings& flags, std::function<bool()> synced, Metrics& metrics);

  /// Why it cannot answer yet. This never waits for the probe, which needs a ready replica behind the Service.
  std::optional<std::string> not_ready() const;

  /// Finishes the reviews under way.
  Task<> stop();

 private:
  /// Logs a problem once it has lasted, and its end. Most pass at once, such as losing a race with another replica.
  class Trouble {
   public:
    explicit Trouble(std::string what) : what_(std::move(what)) {}

    void report(std::optional<std::string> problem);
    const std::optional<std::string>& problem() const { return problem_; }
    /// `usual` while all is well; else a back-off that grows up to it.
    Duration next_try(Duration usual) const;

   private:
    std::string what_;
    std::optional<std::string> problem_;
    Instant since_;
    std::string logged_;
  };

  Task<> keep_certificate();
  Task<std::optional<std::string>> refresh_certificate();
  Task<> watch_files();
  Task<> keep_lease();
  void serve(const KeyPair& pair);
  Key next_probe();
  std::string namespace_in_scope() const;
  void declare_gauges(Metrics& metrics);

  kube::Client client_;
  AdmissionOptions options_;
  Scope scope_;
  const Cache& cache_;
  std::function<bool()> synced_;
  Reviewer reviewer_;
  Registration registration_;
  http::Server server_;

  KeyPair supplied_;
  KeyPair served_;
  Signal refresh_;
  bool refreshed_ = false;
  Trouble certificate_trouble_{"the webhook's certificate or configuration cannot be kept current"};
  Trouble lease_trouble_{"the admission lease is not renewed, which stops evictions"};
  Key probed_;
  bool works_ = false;
  bool stopping_ = false;
};

}  // namespace snug
