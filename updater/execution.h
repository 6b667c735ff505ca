#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "model/pod.h"
#include "updater/action.h"

namespace snug {

/// One request to the API server.
struct Call {
  enum class Kind : std::uint8_t {
    resize,      ///< Patch `pods/resize` with `sizes`, at `resource_version`.
    annotate,    ///< Patch the pod with `record`, less the `unboosted` annotations, at `resource_version`.
    update_pdb,  ///< Patch the PDB's status with `pdb_entry`, under the pod's name, at the entry's own version.
    evict,       ///< Create an Eviction with `uid` as its precondition.
  };

  Kind kind = Kind::annotate;
  Key pod;
  std::string uid;
  std::string resource_version;
  bool dry_run = false;
  Sizes sizes;  ///< Only the values that change.
  PodRecord record;
  std::vector<std::string> unboosted;
  PdbEntry pdb_entry;
};

struct Reply {
  enum class Status : std::uint8_t {
    ok,
    node_capacity,  ///< 403 with the cause `NodeCapacity`.
    forbidden,      ///< Any other 403.
    invalid,        ///< 400 or 422.
    not_found,      ///< 404 or 405.
    conflict,       ///< 409.
    throttled,      ///< 429, which is also how a PDB refuses an eviction.
    unavailable,    ///< Anything else, or no answer.
  };

  Status status = Status::ok;
  std::string message;       ///< The server's, or the transport's.
  const Pod* pod = nullptr;  ///< What a successful resize or annotation returned.
};

/// Turns one action into API calls:
///
///     Execution execution(action, now);
///     while (auto call = execution.next()) {
///       execution.answer(send(*call));  // Put what comes back in the cache, unless it was a dry run.
///     }
///
/// A resize is a dry run, whose pod is judged; then the pod's record; then the PDB reservation, if any; then the
/// resize, at the version that the record's write returned. After a failure the record is put back with the cause,
/// at that same version: if the resize arrived after all, this conflicts, and if it is still on its way, it will.
class Execution {
 public:
  enum class Result : std::uint8_t {
    done,
    refused,  ///< The pod's record now says so, and the next plan goes on from there.
    stale,    ///< An object changed or went since the plan was made. Nothing to report.
    failed,   ///< For a cause that may pass.
  };

  Execution(Action action, Time now);

  /// Empty once there is nothing more to send.
  std::optional<Call> next() const;
  void answer(const Reply& reply);

  const Action& action() const { return action_; }
  Result result() const { return result_; }
  /// Why it was refused or failed.
  const std::optional<Hold>& problem() const { return problem_; }

 private:
  enum class Step : std::uint8_t { dry_run, annotate, update_pdb, resize, evict, put_back };

  void succeed(Step step, const Reply& reply);
  void fail(Step step, const Reply& reply);
  void refuse(Reason reason, const std::string& message);
  void postpone(Reason reason, const std::string& message);

  Action action_;
  Time now_;
  std::deque<Step> steps_;
  std::string resource_version_;
  bool annotated_ = false;
  Result result_ = Result::done;
  std::optional<Hold> problem_;
};

/// What the API server would change besides `asked`, judging by the pod that a dry run returned; empty if nothing.
std::string side_effects(const Sizes& asked, const Pod& returned);

}  // namespace snug
