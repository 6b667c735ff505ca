#pragma once

#include "controller/cli/command.h"

namespace snug {

Command declare_explain(Flags& flags);

}  // namespace snug
