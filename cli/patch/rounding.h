#pragma once

#include "model/quantity.h"

namespace snug::patch {

/// The roundest value within 8% of `amount` on that side, as a person would type it: `300m`, `640Mi`, `2Gi`. It is
/// always within a tenth of the value that it came from, so that the next export leaves it alone.
Millicores rounded(Millicores amount, Rounding side = Rounding::up);
Bytes rounded(Bytes amount, Rounding side = Rounding::up);

}  // namespace snug::patch
