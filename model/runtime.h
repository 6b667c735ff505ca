#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "model/units.h"

namespace snug {

/// What a container's spec reveals about how its process uses memory and CPU.
struct Runtime {
  bool jvm = false;
  bool reads_memory_limit = false;  ///< Once, at its start: Node.js, .NET, a `resourceFieldRef`, or unseen options.
  std::optional<Bytes> max_heap;    ///< `-Xmx` or `-XX:MaxHeapSize`.
  std::optional<Bytes> go_memory_limit;
  bool reads_cpu_limit = false;  ///< Once, at its start, through a variable such as `GOMAXPROCS`.

  bool operator==(const Runtime&) const = default;
};

struct EnvVar {
  std::string_view name;
  std::string_view value;  ///< Empty if it comes by `valueFrom`.
};

/// `words` are the container's command and arguments. `env_sources` are the names and prefixes in its `envFrom`.
Runtime recognise_runtime(std::string_view image, std::span<const std::string_view> words, std::span<const EnvVar> env,
                          std::span<const std::string_view> env_sources = {});

/// The memory that the process may commit whatever it uses now: heap plus non-heap, or `GOMEMLIMIT`.
std::optional<Bytes> declared_memory(const Runtime& runtime);

}  // namespace snug
