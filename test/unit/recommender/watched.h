#pragma once

#include <functional>
#include <vector>

#include "recommender/history.h"
#include "test/unit/builders.h"

namespace snug::test {

using namespace std::chrono_literals;

inline constexpr Duration day = 24h;

/// What each pod's containers use, by the pod's index and the time since `noon`.
using Usage = std::function<UsageSample(std::size_t, Duration)>;

inline Usage constant(std::optional<Millicores> cpu, std::optional<Bytes> memory) {
  return [=](std::size_t, Duration) { return UsageSample{.used = {cpu, memory}}; };
}

inline double ratio(Bytes a, Bytes b) { return units_of(a) / units_of(b); }
inline double ratio(Millicores a, Millicores b) { return units_of(a) / units_of(b); }

inline Algorithm any_algorithm() {
  return GENERATE(Algorithm::classic, Algorithm::steady, Algorithm::adaptive, Algorithm::lean);
}

inline Checkpoint as_upstream_wrote(Checkpoint checkpoint) {
  checkpoint.extras.reset();
  return checkpoint;
}

inline bool notes(const Advice& advice, Reason reason) {
  return std::ranges::count(advice.notes, reason, &Note::reason) == 1;
}

/// A workload under the recommender, driven as the controller's loop drives it. Its pods are never resized.
struct Watched {
  explicit Watched(Algorithm algorithm, const Container& app = container("app").cpu(10_m).memory(16_Mi),
                   int replicas = 1) {
    settings.algorithm = algorithm;
    settings.pod_min_millicores = settings.pod_min_mebibytes = 0;
    for (int index = 0; index < replicas; ++index) {
      pods.push_back(pod(app).named("web-" + std::to_string(index)).running());
    }
  }

  /// Each pod gets a node of its own.
  void as_daemon_set() {
    situation.daemon_set = true;
    for (Pod& each : pods) {
      each.node = "node-of-" + each.key.name;
    }
  }

  /// True if it found a kill.
  bool observe() {
    bool killed = false;
    for (const Pod& each : pods) {
      killed = history.observe(vpa, each, situation, now) || killed;
    }
    keep_pods();
    return killed;
  }

  void keep_pods() {
    std::vector<const Pod*> kept(pods.size());
    std::ranges::transform(pods, kept.begin(), [](const Pod& each) { return &each; });
    history.keep_only(kept);
  }

  const Advice& publish() {
    advice = history.recommend(vpa, now);
    vpa.recommendation = advice.recommendation;
    vpa.following = advice.following;
    vpa.observed = advice.observed;
    return advice;
  }

  /// A pass without samples.
  const Advice& pass() {
    observe();
    return publish();
  }

  void run(Duration span, const Usage& usage, Duration step = 10min) {
    for (const Time end = now + span; now < end;) {
      now += step;
      observe();
      for (std::size_t index = 0; index < pods.size(); ++index) {
        UsageSample sample = usage(index, now - noon);
        sample.at = now;
        for (const Container& each : pods[index].containers) {
          history.add_sample(vpa, pods[index], each.name, sample);
        }
      }
      keep_pods();
      publish();
    }
  }

  void kill(std::size_t index = 0, Duration ran = 1h) {
    now += 1s;
    ContainerStatus& status = pods[index].containers.front().status;
    status.last_termination = {.oom_killed = true, .exit_code = 137, .started = now - ran, .finished = now};
    ++status.restart_count;
  }

  void resize(const Resources& size, std::size_t index = 0) {
    Container& app = pods[index].containers.front();
    app.status.in_force = app.resources = size;
  }

  /// As after a restart of snug that finds this checkpoint.
  void start_from(const Checkpoint& checkpoint) {
    history = History(settings);
    history.load(checkpoint, now);
  }

  /// As after a restart of snug that finds no status to lean on.
  void restart() {
    const std::vector<Checkpoint> checkpoints = history.save();
    history = History(settings);
    for (const Checkpoint& checkpoint : checkpoints) {
      history.load(checkpoint, now);
    }
    vpa.recommendation.clear();
    vpa.observed.reset();
  }

  const ContainerRecommendation& app() const { return advice.recommendation.at("app"); }
  Millicores cpu() const { return app().target.cpu.value(); }
  Bytes memory() const { return app().target.memory.value(); }
  const ContainerObserved& observed() const { return advice.observed.containers.at("app"); }
  Millicores following() const { return advice.following.value().cpu.at("app"); }

  RecommenderSettings settings;
  Vpa vpa = test::vpa();
  PodSituation situation;
  std::vector<Pod> pods;
  Time now = noon;
  History history{settings};
  Advice advice;
};

}  // namespace snug::test
