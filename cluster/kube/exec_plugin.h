#pragma once

#include <optional>
#include <string>

#include "cluster/kube/config.h"
#include "platform/http/task.h"

namespace snug::kube {

struct ExecCredential {
  std::string token;
  std::string certificate;
  std::string key;
  std::optional<Time> expires;
};

/// Runs `config.exec` without holding the thread. Throws `std::runtime_error`.
Task<ExecCredential> run_exec_plugin(const Config& config);

}  // namespace snug::kube
