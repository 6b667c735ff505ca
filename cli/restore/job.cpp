#include "cli/restore/job.h"

#include <algorithm>
#include <deque>

#include "controller/loops/workload_view.h"

namespace snug::restore {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t jobs_at_once = 16;
constexpr int attempts_per_pod = 3;
/// A resize is timed from its plan, so a large workload is planned again this often.
constexpr Duration plan_lasts = 2s;
constexpr Duration between_looks = 250ms;
/// Beyond all the waits that a plan can name.
constexpr Duration spare_time = 30s;

/// A resize is stored in the record before it is sent. Any write in between makes it fail, so if the controller and the
/// command both insisted, neither might get one through.
bool is_being_resized(const Pod& pod, Time now) {
  const auto& resize = pod.record.resize;
  return resize && resize->phase != Resize::Phase::applied && pod.record.intended != sizes_of(pod) &&
         now < resize->changed + 5s && resize->changed < now + 5s;
}

Task<> advance(Job& job, Courier& courier, const std::function<void(const Job&)>& finished, bool& wrote) {
  if (co_await job.step(courier)) {
    wrote = true;
  }
  if (job.is_over()) {
    finished(job);
  }
}

}  // namespace

Job::Job(const Vpa& vpa, const Setting& setting)
    : setting_(setting), stored_(vpa), vpa_(for_restore(vpa)), progressed_(setting.started) {
  plan_again();
  at_start_ = latest_.below;
  over_ = at_start_.empty();
}

bool Job::has_given_up(const std::string& uid) const {
  const Failures* failures = find_in(failures_, uid);
  return failures != nullptr && failures->count >= attempts_per_pod;
}

/// Whoever runs the command again may have mended what was in the way, so earlier refusals do not count.
Pod Job::as_planned(Pod pod) {
  const auto& earlier = earlier_refusals_.try_emplace(pod.uid, pod.record.refusals).first->second;
  std::erase_if(pod.record.refusals, [&](const Refusal& each) { return std::ranges::count(earlier, each) > 0; });
  pod.record.failures.reset();
  if (const Failures* failures = find_in(failures_, pod.uid)) {
    pod.record.failures = *failures;
    pod.record.failures->last = has_given_up(pod.uid) ? now() : failures->last;
  }
  return pod;
}

bool Job::plan_again() {
  static const RecentUsage no_usage(Duration{});
  const Time at = now();
  WorkloadView view(setting_.cache, vpa_, setting_.flags, no_usage, at);
  std::deque<Pod> pods;
  bool ours = true;
  for (Member& member : view.workload.members) {
    ours = ours && !is_being_resized(*member.pod, at);
    member.pod = &pods.emplace_back(as_planned(*member.pod));
  }
  latest_ = plan_restore(view.workload, setting_.updater, setting_.started, at);
  vpa_.record = *latest_.plan.record;
  std::erase_if(latest_.plan.actions, [&](const Action& action) { return has_given_up(action.uid); });
  return ours;
}

Task<bool> Job::step(Courier& courier) {
  const bool ours = plan_again();
  const bool retries = std::ranges::any_of(latest_.below, [&](const BelowTemplate& each) {
    return failures_.contains(each.uid) && !has_given_up(each.uid);
  });
  const UpdaterSettings& updater = setting_.updater;
  over_ = (latest_.plan.actions.empty() && !latest_.under_way && !retries) ||
          now() > progressed_ + updater.in_progress_timeout + updater.canary_wait + spare_time;
  if (over_ || !ours) {
    co_return false;
  }
  bool wrote = false;
  const Instant stale_at = steady_now() + plan_lasts;
  for (const Action& action : latest_.plan.actions) {
    const std::optional<Execution> execution = co_await courier.carry_out(action);
    const auto result = execution ? execution->result() : Execution::Result::stale;
    if (result == Execution::Result::failed) {
      const int count = failures_.contains(action.uid) ? failures_.at(action.uid).count + 1 : 1;
      failures_[action.uid] = {Reason::api_error, now(), count, execution->problem().value_or(Hold{}).detail};
    } else if (result != Execution::Result::stale) {
      failures_.erase(action.uid);
      progressed_ = now();
      wrote = true;
    }
    if (steady_now() > stale_at) {
      break;
    }
  }
  co_return wrote;
}

Task<> run_jobs(std::span<Job> jobs, Courier& courier, std::function<void(const Job&)> finished) {
  std::vector<Job*> open;
  for (Job& job : jobs) {
    open.push_back(&job);
  }
  while (std::erase_if(open, [](const Job* job) { return job->is_over(); }), !open.empty()) {
    bool wrote = false;
    co_await for_each_concurrently(open.size(), jobs_at_once,
                                   [&](std::size_t i) { return advance(*open[i], courier, finished, wrote); });
    co_await (wrote || std::ranges::all_of(open, &Job::is_over) ? yield() : sleep(between_looks));
  }
}

}  // namespace snug::restore
