#include "cluster/kube/credential_file.h"

#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>

namespace snug::kube {
namespace {

std::string read_content(const std::string& path, std::string_view what) {
  std::string text = trimmed(read_file(path, what));
  if (text.empty()) {
    throw ConfigError(fmt::format("{} {} is empty", what, path));
  }
  return text;
}

}  // namespace

std::string read_file(const std::string& path, std::string_view what) {
  constexpr std::size_t max_bytes = 16 << 20;
  const std::unique_ptr<std::FILE, decltype(&std::fclose)> file(std::fopen(path.c_str(), "re"), std::fclose);
  std::string text;
  std::array<char, 4096> block{};
  while (file && text.size() <= max_bytes && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    text.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
  }
  if (!file || std::ferror(file.get()) != 0) {
    throw ConfigError(fmt::format("cannot read {} {}: {}", what, path, std::strerror(errno)));
  }
  if (text.size() > max_bytes) {
    throw ConfigError(fmt::format("cannot read {} {}: it is larger than 16 MiB", what, path));
  }
  return text;
}

std::string trimmed(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  constexpr std::string_view space = " \t\r\n";
  text.remove_prefix(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
  text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
  return std::string(text.substr(0, text.find_last_not_of(space) + 1));
}

std::string read_authority(const std::string& path) { return read_content(path, "the certificate authority"); }

void read_credential_files(Config& config) {
  const auto load = [](const std::string& path, std::string_view what, std::string& into) {
    into = path.empty() ? into : read_content(path, what);
  };
  load(config.token_file, "the token file", config.token);
  load(config.ca_file, "the certificate authority", config.tls.ca);
  load(config.certificate_file, "the client certificate", config.tls.certificate);
  load(config.key_file, "the client key", config.tls.key);
}

}  // namespace snug::kube
