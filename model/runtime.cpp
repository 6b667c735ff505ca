#include "model/runtime.h"

#include <algorithm>
#include <array>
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

bool starts_java(std::string_view text) {
  bool found = false;
  for_each_part(text, between_shell_words,
                [&](std::string_view word) { found |= word == "java" || word.ends_with("/bin/java"); });
  return found;
}

bool is_jvm_variable(std::string_view name) {
  return name.ends_with("JAVA_OPTS") || name.ends_with("JAVA_OPTIONS") || name.ends_with("JVM_OPTS") ||
         name == "JAVA_TOOL_OPTIONS" || name == "JAVA_HOME" || name == "CATALINA_OPTS";
}

bool is_jvm_image(std::string_view image) {
  constexpr std::array<std::string_view, 12> names{"java",           "jdk",    "jre",        "openjdk", "temurin",
                                                   "amazoncorretto", "semeru", "sapmachine", "tomcat",  "jetty",
                                                   "wildfly",        "graalvm"};
  const std::string_view name_and_tag = image.substr(0, image.find('@')).substr(image.rfind('/', image.find('@')) + 1);
  bool found = false;
  for_each_part(name_and_tag, ":-_.0123456789",
                [&](std::string_view part) { found |= std::ranges::find(names, part) != names.end(); });
  return found;
}

}  // namespace

Runtime recognise_runtime(std::string_view image, std::span<const std::string_view> words,
                          std::span<const EnvVar> env) {
  Runtime runtime{.jvm = is_jvm_image(image) || std::ranges::any_of(words, starts_java)};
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
