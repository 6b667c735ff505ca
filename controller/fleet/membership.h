#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "cluster/cache/cache.h"

/// Where one workload stands with the policies, and what is to be done about its VPA.
namespace snug::fleet {

struct Membership {
  enum class State : std::uint8_t {
    not_asked,  ///< No policy that applies creates a VPA for it.
    own_vpa,
    reserved_namespace,
    name_taken,
    waiting,
    enrolled,
    set_by_hand,
    beside_upstream
  };
  /// From the most to the least pressing.
  enum class Step : std::uint8_t { turn_off, update, remove, create, none };

  std::shared_ptr<const SizingPolicy> policy;
  State state = State::not_asked;
  Step step = Step::none;
  UpdateMode mode = UpdateMode::off;  ///< That the step gives the VPA.
  const Vpa* vpa = nullptr;           ///< The one that snug created.
};

/// Whether `heir` has all the history of `enrolled` stored under its own name.
using HasTakenOver = std::function<bool(const Vpa& heir, const Vpa& enrolled)>;

Membership membership_of(const Cache& cache, const std::string& ns, const Owner& workload,
                         const HasTakenOver& has_taken_over);

}  // namespace snug::fleet
