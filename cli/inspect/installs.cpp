#include "cli/inspect/installs.h"

#include "cluster/cache/decode.h"
#include "cluster/cache/fields.h"
#include "controller/run/run_options.h"
#include "platform/flags/parser.h"

namespace snug::inspect {
namespace {

const Install& best_of(const Installs& installs, const Vpa& vpa, const auto& does_the_work) {
  const auto rank = [](const Install& each) {
    return std::tuple(!each.dry_run, !each.scope.only.empty(), each.created);
  };
  const Install* best = nullptr;
  for (const Install& each : installs.running) {
    if (each.scope.contains(vpa.key.ns) && does_the_work(each) && (best == nullptr || rank(each) > rank(*best))) {
      best = &each;
    }
  }
  return best != nullptr ? *best : installs.assumed;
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

std::optional<Install> decode_install(Json pod, const std::vector<std::string>& overrides) {
  for (const Json container : pod["spec"]["containers"].items()) {
    std::vector<std::string> words = decode_strings(container["command"]);
    words.erase(words.begin(), words.begin() + (words.empty() ? 0 : 1));
    std::ranges::copy(decode_strings(container["args"]), std::back_inserter(words));
    if (words.empty() || words.front() != "run") {
      continue;
    }
    words.erase(words.begin());
    std::ranges::copy(overrides, std::back_inserter(words));
    Install install = install_with(words);
    const Key key = decode_key(pod);
    install.pod = to_string(key);
    install.ns = key.ns;
    install.created = pod["metadata"]["creationTimestamp"].time().value_or(Time{});
    return install;
  }
  return std::nullopt;
}

}  // namespace snug::inspect
