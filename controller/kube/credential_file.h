#pragma once

#include <string>
#include <string_view>

#include "controller/kube/config.h"

namespace snug::kube {

/// Throws `ConfigError`, which calls the file `what`.
std::string read_file(const std::string& path, std::string_view what);

/// Without the white space around it, or the byte order mark, that an editor may add.
std::string trimmed(std::string_view text);

/// Fills `token` and `tls` from the files that `config` names. Throws `ConfigError`.
void read_credential_files(Config& config);

}  // namespace snug::kube
