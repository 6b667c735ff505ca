#pragma once

#include <functional>
#include <set>
#include <string>

#include "controller/loops/checkpoint.h"
#include "controller/loops/context.h"
#include "recommender/history.h"

namespace snug {

/// A VPA's history, and what is known of its checkpoints in the cluster.
struct Kept {
  History history;
  ByName<CheckpointVersion> stored;  ///< By container, the version that was last loaded or written.
  std::set<std::string> displaced;   ///< The containers whose checkpoint's usual name is another's.
  ByName<std::string> unreadable;    ///< Those whose checkpoint must be left alone, and why.
};

/// Reads and writes checkpoints. It overwrites no version that it has not loaded. A `Kept` outlives the task that is
/// given it.
class CheckpointStore {
 public:
  explicit CheckpointStore(const Context& context);

  /// These two give false if a call failed.
  Task<bool> list(std::function<void(Json checkpoint)> each) const;
  Task<bool> load(Key vpa, std::string container, Kept& kept) const;

  /// False if it is still to be written.
  Task<bool> save(Key vpa, Checkpoint checkpoint, Kept& kept) const;
  Task<> remove(Key checkpoint) const;

 private:
  const Context& context_;
  Counter writes_;
};

/// Whether somebody else has written that checkpoint since it was last loaded or saved.
bool is_news(const StoredCheckpoint& stored, const Kept& kept);

/// Adds it to the history, or notes that it cannot be read.
void adopt(const StoredCheckpoint& stored, Kept& kept);

}  // namespace snug
