#include "controller/loops/past_usage.h"

#include <set>

#include "cluster/cache/lookup.h"
#include "platform/log/log.h"

namespace snug {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t queries_at_once = 2;
constexpr Duration patience = 1min;
constexpr Duration longest_between_looks = 6h;

PrometheusOptions observed(PrometheusOptions connection, Metrics& metrics) {
  const std::string prefix = "vpa_recommender_prometheus_client_api_requests_";
  const Counter count = metrics.counter(prefix + "count", "Requests to Prometheus; code 0 is no answer.");
  const Distribution duration = metrics.histogram(prefix + "duration_seconds", "How long they took.",
                                                  {0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300});
  connection.observe = [count, duration](int status, Duration took) {
    const Labels labels = {{"code", std::to_string(status)}, {"method", "post"}};
    count(labels);
    duration(labels, std::chrono::duration<double>(took).count());
  };
  return connection;
}

const Owner* target_owner(const Cache& cache, const Vpa& vpa) {
  return cache.owners.find(owner_key(vpa.key.ns, vpa.target_ref));
}

/// A container that the workload no longer has must not get a recommendation from its past.
std::set<std::string> present_containers(const Cache& cache, const Vpa& vpa) {
  std::set<std::string> names;
  for (const Pod* pod : cache.pods_below(vpa.key.ns, vpa.target_ref)) {
    for (const Container& container : pod->containers) {
      if (container.kind != ContainerKind::init) {
        names.insert(container.name);
      }
    }
  }
  if (const Owner* target = target_owner(cache, vpa); names.empty() && target && target->pod_template) {
    const auto templated = std::views::keys(target->pod_template->containers);
    names.insert(templated.begin(), templated.end());
  }
  return names;
}

}  // namespace

PodSituation situation_of(const Cache& cache, const Vpa& vpa, const Pod& pod) {
  const Node* node = cache.node(pod.node);
  return {.daemon_set = is_of_daemon_set(pod),
          .node_out_of_memory = node ? node->memory_pressure_at : std::nullopt,
          .pod_template = pod_template_for(cache, vpa, pod),
          .limit_ranges = cache.limit_ranges_in(pod.key.ns)};
}

/// A custom target's way of naming pods is unknown, so the owners between it and its present pods count too.
PodsOfWorkload pods_of(const Cache& cache, const Vpa& vpa) {
  const Owner* target = target_owner(cache, vpa);
  PodsOfWorkload pods{
      .ns = vpa.key.ns, .owners = {vpa.target_ref}, .selector = target ? target->selector : std::nullopt};
  for (const Pod* pod : cache.pods_below(vpa.key.ns, vpa.target_ref)) {
    const std::vector<OwnerRef> chain = cache.ancestors(vpa.key.ns, pod->owner);
    pods.owners.insert(pods.owners.end(), chain.begin(), std::ranges::find(chain, vpa.target_ref));
    pods.names.push_back(pod->key.name);
  }
  return pods;
}

void add_past(const Cache& cache, const Vpa& vpa, PastUsage past, History& history) {
  for (const std::string& container : present_containers(cache, vpa)) {
    std::vector<UsageSeries> pods;
    std::vector<std::string> nodes;
    for (auto& [name, series] : past[container]) {
      const Pod* pod = cache.pods.find({vpa.key.ns, name});
      pods.push_back(std::move(series));
      nodes.push_back(pod != nullptr ? pod->node : "");
    }
    history.add_past(vpa, container, pods, nodes);
  }
}

PastUsageLoader::PastUsageLoader(const Context& context, PrometheusOptions connection, HistoryOptions options,
                                 std::function<void(const Key&)> progressed)
    : context_(context),
      prometheus_(observed(std::move(connection), context.metrics), std::move(options)),
      progressed_(std::move(progressed)),
      queue_(context.executor, queries_at_once, [this](Key key) { return load(std::move(key)); }) {}

PastUsageLoader::Progress PastUsageLoader::fill(const Key& vpa, const std::shared_ptr<History>& history) {
  Job& job = jobs_[vpa];
  if (job.history.lock() != history) {
    job = {.history = history, .asked = steady_now()};
  }
  if (!job.read) {
    queue_.add(vpa);
  }
  return {job.read, !job.read && job.problem.empty() && steady_now() - job.asked < patience, job.problem,
          job.not_found};
}

void PastUsageLoader::forget_dropped() {
  std::erase_if(jobs_, [](const auto& entry) { return entry.second.history.expired(); });
}

Task<Next> PastUsageLoader::load(Key key) {
  const Vpa* vpa = context_.cache.vpas.find(key);
  const auto found = jobs_.find(key);
  if (!vpa || found == jobs_.end() || (found->second.read && found->second.not_found.empty()) ||
      found->second.history.expired() || present_containers(context_.cache, *vpa).empty()) {
    co_return Next{};
  }
  const PodsOfWorkload pods = pods_of(context_.cache, *vpa);
  PastUsage past;
  std::string problem;
  try {
    past = co_await prometheus_.read(pods, now());
  } catch (const PrometheusError& error) {
    problem = error.what();
  }

  vpa = context_.cache.vpas.find(key);
  Job& job = jobs_[key];
  const auto history = job.history.lock();
  if (!vpa || !history) {
    co_return Next{};
  }
  if (problem.empty()) {
    std::string not_found = past.empty() ? prometheus_.nothing_found(pods) : "";
    if (!job.read || !past.empty()) {
      log::info(past.empty() ? "found no history" : "read history", {{"vpa", to_string(key)}, {"detail", not_found}});
    }
    add_past(context_.cache, *vpa, std::move(past), *history);
    job.read = true;
    job.not_found = std::move(not_found);
    job.problem.clear();
  } else if (!job.read) {
    if (problem != job.problem) {
      log::warning("could not read history", {{"vpa", to_string(key)}, {"error", problem}});
    }
    job.problem = std::move(problem);
  }
  progressed_(key);
  if (job.not_found.empty()) {
    co_return Next{.failed = !job.read};
  }
  // A new workload soon has series, and a wrong label never does, so each wait is as long as all before it.
  const Duration waited = std::chrono::ceil<Duration>(steady_now() - job.asked);
  co_return Next{.at = now() + std::clamp(waited, patience, longest_between_looks)};
}

}  // namespace snug
