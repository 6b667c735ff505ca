#include "cli/commands/replay.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <mutex>
#include <set>
#include <thread>

#include "cli/replay/page.h"
#include "cli/replay/prometheus_traces.h"
#include "cli/replay/report.h"
#include "cli/replay/synthetic.h"
#include "cli/replay/trace_file.h"
#include "controller/run/recommender_flags.h"
#include "model/turned_on.h"
#include "platform/json/time_text.h"

namespace snug {
namespace {

namespace fs = std::filesystem;
using replay::Result;
using replay::Trace;

struct Options {
  std::vector<std::string> files;
  bool synthetic = false;
  std::optional<OwnerRef> workload;
  std::string ns = "default";
  PrometheusOptions prometheus{.address = ""};
  HistoryOptions history{.length = std::chrono::days(30), .resolution = std::chrono::minutes(5)};

  std::string mode = "InPlaceOrRecreate";
  replay::Rules rules;

  std::string output = "table";
  std::string sizes;
  std::string html;
};

/// A trace, or the file that holds it.
struct Input {
  fs::path file;
  Trace trace;
};

std::vector<Input> inputs_of(const Options& options) {
  std::vector<Input> inputs;
  for (const fs::path& file : replay::trace_files(options.files)) {
    inputs.push_back({.file = file, .trace = {.name = replay::trace_name(file)}});
  }
  const auto add = [&](std::vector<Trace> traces) {
    for (Trace& trace : traces) {
      inputs.push_back({.trace = std::move(trace)});
    }
  };
  if (options.synthetic) {
    add(replay::synthetic_traces());
  }
  if (options.workload.has_value() == options.prometheus.address.empty()) {
    throw std::runtime_error("--workload and --prometheus-address go together");
  }
  if (options.workload) {
    add(replay::read_workload(options.prometheus, options.history, options.ns, *options.workload));
  }
  if (inputs.empty()) {
    throw std::runtime_error("nothing to replay: give CSV files, --workload with --prometheus-address, or --synthetic");
  }
  return inputs;
}

fs::path sizes_file(const Options& options, const Trace& trace) {
  return fs::path(options.sizes) / (fs::path(trace.name).filename().string() + ".csv");
}

void refuse_to_overwrite(const Options& options, const std::vector<Input>& inputs) {
  std::vector<fs::path> outputs;
  if (!options.html.empty()) {
    outputs.emplace_back(options.html);
  }
  std::set<fs::path> read;
  for (const Input& input : inputs) {
    read.insert(fs::weakly_canonical(input.file));
    if (!options.sizes.empty()) {
      outputs.push_back(sizes_file(options, input.trace));
    }
  }
  std::set<fs::path> written;
  for (const fs::path& output : outputs) {
    if (read.contains(fs::weakly_canonical(output))) {
      throw std::runtime_error(
          fmt::format("{} is an input, and would be overwritten; write elsewhere", output.string()));
    }
    if (!written.insert(output).second) {
      throw std::runtime_error(fmt::format("two inputs would both be written to {}; rename one", output.string()));
    }
  }
}

void write_file(const fs::path& path, std::string_view text) {
  if (path.has_parent_path()) {
    std::error_code reported_below;
    fs::create_directories(path.parent_path(), reported_below);
  }
  std::ofstream file(path, std::ios::binary);
  if (!(file << text).flush()) {
    throw std::runtime_error(fmt::format("cannot write {}: {}", path.string(), std::generic_category().message(errno)));
  }
}

/// On a terminal, one line that counts up; elsewhere a line for each quarter of a long run.
void show_progress(std::size_t done, std::size_t total) {
  if (isatty(STDERR_FILENO) != 0) {
    fmt::print(stderr, "\r\033[K{}", done < total ? fmt::format("Replayed {} of {} series", done, total) : "");
  } else if (total >= 20 && done * 4 / total > (done - 1) * 4 / total) {
    fmt::print(stderr, "Replayed {} of {} series\n", done, total);
  }
}

/// Goes on past a broken file, so that one run names them all.
std::vector<Result> replay_all(std::vector<Input> inputs, const replay::Rules& rules) {
  std::vector<Result> results(inputs.size());
  std::vector<std::string> errors(inputs.size());
  std::atomic<std::size_t> next = 0;
  std::mutex progress;
  std::size_t done = 0;
  const auto work = [&] {
    for (std::size_t index = next++; index < inputs.size(); index = next++) {
      try {
        Input& input = inputs[index];
        results[index] =
            replay::replay(input.trace.rows.empty() ? replay::read_trace(input.file) : std::move(input.trace), rules);
      } catch (const std::exception& error) {
        errors[index] = error.what();
      }
      const std::scoped_lock lock(progress);
      show_progress(++done, inputs.size());
    }
  };
  {
    std::vector<std::jthread> threads(std::clamp<std::size_t>(std::thread::hardware_concurrency(), 1, inputs.size()));
    std::ranges::generate(threads, [&] { return std::jthread(work); });
  }
  std::erase(errors, "");
  if (!errors.empty()) {
    throw std::runtime_error(fmt::to_string(fmt::join(errors, "\nsnug: ")));
  }
  return results;
}

int run(Options& options) {
  options.rules.mode = turned_on({.mode = parse_update_mode(options.mode).value()}).mode;
  if (options.rules.start.cpu <= 0_m || options.rules.start.memory <= 0_B) {
    throw std::runtime_error("--start-cpu and --start-memory must be above zero");
  }
  std::vector<Input> inputs = inputs_of(options);
  refuse_to_overwrite(options, inputs);
  const std::vector<Result> results = replay_all(std::move(inputs), options.rules);

  for (const Result& result : results) {
    if (const Trace& trace = result.trace; trace.gaps > 0) {
      fmt::print(stderr, "snug: {} lacks CPU or memory in {} of {} rows, which are skipped\n", trace.name, trace.gaps,
                 trace.gaps + trace.rows.size());
    }
    if (result.runs.front().score.series == 0) {
      fmt::print(stderr, "snug: {} ends within the {} of --warm-up, so it is not scored\n", result.trace.name,
                 to_string(options.rules.warm_up));
    }
    if (!options.sizes.empty()) {
      write_file(sizes_file(options, result.trace),
                 replay::sizes_as_csv(result, options.rules.recommender.algorithm.value_or(Algorithm::adaptive)));
    }
  }
  if (!options.html.empty()) {
    write_file(options.html, replay::as_page(results, options.rules));
  }
  fmt::print("{}", options.output == "json" ? replay::as_json(results, options.rules)
                                            : replay::as_table(results) + "\n" + describe(options.rules) + "\n");
  return 0;
}

}  // namespace

Command declare_replay(Flags& flags) {
  const auto options = std::make_shared<Options>();
  flags.add({.names = "FILE",
             .help = "CSV with the columns timestamp, cpu_cores and memory_bytes, maybe gzipped; a folder of them; or "
                     "a .json with Prometheus's answers",
             .type = "PATH",
             .form = Flag::Form::positionals,
             .set = [options](const std::string& file) { options->files.push_back(file); }});
  flags.add("--synthetic", options->synthetic, "Replay a made-up sample");
  flags.add_choice("--mode", options->mode, {"InPlaceOrRecreate", "InPlace", "Recreate", "Auto", "Initial", "Off"},
                   "The VPA's update mode; Off shows what turning it on would give, as InPlace");
  flags.add("--start-cpu", options->rules.start.cpu, "The template's CPU request");
  flags.add("--start-memory", options->rules.start.memory, "The template's memory request and limit");
  flags.add("--warm-up", options->rules.warm_up, "How much of each series is not scored, but for caused kills",
            Duration(0));

  flags.group("Output");
  flags.add_choice("-o,--output", options->output, {"table", "json"}, "How to print the figures");
  flags.add("--sizes", options->sizes, "Write NAME.csv in this folder, with each row's sizes under --algorithm");
  flags.add("--html", options->html, "Write a page with a plot per series to this file");

  flags.group("Reading from Prometheus");
  flags.add({.names = "--workload",
             .help = "Replay this workload, such as deployment/web",
             .type = "KIND/NAME",
             .set = [options](const std::string& text) { options->workload = replay::parse_workload(text); }});
  flags.add("-n,--namespace", options->ns, "Its namespace");
  declare_prometheus_flags(flags, options->prometheus);
  declare_history_flags(flags, options->history);

  declare_recommender_flags(flags, options->rules.recommender);
  std::ranges::find(flags.all(), "--algorithm", &Flag::names)->help = "Whose sizes --sizes writes (default adaptive)";
  return [options] { return run(*options); };
}

}  // namespace snug
