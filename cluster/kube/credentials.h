#pragma once

#include <optional>
#include <string>

#include "cluster/kube/config.h"
#include "cluster/kube/exec_plugin.h"
#include "platform/http/message.h"
#include "platform/http/task.h"

namespace snug::kube {

struct Identity {
  http::Headers headers;
  http::TlsContext tls;  ///< The same object until a certificate changes.
  http::ClientTls certificates;
};

/// The token and certificates to use now, as files rotate and an exec plugin's output expires.
class Credentials {
 public:
  /// Throws `ConfigError`.
  explicit Credentials(Config config);

  /// Valid until the caller next suspends. Throws `http::Error` if an exec plugin fails.
  Task<const Identity*> current();

  /// The server answered 401. True if there may be newer credentials to try.
  bool rejected();

 private:
  void read_files();
  Task<> run_plugin();
  void rebuild();

  Config config_;
  Identity identity_;
  Instant files_read_ = steady_now();
  std::optional<ExecCredential> issued_;
  Instant plugin_ran_;
  bool plugin_running_ = false;
  std::string plugin_error_;
  Signal plugin_ended_;
};

}  // namespace snug::kube
