#include "platform/http/base64.h"

#include <openssl/evp.h>

#include <cctype>

namespace snug::http {

namespace {

std::string convert(int (*codec)(unsigned char*, const unsigned char*, int), std::string_view from, int& length) {
  std::string to(from.size() / 3 * 4 + 5, '\0');
  length = codec(reinterpret_cast<unsigned char*>(to.data()), reinterpret_cast<const unsigned char*>(from.data()),
                 static_cast<int>(from.size()));
  return to;
}

}  // namespace

std::string to_base64(std::string_view bytes) {
  int length = 0;
  std::string text = convert(EVP_EncodeBlock, bytes, length);
  text.resize(length);
  return text;
}

std::optional<std::string> from_base64(std::string_view text) {
  std::string packed(text);
  std::erase_if(packed, [](unsigned char c) { return std::isspace(c) != 0; });
  int length = 0;
  std::string bytes = convert(EVP_DecodeBlock, packed, length);
  // OpenSSL counts the padding as data.
  const std::size_t padding = packed.size() - (packed.find_last_not_of('=') + 1);
  if (length < 0 || padding > 2) {
    return std::nullopt;
  }
  bytes.resize(length - padding);
  return bytes;
}

}  // namespace snug::http
