#include "updater/remarks.h"

#include <algorithm>

namespace snug::planning {

void Remarks::hold(Reason reason, std::string detail) {
  if (std::ranges::find(holds, reason, &Hold::reason) == holds.end()) {
    holds.push_back({.reason = reason, .detail = std::move(detail)});
  }
}

void Remarks::hold(const Cut& cut) {
  std::string subject = cut.container;
  if (cut.resource) {
    subject += (subject.empty() ? "" : " ") + std::string(name_of(*cut.resource));
  }
  hold(cut.reason, subject.empty() ? cut.detail : subject + ": " + cut.detail);
}

void Remarks::hold(std::span<const Cut> cuts) {
  for (const Cut& cut : cuts) {
    hold(cut);
  }
}

void Remarks::look_again_at(Time at) { look_again = std::min(look_again.value_or(at), at); }

void Remarks::add(const Remarks& others) {
  for (const Hold& each : others.holds) {
    hold(each.reason, each.detail);
  }
  if (others.look_again) {
    look_again_at(*others.look_again);
  }
}

bool Remarks::waits(Time now, Time until) {
  if (now < until) {
    look_again_at(std::chrono::ceil<std::chrono::seconds>(until));
  }
  return now < until;
}

}  // namespace snug::planning
