#include "controller/run/run.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <malloc.h>

#include <cstdlib>

#include "cluster/usage/options.h"
#include "controller/admission/admission.h"
#include "controller/admission/lease.h"
#include "controller/fleet/enrolment.h"
#include "controller/loops/preflight.h"
#include "controller/run/published_settings.h"
#include "controller/run/run_options.h"
#include "platform/http/server.h"
#include "platform/log/log.h"

namespace snug {
namespace {

using namespace std::chrono_literals;

/// Within a pod's default grace period of 30 s.
constexpr Duration stop_grace = 25s;

std::string own_namespace(const kube::Client& client) {
  const char* given = std::getenv("NAMESPACE");
  return given ? given : client.config().ns;
}

/// Puts the parts together. They are declared in the order in which they depend on each other.
class Controller {
 public:
  Controller(const Executor& executor, RunOptions& options, const Flags& flags, const kube::Client& client,
             Metrics& metrics)
      : settings_(options.settings()),
        metrics_(metrics),
        feeds_(executor, client, options.scope, cache_),
        leader_(executor, client, options.election,
                [this](bool) {
                  if (leading_) {
                    leading_->leadership_changed();
                  }
                }),
        context_{.executor = executor,
                 .client = client.guarded_by([this] { return leader_.is_leader(); }),
                 .scope = options.scope,
                 .settings = settings_,
                 .cache = cache_,
                 .feeds = feeds_,
                 .metrics = metrics,
                 .active = [this] { return leading_ && leader_.is_leader() && feeds_.synced(); }},
        status_server_(executor, {.address = options.address},
                       [this](const http::Request& request) { return answer(request.without_query()); }) {
    cache_.own_namespace = own_namespace(client);
    cache_.declared_nodes = options.larger_nodes;
    if (options.leading.recommender.yields_to_upstream) {
      feeds_.look_for_upstream(executor, client, std::min<Duration>(options.leading.sampling_interval(), 15s),
                               options.upstream_leases);
    }
    if (options.leading.update || options.admit) {
      feeds_.watch_own_webhook(executor, client, options.admission.webhook.config_name);
    }
    if (options.leading.recommend || options.leading.update) {
      feeds_.watch_events(executor, client, options.scope);
      auto source = make_usage_source(client, options.usage, options.leading.recommender.history.container_label);
      leading_.emplace(context_, options.leading, std::move(source), [this] { return admission_status_->works(); });
    }
    if (options.leading.recommend) {
      enrolment_.emplace(context_, options.leading.recommender.name, [this](const Vpa& heir, const Vpa& enrolled) {
        return leading_->has_taken_over(heir, enrolled);
      });
    }
    if (leading_ && !options.dry_run) {
      const Key lease{options.admission.own_namespace, options.election.name + "-settings"};
      spawn(executor, publish_settings(context_, lease, flags_to_publish(flags)));
    }
    if (options.leading.update) {
      admission_status_.emplace(executor, client, options.admission, [this] { leading_->admission_recovered(); });
    }
    if (options.admit) {
      admission_.emplace(
          executor, client, options.admission, options.scope, cache_, settings_, [this] { return feeds_.synced(); },
          metrics);
    }
    declare_gauges();
    spawn(executor, track_version());
    spawn(executor, keep_desk_clear());
  }

  Task<> stop() {
    stopping_ = true;
    log::info("stopping");
    if (leading_) {
      co_await leading_->stop();
    }
    co_await leader_.release();
    if (admission_) {
      co_await admission_->stop();
    }
  }

 private:
  /// No other task holds a pointer into the cache while this one runs.
  Task<> keep_desk_clear() {
    cache_.desk.on_first_use = [this] { desk_in_use_.notify(); };
    for (;;) {
      cache_.desk.clear();
      co_await desk_in_use_.wait(1h);
    }
  }

  /// A cluster is upgraded under a running snug.
  Task<> track_version() {
    for (;;) {
      co_await sleep(10min);
      int& minor = settings_.kubernetes_minor;
      minor = (co_await read_minor_version(context_.client)).value_or(minor);
    }
  }

  void declare_gauges() {
    const auto flag = [this](const char* name, const char* help, std::function<bool()> read) {
      metrics_.gauge(name, help, [read](const Report& report) { report({}, read() ? 1 : 0); });
    };
    flag("snug_leader", "1 while this replica recommends or updates.", context_.active);
    flag("snug_cache_fresh", "1 while every watch is up to date.", [this] { return feeds_.fresh(); });
    metrics_.gauge("snug_build_info", "Always 1.",
                   [](const Report& report) { report({{"version", SNUG_VERSION}}, 1); });
  }

  std::optional<std::string> not_ready() const {
    if (stopping_) {
      return "stopping";
    }
    if (!feeds_.synced()) {
      return feeds_.problem().value_or("filling the cache");
    }
    return admission_ ? admission_->not_ready() : std::nullopt;
  }

  http::Response answer(std::string_view path) const {
    if (path == "/metrics") {
      return {.content_type = "text/plain; version=0.0.4; charset=utf-8", .body = metrics_.text()};
    }
    if (path == "/healthz" || path == "/health-check") {
      const bool alive = !leading_ || leading_->alive();
      return {.status = alive ? 200 : 500, .body = alive ? "OK" : "a loop is stuck"};
    }
    if (path == "/readyz") {
      const auto problem = not_ready();
      return {.status = problem ? 503 : 200, .body = problem.value_or("OK")};
    }
    return {.status = 404, .body = "snug serves /metrics, /healthz, /readyz and /health-check here"};
  }

  Settings& settings_;
  Metrics& metrics_;
  Signal desk_in_use_;
  Cache cache_;
  Feeds feeds_;
  kube::Leader leader_;
  Context context_;
  std::optional<LeadingRoles> leading_;
  std::optional<fleet::Enrolment> enrolment_;
  std::optional<AdmissionStatus> admission_status_;
  std::optional<Admission> admission_;
  http::Server status_server_;
  bool stopping_ = false;
};

kube::Client connect(const RunOptions& options, Metrics& metrics) {
  const Counter requests =
      metrics.counter("snug_api_requests_total", "Requests to the API server; code 0 is no answer.");
  return kube::Client(
      kube::load_config(options.connection),
      {.read_only = options.dry_run, .observe = [requests](std::string_view method, int status, Duration) {
         requests({{"method", std::string(method)}, {"code", std::to_string(status)}});
       }});
}

int run(RunOptions options, const Flags& flags) {
  // glibc would else raise this bound at each large block that is freed, and keep a scrape's or a list's for good.
  mallopt(M_MMAP_THRESHOLD, 256 * 1024);
  EventLoop loop;
  Metrics metrics;
  const kube::Client client = connect(options, metrics);
  complete(options.admission, flags, own_namespace(client));
  loop.run(check_cluster(client));
  int& minor = options.settings().kubernetes_minor;
  minor = loop.run(read_minor_version(client)).value_or(minor);

  Controller controller(loop.executor(), options, flags, client, metrics);
  log::info("started", {{"version", SNUG_VERSION},
                        {"roles", fmt::to_string(fmt::join(options.roles, ","))},
                        {"server", client.config().server.to_string()},
                        {"address", options.address}});
  loop.run_until_stopped([&controller] { return controller.stop(); }, stop_grace);
  log::info("stopped");
  return 0;
}

}  // namespace

Command declare_run(Flags& flags) {
  const auto options = std::make_shared<RunOptions>();
  declare_run_flags(flags, *options);
  return [options, &flags] {
    complete(*options, flags);
    start_logging(*options, flags);
    return run(*options, flags);
  };
}

}  // namespace snug
