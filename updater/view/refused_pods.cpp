#include <algorithm>

#include "model/sizes.h"
#include "updater/refusals.h"
#include "updater/view/next_pod.h"
#include "updater/view/steps.h"

/// Whether the pods that an owner fails to create are refused for the size that snug gives them.
namespace snug::planning {
namespace {

/// Until then a replica of the webhook may not have seen the record.
constexpr Duration time_to_spread = 5s;
/// The other cause may be mended while size is a cause too, so the question is asked again after this time.
constexpr Duration other_cause_lasts = 5min;

/// Each attempt names another pod and other figures.
std::string kind_of(std::string_view message) {
  std::string kind;
  bool quoted = false;
  for (const char letter : message) {
    quoted = quoted != (letter == '"');
    if (!quoted && (letter < '0' || letter > '9')) {
      kind += letter;
    }
  }
  return kind;
}

/// Without a pod to go by, any target may have done it. A quota refuses nothing for being smaller than its template.
bool may_be_for_size(const View& view, const FailedCreate& failed) {
  if (view.pods.empty()) {
    return view.vpa.boost || (view.vpa.mode != UpdateMode::off && !view.vpa.recommendation.empty());
  }
  const NextPod next(view);
  const bool by_quota = failed.message.find("exceeded quota") != std::string::npos;
  return by_quota ? exceeds(next.admitted(), next.from_template()) : next.admitted() != next.from_template();
}

/// Admission does not give the template's size while a quota has no room for it, as while a pod is still leaving.
bool template_was_tried(const View& view) {
  if (view.pods.empty() || surroundings_of(view, view.pods.front()).quotas.empty()) {
    return true;
  }
  return std::ranges::none_of(view.workload.members, [](const Member& each) { return each.pod->deleting; }) &&
         !NextPod(view).refusal_of_template();
}

}  // namespace

void track_refused_pods(const View& view, Record& record, Remarks& remarks) {
  const Time now = view.now;
  const FailedCreate* failed = may_plan(view) ? failing_create(view) : nullptr;
  const std::optional<PodRefusal> last = record->refusal;
  const bool is_news = failed != nullptr && (!last || failed->at > last->at);
  if (is_news && refusal_stands(*record, now)) {
    if (!template_was_tried(view)) {
      record.edit().refusal->at = failed->at;
    } else if (failed->at > std::max(last->at, last->since) + time_to_spread) {
      record.edit().refusal = {failed->at, last->since, now, last->count - 1, true, failed->message};
    }
  } else if (is_news) {
    const bool other_cause = last && last->template_too && kind_of(last->message) == kind_of(failed->message) &&
                             remarks.waits(now, last->until + other_cause_lasts);
    if (!other_cause && may_be_for_size(view, *failed)) {
      const int count = last ? one_more(last->count) : 1;
      record.edit().refusal = {failed->at, now, now + back_off(1h, count), count, false, failed->message};
    }
  } else if (last && now > last->until + 24h) {
    record.edit().refusal.reset();
  }
  if (record->refusal && remarks.waits(now, record->refusal->until)) {
    remarks.hold(Reason::pod_refused, record->refusal->message);
  }
}

}  // namespace snug::planning
