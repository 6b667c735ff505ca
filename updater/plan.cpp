#include "model/vpa.h"
