#pragma once

#include <string>
#include <string_view>

namespace snug::output {

/// Safe as an element's text, and in a quoted attribute.
std::string escaped(std::string_view text);

/// A page up to its heading, with the style that all pages share and then `style`. The page can load nothing, and
/// runs no script but `script`, which must be a module.
std::string page_start(std::string_view title, std::string_view style, std::string_view script = {});

}  // namespace snug::output
