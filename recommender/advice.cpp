#include "recommender/advice.h"

namespace snug {

std::string_view describe(Basis basis) {
  switch (basis) {
    case Basis::unknown:
      return "the size in use, since usage is unknown";
    case Basis::percentile:
      return "a percentile of recent usage";
    case Basis::busy_hours:
      return "the week's busiest hours";
    case Basis::peak:
      return "the week's peak";
    case Basis::young_history:
      return "caution, since the history is short";
    case Basis::kill:
      return "the size at which the container was killed";
    case Basis::start_up:
      return "what the container needs to start";
    case Basis::runtime:
      return "the memory that its runtime may commit";
    case Basis::minimum:
      return "the pod's minimum size";
  }
  return {};
}

}  // namespace snug
