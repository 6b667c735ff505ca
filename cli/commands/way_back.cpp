#include "cli/commands/way_back.h"

#include <fmt/format.h>

#include <csignal>
#include <cstdio>
#include <set>

#include "cli/inspect/reader.h"
#include "cli/restore/choose.h"
#include "cli/restore/marks.h"
#include "cli/restore/outcome.h"
#include "cluster/cache/annotation.h"
#include "platform/json/time_text.h"

namespace snug {
namespace {

constexpr int exit_not_marked = 1;
constexpr int exit_no_scope = 2;

struct WayBackOptions : inspect::Options {
  std::vector<std::string> names;
  bool dry_run = false;
  std::optional<Duration> pause_for;
  Duration timeout = std::chrono::minutes(1);
  Duration canary_wait = UpdaterSettings{}.canary_wait;
};

/// Progress must show at once, even through a pipe.
void say(const std::string& text) {
  std::ignore = std::fputs(text.c_str(), stdout);
  std::ignore = std::fflush(stdout);
}

void complain(std::string_view prefix, const std::vector<std::string>& lines) {
  for (const std::string& line : lines) {
    fmt::print(stderr, "{}: {}\n", prefix, output::printable(line));
  }
}

kube::Client client_for(const WayBackOptions& options) {
  return kube::Client(kube::load_config(options.connection), {.read_only = options.dry_run});
}

void warn_of_empty_choice(const WayBackOptions& options, std::string_view what, inspect::Snapshot& snapshot) {
  snapshot.warnings.push_back(
      options.selector.empty()
          ? fmt::format("There is no {} {}. {}", what, where(snapshot), where_else(snapshot))
          : fmt::format("No {} {} matches {}. Try without -l.", what, where(snapshot), to_string(options.selector)));
}

/// Says `done` of each VPA that took the annotations.
int mark_vpas(const WayBackOptions& options, std::vector<Vpa>& vpas, const Annotations& annotations,
              const std::string& done, const inspect::Snapshot& snapshot) {
  EventLoop loop;
  const restore::Marked marked = loop.run(restore::mark(client_for(options), vpas, annotations));
  output::Screen screen(false);
  for (const Key& key : marked.done) {
    screen.line(fmt::format("{} {}{}", to_string(key), done, options.dry_run ? " (dry run)" : ""));
  }
  print(snapshot, screen.text());
  complain("snug", marked.errors);
  return marked.errors.empty() ? 0 : exit_not_marked;
}

int run_pause(const WayBackOptions& options) {
  inspect::Snapshot snapshot;
  read_cluster(options, inspect::Depth::workloads, snapshot);
  std::vector<Vpa> vpas = restore::vpas_chosen(snapshot, options.names, options.selector);
  if (vpas.empty()) {
    warn_of_empty_choice(options, "VPA", snapshot);
  }
  const std::string until = options.pause_for ? to_rfc3339(now() + *options.pause_for) : "true";
  return mark_vpas(options, vpas, {{annotation::pause, until}}, options.pause_for ? "paused until " + until : "paused",
                   snapshot);
}

void warn_of_paused_namespaces(const std::vector<Vpa>& vpas, inspect::Snapshot& snapshot) {
  std::set<std::string> names;
  for (const Vpa& vpa : vpas) {
    names.insert({vpa.key.ns, snapshot.installs.updater_of(vpa).ns});
  }
  for (const std::string& name : names) {
    const Namespace* space = snapshot.cache.namespaces.find({.name = name});
    if (space != nullptr && space->paused_until > snapshot.now) {
      snapshot.warnings.push_back(
          fmt::format("The namespace {0} is still paused. To end that: kubectl annotate namespace {0} {1}-", name,
                      annotation::pause));
    }
  }
}

int run_resume(const WayBackOptions& options) {
  inspect::Snapshot snapshot;
  read_cluster(options, inspect::Depth::workloads, snapshot);
  std::vector<Vpa> vpas = restore::vpas_chosen(snapshot, options.names, options.selector);
  warn_of_paused_namespaces(vpas, snapshot);
  if (vpas.empty()) {
    warn_of_empty_choice(options, "VPA", snapshot);
  } else if (std::erase_if(vpas, [](const Vpa& vpa) { return !vpa.paused_until && !vpa.restoring; }); vpas.empty()) {
    say("No VPA is paused or being restored.\n");
  }
  return mark_vpas(options, vpas, {{annotation::pause, std::nullopt}, {annotation::restore, std::nullopt}}, "resumed",
                   snapshot);
}

/// One that could not be marked takes no record either.
Task<> store_record(kube::Client client, const restore::Job& job, std::size_t& lost) {
  if (job.vpa().restoring && !co_await restore::store_lessons(client, job.vpa(), job.record())) {
    ++lost;
  }
}

/// So that `snug explain` shows the changes, and no later resize restarts a container that one has restarted.
Task<> store_records(kube::Client client, std::span<const restore::Job> jobs) {
  constexpr std::size_t at_once = 64;
  std::size_t lost = 0;
  co_await for_each_concurrently(jobs.size(), at_once,
                                 [&](std::size_t i) { return store_record(client, jobs[i], lost); });
  if (lost > 0) {
    complain("Warning", {fmt::format("The changes could not be recorded on {}, so `snug explain` may not show them.",
                                     output::count_of(lost, "VPA"))});
  }
}

/// True if no pod is left below its template.
Task<bool> resize_pods(const WayBackOptions& options, kube::Client client, Executor executor, std::span<const Vpa> vpas,
                       inspect::Snapshot& snapshot) {
  const Cache& cache = snapshot.cache;
  restore::Courier courier(client, snapshot.cache);
  if (!options.dry_run) {
    co_await courier.follow(executor, snapshot.ns);
  }
  const restore::Setting setting{
      .cache = cache,
      .flags = snapshot.installs.assumed.settings,
      .updater = settings_for_restore(options.timeout, options.dry_run ? Duration{} : options.canary_wait),
      .started = std::chrono::floor<std::chrono::seconds>(now())};
  std::vector<restore::Job> jobs;
  std::size_t pods = 0;
  for (const Vpa& vpa : vpas) {
    if (restore::Job job(vpa, setting); !job.is_over()) {
      pods += job.at_start().size();
      jobs.push_back(std::move(job));
    }
  }
  if (jobs.empty()) {
    say("No pod is below its template.\n");
    co_return true;
  }
  say(fmt::format("Below the template: {} of {}. Where no resize has been tried, one pod goes first for {}.\n\n",
                  output::count_of(pods, "pod"), output::count_of(jobs.size(), "workload"),
                  to_string(options.canary_wait)));
  co_await run_jobs(jobs, courier, [&](const restore::Job& job) {
    output::Screen screen(output::wants_colour());
    show_finished(job, cache, options.dry_run, screen);
    say(screen.text());
  });
  output::Screen screen(output::wants_colour());
  show_outcome(jobs, cache, options.dry_run, screen);
  say(screen.text());
  if (!options.dry_run) {
    co_await store_records(client, jobs);
  }
  co_return std::ranges::all_of(jobs, [](const restore::Job& job) { return job.latest().below.empty(); });
}

int run_restore(const WayBackOptions& options) {
  // A reader of the output that has gone is no reason to stop half-way.
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  inspect::Snapshot snapshot;
  read_cluster(options, inspect::Depth::surroundings, snapshot);
  std::vector<Vpa> vpas = restore::workloads_chosen(snapshot, options.names, options.selector);
  if (vpas.empty()) {
    warn_of_empty_choice(options, "VPA, or pod that snug has sized,", snapshot);
  }
  complain("Warning", snapshot.warnings);
  if (vpas.empty()) {
    return 0;
  }
  EventLoop loop;
  const kube::Client client = client_for(options);
  // First, or a controller that is at work would lower the pods again.
  const restore::Marked marked = loop.run(restore::mark(client, vpas, {{annotation::restore, "true"}}));
  if (!marked.done.empty()) {
    say(fmt::format("{} {} on {}. `snug resume` removes it.\n", options.dry_run ? "Would set" : "Set",
                    annotation::restore, output::count_of(marked.done.size(), "VPA")));
  }
  const bool all_back = loop.run(resize_pods(options, client, loop.executor(), vpas, snapshot));
  complain("snug", marked.errors);
  if (!marked.errors.empty()) {
    return exit_not_marked;
  }
  return all_back ? 0 : inspect::exit_needs_attention;
}

/// Adds the flags that all three take, after the command's own.
Command way_back(Flags& flags, const std::shared_ptr<WayBackOptions>& options, int (*run)(const WayBackOptions&)) {
  options->reads_usage = false;
  // A restore takes four calls for each pod, and someone is waiting for it.
  options->connection.qps = options->connection.burst = 200;
  flags.add({.names = "VPA",
             .help = "A VPA's name, or what it covers, as in deployment/web or pod/web-0",
             .type = "NAME",
             .form = Flag::Form::positionals,
             .set = [options](const std::string& name) { options->names.push_back(name); }});
  flags.add("--dry-run", options->dry_run, "Show what would happen, and change nothing");
  flags.add("--snug-namespace", options->snug_namespace, "Where to find snug's pods; anywhere unless given");
  inspect::declare_scope_flags(flags, *options);
  return [options, run] {
    if (options->names.empty() && options->ns.empty() && !options->all_namespaces && options->selector.empty()) {
      complain("snug", {"name a VPA or a workload, or give -n NAMESPACE for all in one namespace, or -A for all."});
      return exit_no_scope;
    }
    return run(*options);
  };
}

}  // namespace

Command declare_pause(Flags& flags) {
  const auto options = std::make_shared<WayBackOptions>();
  flags.add({.names = "--for",
             .help = "End the pause after this long, as in 2h; otherwise it lasts until `snug resume`",
             .type = "DURATION",
             .set = [options](const std::string& text) {
               options->pause_for = parse_duration(text);
               if (options->pause_for < std::chrono::seconds(1) || options->pause_for > std::chrono::years(10)) {
                 throw std::invalid_argument(fmt::format("\"{}\" is not a duration from 1s to 10y, such as 2h", text));
               }
             }});
  return way_back(flags, options, run_pause);
}

Command declare_restore(Flags& flags) {
  const auto options = std::make_shared<WayBackOptions>();
  flags.add("--timeout", options->timeout, "Take back a resize that has not applied after this long",
            std::chrono::seconds(1));
  flags.add("--canary-wait", options->canary_wait, "How long to watch each workload's first pod for a restart",
            Duration{});
  return way_back(flags, options, run_restore);
}

Command declare_resume(Flags& flags) { return way_back(flags, std::make_shared<WayBackOptions>(), run_resume); }

}  // namespace snug
