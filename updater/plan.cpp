#include "updater/plan.h"

#include "updater/execution.h"
