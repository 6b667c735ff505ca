#include "model/runtime.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

namespace snug {
namespace {

/// Keeps no list of the parts, as a container's arguments can hold a million words.
void for_each_part(std::string_view text, std::string_view separators, const auto& visit) {
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of(separators), text.size());
    if (end > 0) {
      visit(text.substr(0, end));
    }
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

constexpr std::string_view between_shell_words = " \t\n\"';";

/// Digits and one of `suffixes`, of which each is 1024 times the one before.
std::optional<Bytes> parse_size(std::string_view text, const std::array<std::string_view, 5>& suffixes) {
  std::int64_t count = 0;
  const auto result = std::from_chars(text.data(), text.data() + text.size(), count);
  const auto* suffix = std::ranges::find(suffixes, text.substr(result.ptr - text.data()));
  if (result.ec != std::errc{} || count <= 0 || suffix == suffixes.end()) {
    return std::nullopt;
  }
  return Bytes(count) * (std::int64_t{1} << (10 * (suffix - suffixes.begin())));
}

std::optional<Bytes> heap_flag(std::string_view word) {
  for (const std::string_view flag : {"-Xmx", "-XX:MaxHeapSize="}) {
    if (const std::size_t at = word.find(flag); at != std::string_view::npos) {
      const std::string_view size = word.substr(at + flag.size());
      const auto lower = parse_size(size, {"", "k", "m", "g", "t"});
      return lower ? lower : parse_size(size, {"", "K", "M", "G", "T"});
    }
  }
  return std::nullopt;
}

std::optional<Bytes> parse_go_size(std::string_view text) {
  const auto size = parse_size(text, {"B", "KiB", "MiB", "GiB", "TiB"});
  return size ? size : parse_size(text, {"", "KiB", "MiB", "GiB", "TiB"});
}

/// Where several flags set the heap, the largest is the safe guess: which one the JVM sees is up to its start script.
void read_jvm_flags(std::string_view text, Runtime& runtime) {
  for_each_part(text, between_shell_words, [&](std::string_view word) {
    const std::optional<Bytes> heap = heap_flag(word);
    runtime.max_heap = std::max(runtime.max_heap, heap);
    runtime.jvm = runtime.jvm || heap || word.starts_with("-XX:") || word.starts_with("-Xms");
  });
}

using Names = std::initializer_list<std::string_view>;

bool is_among(Names names, std::string_view word) {
  const auto same_letter = [](unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); };
  return std::ranges::any_of(names, [&](std::string_view name) { return std::ranges::equal(name, word, same_letter); });
}

bool has_word(std::string_view name, Names words) {
  bool found = false;
  for_each_part(name, "/:-_.0123456789", [&](std::string_view part) { found |= is_among(words, part); });
  return found;
}

bool has_prefix(std::string_view name, Names prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

bool starts_any(std::span<const std::string_view> words, Names programs) {
  bool found = false;
  for (const std::string_view text : words) {
    for_each_part(text, between_shell_words, [&](std::string_view word) {
      const std::string_view folder = word.substr(0, word.rfind('/') + 1);
      found |= (folder.empty() || folder.ends_with("/bin/")) && is_among(programs, word.substr(folder.size()));
    });
  }
  return found;
}

/// The prefixes are those of Paketo's and Cloud Foundry's Java buildpacks.
bool is_jvm_variable(std::string_view name) {
  return name.ends_with("JAVA_OPTS") || name.ends_with("JAVA_OPTIONS") || name.ends_with("JVM_OPTS") ||
         name.ends_with("JVM_OPTIONS") || name.ends_with("JVM_ARGS") || name == "JAVA_HOME" ||
         name == "CATALINA_OPTS" ||
         has_prefix(name, {"JAVA_TOOL_OPTIONS", "JAVA_OPTS_", "JAVA_MAX_MEM", "BPL_JVM_", "BP_JVM_", "BPL_JAVA_",
                           "BP_JAVA_", "BPL_SPRING_", "BP_SPRING_", "BPL_JMX_", "BPL_JFR_", "JBP_CONFIG_"});
}

bool hints_at_java(std::string_view name) {
  return has_word(name, {"java", "jvm", "jdk", "jre", "openjdk", "temurin", "amazoncorretto", "semeru", "sapmachine",
                         "tomcat", "catalina", "jetty", "wildfly", "graalvm"});
}

/// `NODE_NAME` and its like are about the Kubernetes node.
bool is_node_or_dotnet_variable(const EnvVar& variable) {
  return has_prefix(variable.name, {"NODE_OPTIONS", "NODE_ENV", "NODE_EXTRA_CA_CERTS", "BP_NODE_", "DOTNET_",
                                    "ASPNETCORE_", "COMPlus_", "BP_DOTNET_"});
}

/// `node` must be the whole name, as many images are named for the Kubernetes node.
bool is_node_or_dotnet_image(std::string_view repository, std::string_view name_and_tag) {
  return name_and_tag.substr(0, name_and_tag.find(':')) == "node" ||
         has_word(repository, {"nodejs", "dotnet", "aspnet", "aspnetcore"});
}

}  // namespace

Runtime recognise_runtime(std::string_view image, std::span<const std::string_view> words, std::span<const EnvVar> env,
                          std::span<const std::string_view> env_sources) {
  image = image.substr(0, image.find('@'));
  const std::string_view name_and_tag = image.substr(image.rfind('/') + 1);
  Runtime runtime{.jvm = hints_at_java(name_and_tag) || starts_any(words, {"java"}) ||
                         std::ranges::any_of(env_sources, hints_at_java),
                  .reads_memory_limit = !env_sources.empty() || is_node_or_dotnet_image(image, name_and_tag) ||
                                        starts_any(words, {"node", "nodejs", "npm", "npx", "yarn", "pnpm", "dotnet"}) ||
                                        std::ranges::any_of(env, is_node_or_dotnet_variable)};
  for (const std::string_view word : words) {
    read_jvm_flags(word, runtime);
  }
  for (const EnvVar& variable : env) {
    runtime.jvm = runtime.jvm || is_jvm_variable(variable.name);
    if (variable.name == "GOMEMLIMIT") {
      runtime.go_memory_limit = parse_go_size(variable.value);
    } else if (variable.value.find("-X") != std::string_view::npos) {
      read_jvm_flags(variable.value, runtime);
    }
  }
  return runtime;
}

std::optional<Bytes> declared_memory(const Runtime& runtime) {
  if (!runtime.max_heap) {
    return runtime.go_memory_limit;
  }
  // Metaspace, code cache, stacks and collector tables: a fixed part, which large heaps outgrow.
  const Bytes non_heap = std::max(scale_up(*runtime.max_heap, 1, 4), 128_Mi);
  return std::max(std::optional(*runtime.max_heap + non_heap), runtime.go_memory_limit);
}

}  // namespace snug
