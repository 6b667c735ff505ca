#pragma once

#include "platform/flags/command.h"

namespace snug {

Command declare_report(Flags& flags);

}  // namespace snug
