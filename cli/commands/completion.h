#pragma once

#include <list>
#include <span>
#include <string>

#include "platform/flags/parser.h"

namespace snug {

/// Prints a shell's script, which calls `snug __complete`.
Command declare_completion(Flags& flags);

/// What the last of `words` could become, one a line, and then the line by which kubectl learns whether a file's name
/// would do: `:0` if so, else `:4`.
std::string complete(const std::list<Subcommand>& commands, std::span<const std::string> words);

}  // namespace snug
