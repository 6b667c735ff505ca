#pragma once

#include "platform/flags/command.h"

namespace snug {

Command declare_pause(Flags& flags);
Command declare_restore(Flags& flags);
Command declare_resume(Flags& flags);

}  // namespace snug
