#include "cli/commands/explain.h"

#include <fmt/core.h>

#include "cli/explain/choose.h"
#include "cli/explain/views.h"
#include "cli/inspect/past.h"
#include "cli/inspect/reader.h"

namespace snug {
namespace {

struct ExplainOptions : inspect::Options {
  std::vector<std::string> names;
  std::string output = "table";
  bool exit_code = false;
};

std::string formatted(const std::vector<explain::Explanation>& explanations, const inspect::Snapshot& snapshot,
                      const std::string& format) {
  if (format == "json" || format == "yaml") {
    const output::Value document = explain::as_document(explanations, snapshot.warnings);
    return format == "json" ? document.as_json() : document.as_yaml();
  }
  output::Screen screen(output::wants_colour());
  for (const explain::Explanation& explanation : explanations) {
    if (&explanation != explanations.data()) {
      screen.line();
      screen.line();
    }
    explain::show(explanation, format == "wide", snapshot.now, screen);
  }
  return screen.text();
}

int run(const ExplainOptions& options) {
  inspect::Snapshot snapshot;
  read_cluster(options, inspect::Depth::surroundings, snapshot);
  const std::vector<const Vpa*> vpas = explain::choose(snapshot, options.names, options.selector);
  const bool complete = read_past(options, vpas, snapshot);
  if (vpas.empty()) {
    snapshot.warnings.push_back(
        snapshot.cache.vpas.all().empty()
            ? fmt::format("There is no VPA {}. {} `snug report -o vpa` prints VPAs to start with.", where(snapshot),
                          where_else(snapshot))
            : fmt::format("No VPA {} matches {}. Try without -l.", where(snapshot), to_string(options.selector)));
  }
  std::vector<explain::Explanation> explanations(vpas.size());
  std::ranges::transform(vpas, explanations.begin(), [&](const Vpa* vpa) { return explain::explain(snapshot, *vpa); });
  print(snapshot, formatted(explanations, snapshot, options.output));
  if (!complete) {
    return inspect::exit_incomplete;
  }
  return options.exit_code && std::ranges::any_of(explanations, explain::needs_attention)
             ? inspect::exit_needs_attention
             : 0;
}

}  // namespace

Command declare_explain(Flags& flags) {
  const auto options = std::make_shared<ExplainOptions>();
  flags.add({.names = "VPA",
             .help = "A VPA's name, or what it covers, as in deployment/web or pod/web-0; all VPAs unless given",
             .type = "NAME",
             .form = Flag::Form::positionals,
             .set = [options](const std::string& name) { options->names.push_back(name); }});
  flags.add_choice("-o,--output", options->output, {"table", "wide", "json", "yaml"}, "How to print it");
  flags.add("--exit-code", options->exit_code, "Exit with 4 if something that a person could fix holds a pod back");
  inspect::declare_flags(flags, *options);
  return [options] { return run(*options); };
}

}  // namespace snug
