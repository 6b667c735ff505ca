#include "cli/patch/rounding.h"

#include <initializer_list>

namespace snug::patch {
namespace {

/// The last of `steps` is taken however far it leads.
template <Unit U>
U roundest(U amount, Rounding side, std::initializer_list<U> steps) {
  U round = amount;
  for (const U step : steps) {
    round =
        (side == Rounding::up ? scale_up(amount, 1, step.count()) : scale_down(amount, 1, step.count())) * step.count();
    if (std::max(round, amount) - std::min(round, amount) <= scale_down(amount, 8, 100)) {
      break;
    }
  }
  return round;
}

}  // namespace

Millicores rounded(Millicores amount, Rounding side) {
  return roundest(amount, side, {1000_m, 500_m, 100_m, 50_m, 10_m, 5_m, 1_m});
}

Bytes rounded(Bytes amount, Rounding side) {
  return roundest(amount, side, {1024_Mi, 512_Mi, 256_Mi, 128_Mi, 64_Mi, 32_Mi, 16_Mi, 8_Mi, 4_Mi, 2_Mi, 1_Mi});
}

}  // namespace snug::patch
