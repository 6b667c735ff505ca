#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "controller/loops/context.h"
#include "platform/flags/flags.h"

/// The leader keeps its settings in a Lease, so that the commands decide as it does.
namespace snug {

inline constexpr std::string_view settings_label = "snug.vpa/settings";
inline constexpr Duration settings_renewal = std::chrono::minutes(5);

struct PublishedSettings {
  std::string release;  ///< The version of snug, whose defaults hold for all that `flags` leaves out.
  std::vector<std::string> flags;
  Time renewed;
};

/// Whether it bears on sizes. No such flag has an address, a path or a credential.
bool is_published(const Flag& flag);

/// Those that were given, each as `--name=value`.
std::vector<std::string> flags_to_publish(const Flags& flags);

/// Empty if the Lease has no settings in a format that this release knows.
std::optional<PublishedSettings> decode_settings(Json lease);

/// Writes the Lease whenever this replica begins to lead, and renews it. `context` outlives the task.
Task<> publish_settings(const Context& context, Key lease, std::vector<std::string> flags);

}  // namespace snug
