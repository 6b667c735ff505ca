#include <iostream>

#include "cli/commands/completion.h"
#include "cli/commands/explain.h"
#include "cli/commands/replay.h"
#include "cli/commands/report.h"
#include "cli/commands/way_back.h"
#include "controller/run/run.h"
#include "platform/flags/parser.h"

namespace snug {
namespace {

constexpr int exit_failed = 1;

std::list<Subcommand> subcommands() {
  std::list<Subcommand> all;
  all.emplace_back("run", "Run the controller", declare_run);
  all.emplace_back("explain", "Show why pods have their size, and what happens to them next", declare_explain);
  all.emplace_back("report", "Rank workloads by waste and by risk", declare_report);
  all.emplace_back("replay", "Show what each algorithm would have done with recorded usage", declare_replay);
  all.emplace_back("pause", "Stop all shrinking, restarts and evictions", declare_pause);
  all.emplace_back("restore", "Return pods to their template's size, even without the controller", declare_restore);
  all.emplace_back("resume", "End a pause and a restore", declare_resume);
  all.emplace_back("completion", "Print the script that completes snug's commands in a shell", declare_completion);
  return all;
}

/// kubectl runs snug through links: `kubectl-snug` for the commands, and `kubectl_complete-snug` to complete them.
int run(std::string_view program, std::span<const std::string> arguments) {
  auto commands = subcommands();
  const bool for_shell = !arguments.empty() && arguments.front() == "__complete";
  if (for_shell || program.ends_with("kubectl_complete-snug")) {
    std::cout << complete(commands, arguments.subspan(for_shell ? 1 : 0));
    return 0;
  }
  return dispatch(program.ends_with("kubectl-snug") ? "kubectl snug" : "snug", commands, arguments);
}

}  // namespace
}  // namespace snug

int main(int argc, char** argv) {
  try {
    return snug::run(argv[0], std::vector<std::string>(argv + 1, argv + argc));
  } catch (const std::exception& error) {
    std::cerr << "snug: " << error.what() << '\n';
    return snug::exit_failed;
  }
}
