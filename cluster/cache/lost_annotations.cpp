#include "cluster/cache/lost_annotations.h"

#include "cluster/cache/enrolled.h"
#include "model/sizing_policy.h"

namespace snug {
namespace {

constexpr Duration deleted_vpa_remembered = std::chrono::hours(24);

}  // namespace

void LostAnnotations::give_back(const Vpa* before, Vpa& vpa, Time now) {
  if (auto deleted = deleted_.extract(vpa.key);
      deleted && vpa.lacks.record && deleted.mapped().target_ref == vpa.target_ref && now < deleted.mapped().until) {
    vpa.record = std::move(deleted.mapped().record);
  }
  if (before == nullptr || before->target_ref != vpa.target_ref) {
    return;
  }
  if (vpa.lacks.record) {
    vpa.record = before->record;
  }
  // It describes the targets in the status, so it is good only while those are still snug's.
  if (vpa.lacks.observed && vpa.snug_wrote && !vpa.upstream_wrote && vpa.recommender == before->recommender) {
    vpa.observed = before->observed;
  }
}

void LostAnnotations::note_deleted(const Vpa& vpa, Time now) {
  std::erase_if(deleted_, [&](const auto& entry) { return entry.second.until <= now; });
  if (vpa.record != WorkloadRecord{}) {
    if (vpa.sizing_policy && vpa.sizing_policy->creates_vpas) {
      deleted_[enrolled_key(vpa.key.ns, vpa.target_ref)] = {vpa.target_ref, vpa.record, now + deleted_vpa_remembered};
    }
    deleted_[vpa.key] = {.target_ref = vpa.target_ref, .record = vpa.record, .until = now + deleted_vpa_remembered};
  }
}

}  // namespace snug
