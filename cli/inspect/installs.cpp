#include "cli/inspect/installs.h"

#include <fmt/format.h>

#include "cluster/cache/decode.h"
#include "controller/run/published_settings.h"
#include "controller/run/run_options.h"
#include "platform/flags/parser.h"

namespace snug::inspect {
namespace {

const Install& best_of(const Installs& installs, const Vpa& vpa, const auto& does_the_work) {
  const auto rank = [&](const Install& each) {
    return std::tuple(!has_lapsed(each, installs.now), !each.scope.only.empty(), each.renewed);
  };
  const Install* best = nullptr;
  for (const Install& each : installs.published) {
    if (each.scope.contains(vpa.key.ns) && does_the_work(each) && (best == nullptr || rank(each) > rank(*best))) {
      best = &each;
    }
  }
  return best != nullptr ? *best : installs.assumed;
}

/// A later release may publish flags, or values, that this one lacks.
bool is_understood(const std::string& argument) try {
  RunOptions options;
  Flags flags;
  declare_run_flags(flags, options);
  parse(flags, std::span(&argument, 1));
  return std::ranges::all_of(flags.all(), [](const Flag& flag) { return !flag.given || is_published(flag); });
} catch (const std::invalid_argument&) {
  return false;
}

}  // namespace

const Install& Installs::recommender_of(const Vpa& vpa) const {
  const std::string name = vpa.recommender.empty() ? "default" : vpa.recommender;
  return best_of(*this, vpa, [&](const Install& each) { return each.recommends && each.recommender_name == name; });
}

const Install& Installs::updater_of(const Vpa& vpa) const {
  return best_of(*this, vpa, [](const Install& each) { return each.updates; });
}

Install install_with(const std::vector<std::string>& arguments) {
  RunOptions options;
  Flags flags;
  declare_run_flags(flags, options);
  parse(flags, arguments);
  complete(options, flags);
  const LeadingOptions& leading = options.leading;
  return {.recommends = leading.recommend,
          .updates = leading.update,
          .dry_run = options.dry_run,
          .reads_metrics_api = options.usage.source == "metrics-api" && !options.usage.use_external_metrics,
          .scope = options.scope,
          .recommender_name = leading.recommender.name,
          .larger_nodes = options.larger_nodes,
          .settings = leading.recommender.settings,
          .updater = leading.updater};
}

bool has_lapsed(const Install& install, Time now) {
  return !install.lease.empty() && now - install.renewed > 3 * settings_renewal;
}

void add_install(Installs& installs, Json lease, const std::vector<std::string>& overrides,
                 std::vector<std::string>& warnings) {
  const Key key = decode_key(lease);
  const auto warn = [&](std::string_view what, std::string_view why) {
    warnings.push_back(fmt::format("{} in the Lease {} cannot be used{}. Use the controller's version of snug.", what,
                                   to_string(key), why));
  };
  const std::optional<PublishedSettings> settings = decode_settings(lease);
  if (!settings) {
    warn("The settings", "");
    return;
  }
  std::vector<std::string> arguments;
  for (const std::string& flag : settings->flags) {
    if (is_understood(flag)) {
      arguments.push_back(flag);
    } else {
      warn("The flag " + flag, "");
    }
  }
  std::ranges::copy(overrides, std::back_inserter(arguments));
  try {
    Install install = install_with(arguments);
    install.lease = to_string(key);
    install.ns = key.ns;
    install.release = settings->release;
    install.renewed = settings->renewed;
    installs.published.push_back(std::move(install));
  } catch (const std::invalid_argument& error) {
    warn("The settings", fmt::format(" ({})", error.what()));
  }
}

}  // namespace snug::inspect
