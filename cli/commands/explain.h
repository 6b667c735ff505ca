#pragma once

#include "platform/flags/command.h"

namespace snug {

Command declare_explain(Flags& flags);

}  // namespace snug
