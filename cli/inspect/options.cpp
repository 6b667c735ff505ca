#include "cli/inspect/options.h"

#include <fmt/format.h>

#include "cli/inspect/installs.h"

namespace snug::inspect {

void declare_scope_flags(Flags& flags, Options& options) {
  flags.add("-n,--namespace", options.ns, "The namespace to look in, if not the context's");
  flags.add("-A,--all-namespaces", options.all_namespaces, "Look in all namespaces");
  flags.add({.names = "-l,--selector",
             .help = "Only workloads with these labels, their own or their VPA's or pods', as in team=shop,tier!=db",
             .type = "SELECTOR",
             .set = [&options](const std::string& text) {
               const auto selector = parse_selector(text);
               if (!selector) {
                 throw std::invalid_argument(fmt::format("\"{}\" is not a selector such as team=shop,tier!=db", text));
               }
               options.selector = *selector;
             }});
  flags.group("Connection");
  kube::declare_connection_flags(flags, options.connection);
}

void declare_flags(Flags& flags, Options& options) {
  declare_scope_flags(flags, options);
  flags.group("The controller's flags");
  flags.add("--snug-namespace", options.snug_namespace,
            "Where the controller publishes its settings; anywhere unless given");
  flags.add({.names = "--run-flag",
             .help = "Assume this flag of `snug run`, as in --run-flag=--min-replicas=1; may be repeated",
             .type = "FLAG",
             .set = [&options](const std::string& text) {
               install_with({text});
               options.run_flags.push_back(text);
             }});
  flags.group("Reading from Prometheus");
  declare_prometheus_flags(flags, options.prometheus);
  declare_history_flags(flags, options.history);
}

std::string namespace_of(const Options& options, const kube::Config& config) {
  if (options.all_namespaces) {
    return "";
  }
  const std::string& ns = options.ns.empty() ? config.ns : options.ns;
  return ns.empty() ? "default" : ns;
}

}  // namespace snug::inspect
