#include "model/hpa_requests.h"

#include <algorithm>

#include "model/sizes.h"
#include "updater/view/steps.h"

/// When `lean` changes the requests that an HPA scales on. The two never act at once, so neither chases the other.
namespace snug::planning {
namespace {

constexpr Duration between_hpa_changes = 24h;
constexpr Duration template_after_most_replicas = 8 * 24h;

bool is_at_most_replicas(const Hpa& hpa) {
  return hpa.max_replicas > 0 && std::max(hpa.current_replicas, hpa.desired_replicas) >= hpa.max_replicas;
}

/// The workload's total use is that HPA's load only if it scales the very same object. One HPA of several does nothing.
const Hpa* resting_hpa(const View& view) {
  const std::vector<Hpa>& hpas = view.workload.hpas;
  if (hpas.size() != 1) {
    return nullptr;
  }
  const Hpa& hpa = hpas.front();
  const bool rests = hpa.scaling_active && hpa.current_replicas == hpa.min_replicas &&
                     hpa.desired_replicas == hpa.min_replicas && std::ssize(view.pods) == hpa.min_replicas &&
                     std::ranges::all_of(view.pods, [](const PodView& each) { return each.pod.ready; });
  return rests && !view.pods.empty() && hpa.target_ref == view.vpa.target_ref ? &hpa : nullptr;
}

bool is_worth_a_change(const ByName<Amounts>& from, const ByName<Amounts>& to) {
  return !std::ranges::equal(from, to, [](const auto& was, const auto& is) {
    bool close = was.first == is.first;
    for_each_resource([&]<Unit U>(U) {
      const std::optional<U> before = was.second.template of<U>();
      const std::optional<U> after = is.second.template of<U>();
      close = close && before.has_value() == after.has_value() && !noticeable(before, after);
    });
    return close;
  });
}

}  // namespace

void track_hpa_requests(const View& view, Record& record) {
  const Time now = std::chrono::floor<std::chrono::seconds>(view.now);
  const UnderHpa& stored = record->under_hpa;
  if (!lowers_under_hpa(view.vpa) || (record->scalers.empty() && record->hpa_until.empty())) {
    if (!stored.requests.empty()) {
      record.edit().under_hpa.requests.clear();
    }
    return;
  }
  if (std::ranges::any_of(view.workload.hpas, is_at_most_replicas)) {
    // Renewed by the hour, so that it does not cost a write for each plan.
    if (const Time until = now + template_after_most_replicas;
        !stored.requests.empty() || stored.template_until + 1h < until) {
      record.edit().under_hpa = {.changed = stored.changed, .template_until = until};
    }
    return;
  }
  const Hpa* hpa = resting_hpa(view);
  if (hpa == nullptr || view.workload.paused || now < stored.template_until ||
      now < stored.changed + between_hpa_changes) {
    return;
  }
  const PodView& newest =
      *std::ranges::max_element(view.pods, {}, [](const PodView& each) { return each.pod.created; });
  if (auto requests = requests_under(*hpa, terms_of(view, *record, newest));
      requests && is_worth_a_change(stored.requests, *requests)) {
    record.edit().under_hpa = {.requests = std::move(*requests), .changed = now};
  }
}

}  // namespace snug::planning
