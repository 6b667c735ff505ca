#pragma once

#include <list>
#include <span>
#include <string>

#include "platform/flags/command.h"

namespace snug {

struct Subcommand {
  Subcommand(std::string its_name, std::string its_summary, DeclareCommand declare)
      : name(std::move(its_name)), summary(std::move(its_summary)), run(declare(flags)) {}
  Subcommand(const Subcommand&) = delete;
  Subcommand& operator=(const Subcommand&) = delete;

  std::string name;
  std::string summary;
  Flags flags;
  Command run;
};

/// Runs the subcommand that `arguments` name and gives its exit code, or prints help or what is wrong with them.
int dispatch(const std::string& program, std::list<Subcommand>& commands, std::span<const std::string> arguments);

/// Sets `flags` as a command line would. Throws `std::invalid_argument`.
void parse(Flags& flags, std::span<const std::string> arguments);

}  // namespace snug
