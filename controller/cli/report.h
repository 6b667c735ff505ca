#pragma once

#include "controller/cli/command.h"

namespace snug {

Command declare_report(Flags& flags);

}  // namespace snug
