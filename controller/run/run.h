#pragma once

#include "platform/flags/command.h"

namespace snug {

/// `snug run`: the controller.
Command declare_run(Flags& flags);

}  // namespace snug
