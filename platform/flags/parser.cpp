#include "platform/flags/parser.h"

#include <CLI/CLI.hpp>
#include <ranges>

namespace snug {
namespace {

constexpr int exit_usage = 2;

void offer(CLI::App& command, Flag& flag) {
  const auto set = [&flag](const CLI::results_t& values) {
    flag.given = true;
    flag.values = values;
    for (const std::string& value : values) {
      try {
        flag.set(value);
      } catch (const std::invalid_argument& error) {
        throw CLI::ValidationError(flag.names, error.what());
      }
    }
    return true;
  };
  CLI::Option* option = command.add_option(flag.names, set, flag.help)->type_name(flag.type)->group(flag.group);
  if (flag.form == Flag::Form::toggle) {
    // `--flag`, `--flag=false` and `--flag false`. A command with positionals cannot offer the last.
    const bool takes_positionals = !command.get_options([](CLI::Option* o) { return o->get_positional(); }).empty();
    option->expected(0, takes_positionals ? 0 : 1);
    // To CLI11, the default is what a bare `--flag` means. Help shows what holds without the flag.
    option->default_str("true")->option_text(flag.default_text.empty() ? "BOOL" : "BOOL=" + flag.default_text);
  } else {
    option->default_str(flag.default_text);
  }
  if (flag.form == Flag::Form::positionals) {
    option->expected(1, -1)->allow_extra_args();
  }
  option->take_all();
}

void offer(CLI::App& command, Flags& flags) {
  for (const bool positional : {true, false}) {
    for (Flag& flag : flags.all()) {
      if (positional != flag.names.starts_with('-')) {
        offer(command, flag);
      }
    }
  }
}

/// Go's flag parsers also take `--kube_api_qps`, `-v=4` and an empty `--flag=`. CLI11 wants the arguments last first.
std::vector<std::string> respelled(std::span<const std::string> arguments) {
  std::vector<std::string> all;
  for (std::string argument : arguments | std::views::reverse) {
    const auto equals = argument.find('=');
    if (argument.starts_with("--")) {
      std::replace(argument.begin(), std::ranges::find(argument, '='), '_', '-');
    }
    if (argument.starts_with('-') && (equals == 2 || equals == argument.size() - 1)) {
      all.push_back(argument.substr(equals + 1));
      argument.resize(equals);
    }
    all.push_back(std::move(argument));
  }
  return all;
}

}  // namespace

int dispatch(const std::string& program, std::list<Subcommand>& commands, std::span<const std::string> arguments) {
  CLI::App app("snug right-sizes Kubernetes pods without causing an outage.", program);
  app.set_version_flag("--version", "snug " SNUG_VERSION);
  app.require_subcommand(0, 1);
  for (Subcommand& command : commands) {
    offer(*app.add_subcommand(command.name, command.summary), command.flags);
  }
  try {
    app.parse(respelled(arguments));
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : exit_usage;
  }
  for (const Subcommand& command : commands) {
    if (app.got_subcommand(command.name)) {
      return command.run();
    }
  }
  std::cerr << app.help();
  return exit_usage;
}

void parse(Flags& flags, std::span<const std::string> arguments) {
  CLI::App app;
  app.set_help_flag();
  offer(app, flags);
  try {
    app.parse(respelled(arguments));
  } catch (const CLI::ParseError& error) {
    throw std::invalid_argument(error.what());
  }
}

}  // namespace snug
