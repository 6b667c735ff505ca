#pragma once

#include <functional>

#include "platform/flags/flags.h"

namespace snug {

/// Does a subcommand's work once its flags are parsed, and gives the exit code. What it throws is shown to the user.
using Command = std::function<int()>;

/// Declares a subcommand's flags. `flags` outlives the command.
using DeclareCommand = Command (*)(Flags& flags);

}  // namespace snug
