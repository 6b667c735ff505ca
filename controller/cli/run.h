#pragma once

#include "controller/cli/command.h"

namespace snug {

/// `snug run`: the controller.
Command declare_run(Flags& flags);

}  // namespace snug
