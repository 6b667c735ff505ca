#pragma once

#include <optional>
#include <string_view>

#include "model/units.h"

namespace snug {

/// Works out from a server's replies how far its clock is ahead of this machine's.
class ClockOffset {
 public:
  /// The server's clock read `said`, in whole seconds, at some moment between `asked` and `answered` by this
  /// machine's. True if that changed the offset.
  bool hear(Time said, Time asked, Time answered);

  /// Zero unless the clocks are some seconds apart.
  Duration value() const { return value_; }

 private:
  Duration value_{};
  std::optional<Time> last_agreed_;
};

/// Makes `now()` go by the API server's clock, given the `Date` header of a reply that took so long. The cluster judges
/// snug's timestamps by its own time: a PDB reservation that is stamped two minutes back is void at once.
void follow_server_clock(std::string_view date, Duration took);

}  // namespace snug
