// What the cache adds to a VPA from other objects: its SizingPolicy, and a record that it lacks.

#include "cluster/cache/cache.h"
#include "cluster/cache/enrolled.h"
#include "cluster/cache/policy_lookup.h"
#include "platform/http/task.h"

namespace snug {

void Cache::mend(const Vpa* before, Vpa& vpa) {
  vpa.sizing_policy = sizing_policy_for(*this, vpa.key.ns, vpa.target_ref);
  lost_annotations_.give_back(before, vpa, now());
  if (vpa.lacks.record && vpa.record == WorkloadRecord{} && !vpa.enrolled) {
    if (const Vpa* enrolled = vpas.find(enrolled_key(vpa.key.ns, vpa.target_ref)); enrolled && enrolled->enrolled) {
      vpa.record = enrolled->record;
    }
  }
}

void Cache::mend_again(const Vpa& vpa) { vpas.put(Key(vpa.key), vpa); }

void Cache::namespace_changed(const Key& key, const Namespace* before, const Namespace* after) {
  if (!before || !after || before->labels != after->labels) {
    ++fleet_version;
    for (const Key& vpa : vpas.keys_in(key.name)) {
      const Desk::Errand errand(desk);
      mend_again(*vpas.find(vpa));
    }
  }
  announce_namespace(key.name);
}

void Cache::sizing_policy_changed(const StoredPolicy* before, const StoredPolicy* after) {
  if (before && after && before->uid == after->uid && *before->spec == *after->spec) {
    return;
  }
  ++fleet_version;
  for (const Key& key : vpas.keys()) {
    const Desk::Errand errand(desk);
    const Vpa& vpa = *vpas.find(key);
    const auto policy = sizing_policy_for(*this, vpa.key.ns, vpa.target_ref);
    if (policy && vpa.sizing_policy ? *policy != *vpa.sizing_policy : policy != vpa.sizing_policy) {
      mend_again(vpa);
    }
  }
}

}  // namespace snug
