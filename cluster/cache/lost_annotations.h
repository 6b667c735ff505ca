#pragma once

#include <map>

#include "model/vpa.h"

namespace snug {

/// `kubectl replace` drops snug's annotations from a VPA, and so does deleting it and applying it again. Every replica
/// remembers them, so admission and the updater miss nothing until the leader has written them back.
class LostAnnotations {
 public:
  /// Gives `vpa` what it lacks, from the version `before` it or from a deleted VPA of its name and target.
  void give_back(const Vpa* before, Vpa& vpa, Time now);

  void note_deleted(const Vpa& vpa, Time now);

 private:
  struct Deleted {
    OwnerRef target_ref;
    WorkloadRecord record;
    Time until;
  };

  std::map<Key, Deleted> deleted_;
};

}  // namespace snug
