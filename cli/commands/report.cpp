#include "cli/commands/report.h"

#include <fmt/core.h>

#include "cli/inspect/past.h"
#include "cli/inspect/reader.h"
#include "cli/output/text.h"
#include "cli/patch/patches.h"
#include "cli/report/views.h"

namespace snug {
namespace {

using inspect::Snapshot;
using report::Subject;

struct ReportOptions : inspect::Options {
  std::string output = "table";
  std::string order = "waste";
  report::Rules rules;
  bool exit_code = false;
};

/// Those that lack a target, or a history for their plot.
std::vector<const Vpa*> wanting_past(const std::vector<Subject>& subjects, const Snapshot& snapshot, bool plots) {
  std::vector<const Vpa*> vpas;
  for (const Subject& subject : subjects) {
    const Vpa& vpa = subject.vpa;
    if (vpa.target_ref.kind != "Pod" &&
        (vpa.recommendation.empty() || (plots && !snapshot.checkpoints.contains(vpa.key)))) {
      vpas.push_back(&vpa);
    }
  }
  return vpas;
}

std::vector<const Vpa*> vpas_of(const std::vector<Subject>& subjects) {
  std::vector<const Vpa*> vpas;
  for (const Subject& subject : subjects) {
    if (subject.vpa.target_ref.kind != "Pod") {
      vpas.push_back(&subject.vpa);
    }
  }
  return vpas;
}

void adopt_settings(const ReportOptions& options, const std::vector<Subject>& subjects, Snapshot& snapshot) {
  const auto sized = std::ranges::find_if(
      subjects, [&](const Subject& each) { return !each.vpa.recommendation.empty() || !snapshot.past.empty(); });
  if (sized == subjects.end()) {
    return;
  }
  adopt_flags_for(sized->vpa, snapshot);
  if (snapshot.installs.published.empty() && options.run_flags.empty()) {
    snapshot.warnings.emplace_back(
        "No settings of snug's were found, so the forecasts assume its default flags. Give others with --run-flag.");
  }
}

void warn_of_unknown_label(const std::string& name, const std::vector<Subject>& subjects, Snapshot& snapshot) {
  std::vector<std::string> known;
  for (const Subject& subject : subjects) {
    std::ranges::copy(std::views::keys(subject.labels), std::back_inserter(known));
    if (const Namespace* space = snapshot.cache.namespaces.find({.name = subject.vpa.key.ns})) {
      std::ranges::copy(std::views::keys(space->labels), std::back_inserter(known));
    }
  }
  if (std::ranges::find(known, name) == known.end()) {
    snapshot.warnings.push_back(
        fmt::format("--group-by: no workload has the label \"{}\".{}", name, inspect::suggestion(name, known)));
  }
}

std::string formatted(const report::Report& report, const Snapshot& snapshot, const std::string& format) {
  if (format == "json" || format == "yaml") {
    const output::Value document = as_document(report, snapshot);
    return format == "json" ? document.as_json() : document.as_yaml();
  }
  if (format == "csv") {
    return as_csv(report);
  }
  return format == "html" ? as_page(report, snapshot)
                          : as_table(report, snapshot, format == "wide", output::wants_colour());
}

int print_vpas(const std::vector<Subject>& subjects, Snapshot& snapshot) {
  const std::string yaml = missing_vpas(snapshot, subjects);
  if (yaml.empty() && !subjects.empty()) {
    snapshot.warnings.push_back(fmt::format("Every workload {} that can have a VPA has one.", where(snapshot)));
  }
  if (!snapshot.serves_vpas) {
    snapshot.warnings.emplace_back(
        "The cluster has no VerticalPodAutoscaler CRD. Install snug before you apply these.");
  }
  print(snapshot, yaml);
  return 0;
}

int run(ReportOptions& options) {
  using enum report::Order;
  options.rules.order = options.order == "risk" ? risk : options.order == "name" ? name : waste;
  Snapshot snapshot;
  const bool patches = options.keeps_pod_templates = options.output == "patch" || options.output == "kustomize";
  read_cluster(options, options.output == "vpa" ? inspect::Depth::workloads : inspect::Depth::surroundings, snapshot);
  const std::vector<Subject> subjects = report::subjects_of(snapshot, options.selector);
  if (subjects.empty()) {
    snapshot.warnings.push_back(
        options.selector.empty()
            ? fmt::format("There is no workload {}. {}", where(snapshot), where_else(snapshot))
            : fmt::format("No workload {} matches {}. Try without -l.", where(snapshot), to_string(options.selector)));
  }
  if (options.output == "vpa") {
    return print_vpas(subjects, snapshot);
  }
  const bool plots = options.output == "html";
  const bool complete = read_past(options, wanting_past(subjects, snapshot, plots), snapshot) &&
                        (!plots || read_past_sizes(options, vpas_of(subjects), snapshot));
  adopt_settings(options, subjects, snapshot);
  if (patches) {
    const std::vector<patch::Patch> all = patch::patches_for(snapshot, subjects);
    print(snapshot, options.output == "patch" ? as_documents(all) : as_kustomization(all, !snapshot.ns.empty()));
    return complete ? 0 : inspect::exit_incomplete;
  }
  if (!options.rules.label.empty() && !subjects.empty()) {
    warn_of_unknown_label(options.rules.label, subjects, snapshot);
  }
  const report::Report report = summarise(snapshot, subjects, options.rules);
  print(snapshot, formatted(report, snapshot, options.output));
  if (!complete) {
    return inspect::exit_incomplete;
  }
  return options.exit_code && !report.at_risk.empty() ? inspect::exit_needs_attention : 0;
}

}  // namespace

Command declare_report(Flags& flags) {
  const auto options = std::make_shared<ReportOptions>();
  report::Rules& rules = options->rules;
  flags.add_choice("-o,--output", options->output,
                   {"table", "wide", "json", "yaml", "csv", "html", "vpa", "patch", "kustomize"},
                   "How to print it; vpa prints VPAs in mode Off for the workloads that have none, and patch and "
                   "kustomize the sizes for their manifests");
  flags.add_choice("--sort-by", options->order, {"waste", "risk", "name"}, "The order of the workloads");
  flags.add("--group-by", rules.label, "Total by this label of the workloads or their namespaces, not by namespace");
  flags.add("--price-per-core", rules.prices.core, "What a core costs, in any currency and period", 0, 1e9);
  flags.add("--price-per-gib", rules.prices.gib, "What a GiB of memory costs, in the same", 0, 1e9);
  flags.add("--exit-code", options->exit_code, "Exit with 4 if a workload is at risk");
  inspect::declare_flags(flags, *options);
  return [options] { return run(*options); };
}

}  // namespace snug
