#pragma once

#include "platform/flags/command.h"

namespace snug {

/// `snug replay`: what each algorithm would have done with recorded usage.
Command declare_replay(Flags& flags);

}  // namespace snug
