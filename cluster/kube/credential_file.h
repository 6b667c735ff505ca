#pragma once

#include <string>
#include <string_view>

#include "cluster/kube/config.h"

namespace snug::kube {

/// Throws `ConfigError`, which calls the file `what`.
std::string read_file(const std::string& path, std::string_view what);

/// Without the white space around it, or the byte order mark, that an editor may add.
std::string trimmed(std::string_view text);

/// A certificate authority's PEM text. Throws `ConfigError` if it is empty, which would mean the system's.
std::string read_authority(const std::string& path);

/// Fills `token` and `tls` from the files that `config` names. Throws `ConfigError`.
void read_credential_files(Config& config);

}  // namespace snug::kube
