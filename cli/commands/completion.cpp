#include "cli/commands/completion.h"

#include <fmt/core.h>

#include <map>

#include "cli/inspect/names.h"
#include "cluster/cache/fields.h"

namespace snug {
namespace {

using Words = std::vector<std::string>;

// Bash splits `--output=json` into three words, so its script goes by the line.
const std::map<std::string, std::string_view> scripts{{"bash", R"sh(_snug() {
  local line=${COMP_LINE:0:COMP_POINT} words
  read -ra words <<<"$line"
  [[ $line == *[[:space:]] ]] && words+=("")
  mapfile -t COMPREPLY < <(snug __complete "${words[@]:1}" 2>/dev/null)
  [[ ${COMPREPLY[-1]} == :0 ]] && compopt -o default 2>/dev/null
  unset 'COMPREPLY[-1]'
  COMPREPLY=("${COMPREPLY[@]#*=}")
}
complete -F _snug snug
)sh"},
                                                      {"zsh", R"sh(#compdef snug
_snug() {
  local -a found=("${(@f)$(snug __complete "${(@)words[2,CURRENT]}" 2>/dev/null)}")
  if [[ $found[-1] == :0 ]]; then _files; else compadd -- "${(@)found[1,-2]}"; fi
}
if [[ $funcstack[1] == _snug ]]; then _snug; else compdef _snug snug; fi
)sh"},
                                                      {"fish", R"sh(function __snug_complete
  set -l word (commandline -ct)
  set -l found (snug __complete (commandline -opc)[2..] "$word" 2>/dev/null)
  if test "$found[-1]" = :0; __fish_complete_path "$word"; else; string match -v ':*' -- $found; end
end
complete -c snug -f -a '(__snug_complete)'
)sh"}};

const Flag* find_flag(const Flags& flags, std::string_view word) {
  const auto found = std::ranges::find_if(flags.all(), [&](const Flag& flag) {
    const auto names = split_list(flag.names);
    return word.empty() ? !flag.names.starts_with('-') : word.starts_with('-') && std::ranges::count(names, word) > 0;
  });
  return found == flags.all().end() ? nullptr : &*found;
}

/// The cluster and the namespace that the words so far name.
inspect::Options connection_in(std::span<const std::string> words) {
  inspect::Options options;
  const std::map<std::string, std::string*> wanted{{"--kubeconfig", &options.connection.kubeconfig},
                                                   {"--context", &options.connection.context},
                                                   {"--namespace", &options.ns},
                                                   {"-n", &options.ns}};
  for (std::size_t i = 0; i + 1 < words.size(); ++i) {
    const std::size_t equals = words[i].find('=');
    if (const auto flag = wanted.find(words[i].substr(0, equals)); flag != wanted.end()) {
      *flag->second = equals == std::string::npos ? words[i + 1] : words[i].substr(equals + 1);
    }
  }
  return options;
}

/// Empty where a file's name may do.
std::optional<Words> values_of(const Flag& flag, std::span<const std::string> words) {
  if (flag.type.find('|') != std::string::npos) {
    std::string choices = flag.type;
    std::ranges::replace(choices, '|', ',');
    const auto each = split_list(choices);
    return Words(each.begin(), each.end());
  }
  if (flag.names == "-n,--namespace" || flag.names == "--snug-namespace") {
    return namespace_names(connection_in(words));
  }
  if (flag.names == "VPA") {
    return vpa_names(connection_in(words));
  }
  return flag.type == "PATH" || flag.type == "TEXT" ? std::nullopt : std::optional(Words{});
}

std::optional<Words> candidates(const Flags& flags, std::span<const std::string> words) {
  const std::string& word = words.back();
  if (const std::size_t equals = word.find('='); word.starts_with('-') && equals != std::string::npos) {
    const Flag* flag = find_flag(flags, word.substr(0, equals));
    Words values = flag != nullptr ? values_of(*flag, words).value_or(Words{}) : Words{};
    for (std::string& value : values) {
      value.insert(0, word, 0, equals + 1);
    }
    return values;
  }
  const Flag* flag = find_flag(flags, words[words.size() - 2]);
  if (flag == nullptr || flag->form == Flag::Form::toggle) {
    flag = word.starts_with('-') ? nullptr : find_flag(flags, "");
  }
  if (flag != nullptr) {
    return values_of(*flag, words);
  }
  Words names;
  for (const Flag& each : flags.all()) {
    if (each.names.starts_with('-')) {
      names.emplace_back(split_list(each.names).back());
    }
  }
  return names;
}

}  // namespace

Command declare_completion(Flags& flags) {
  const auto shell = std::make_shared<std::string>("bash");
  flags.add_choice("SHELL", *shell, {"bash", "zsh", "fish"}, "The shell, as in: source <(snug completion bash)");
  return [shell] {
    fmt::print("{}", scripts.at(*shell));
    return 0;
  };
}

std::string complete(const std::list<Subcommand>& commands, std::span<const std::string> words) {
  std::optional<Words> found = Words{};
  for (const Subcommand& command : commands) {
    if (words.size() <= 1) {
      found->push_back(command.name);
    } else if (command.name == words.front()) {
      found = candidates(command.flags, words);
    }
  }
  std::string text;
  for (const std::string& candidate : found.value_or(Words{})) {
    text += words.empty() || candidate.starts_with(words.back()) ? candidate + "\n" : "";
  }
  return text + (found ? ":4\n" : ":0\n");
}

}  // namespace snug
