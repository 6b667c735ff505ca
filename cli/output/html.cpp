#include "cli/output/html.h"

#include <fmt/core.h>
#include <openssl/sha.h>

#include <array>

#include "platform/http/base64.h"

namespace snug::output {
namespace {

constexpr std::string_view shared_style = R"(
:root { color-scheme: light dark; --page: #fff; --ink: #1c2128; --faint: #5c6570; --line: #dde1e6; --usage: #b4bcc6; }
@media (prefers-color-scheme: dark) {
  :root { --page: #14171c; --ink: #e6e9ed; --faint: #9aa4b0; --line: #30363e; --usage: #4b5561; }
}
body { font: 15px/1.45 system-ui, sans-serif; background: var(--page); color: var(--ink); max-width: 1280px;
       margin: 0 auto; padding: 0 16px 48px; overflow-wrap: anywhere; }
p, h4, dd { color: var(--faint); }
h4 { margin: 12px 0 0; }
.figures { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; white-space: nowrap; }
th, td { padding: 3px 0 3px 20px; text-align: right; border-bottom: 1px solid var(--line); }
th:first-child { padding: 0; text-align: left; }
svg { width: 100%; display: block; }
svg text { font-size: 12px; fill: var(--faint); }
g path { fill: none; stroke: currentColor; stroke-width: 1.5; }
.grid { stroke: var(--line); }
.usage { fill: var(--usage); color: var(--usage); }
)";

std::string digest_of(std::string_view script) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(script.data()), script.size(), digest.data());
  return http::to_base64(std::string(digest.begin(), digest.end()));
}

}  // namespace

std::string escaped(std::string_view text) {
  std::string html;
  for (const char c : text) {
    html +=
        std::string_view("<>&\"'").find(c) == std::string_view::npos ? std::string(1, c) : fmt::format("&#{};", int{c});
  }
  return html;
}

std::string page_start(std::string_view title, std::string_view style, std::string_view script) {
  return fmt::format(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'{0}">
<title>{1}</title>
<style>{2}{3}</style>
{4}<h1>{1}</h1>
)",
                     script.empty() ? "" : fmt::format("; script-src 'sha256-{}'", digest_of(script)), escaped(title),
                     shared_style, style,
                     script.empty() ? "" : fmt::format("<script type=\"module\">{}</script>\n", script));
}

}  // namespace snug::output
