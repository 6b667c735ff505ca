#include "controller/run/recommender_flags.h"

#include <fmt/format.h>

#include <stdexcept>

#include "model/quantity.h"

namespace snug {
namespace {

void declare_percentiles(Flags& flags, Resource resource, PercentileSettings& settings) {
  const std::string_view name = name_of(resource);
  flags.add(fmt::format("--target-{}-percentile", name), settings.percentile,
            fmt::format("Share of {} usage that the target covers", name), 0, 1);
  flags.add(fmt::format("--recommendation-lower-bound-{}-percentile", name), settings.lower_bound,
            "The same for the lower bound", 0, 1);
  flags.add(fmt::format("--recommendation-upper-bound-{}-percentile", name), settings.upper_bound,
            "The same for the upper bound", 0, 1);
  flags.add(fmt::format("--confidence-interval-{}", name), settings.confidence_interval,
            fmt::format("History after which the upper {} bound is twice its estimate", name));
  flags.add(fmt::format("--{}-histogram-decay-half-life", name), settings.half_life,
            fmt::format("Age at which a {} sample has half its weight", name));
}

void declare_estimate(Flags& flags, EstimateSettings& settings) {
  flags.group("Upstream's estimate (changing any of these makes classic the default algorithm)");
  declare_percentiles(flags, Resource::cpu, settings.percentiles.cpu);
  declare_percentiles(flags, Resource::memory, settings.percentiles.memory);
  flags.add("--recommendation-margin-fraction", settings.margin, "Margin on top of each percentile", 0, 1000);
  flags.add("--memory-aggregation-interval", settings.memory_interval, "Span from which one memory peak is taken");
  flags.add("--memory-aggregation-interval-count", settings.memory_interval_count,
            "Intervals after which a removed container's history is dropped", 1);
}

void declare_limits_and_history(Flags& flags, Settings& settings) {
  flags.add({.names = "--limits",
             .help = "The limit rule for VPAs without snug.vpa/limits: Keep, Fit, Proportional, or one for each "
                     "resource, as in cpu=Keep,memory=Fit. CPU may also have Remove. Unset: Keep, but Proportional for "
                     "classic and for another "
                     "recommender's targets",
             .type = "RULES",
             .set = [&settings](const std::string& text) {
               const std::optional<LimitRules> rules = parse_limit_rules(text);
               if (!rules) {
                 throw std::invalid_argument(fmt::format(
                     "\"{}\" is not Keep, Fit, Proportional, or a list such as cpu=Remove,memory=Fit", text));
               }
               settings.limits = *rules;
             }});
  flags.add("--min-history", settings.min_history,
            "History that a container needs before anything falls, for VPAs without snug.vpa/min-history", Duration{});
  flags.add("--min-limit-history", settings.min_limit_history,
            "History that a container needs before the rule Fit lowers a limit, or any raised limit falls back",
            Duration{});
}

void note_if_given(Flag& flag, bool& given) {
  flag.set = [set = std::move(flag.set), &given](const std::string& text) {
    set(text);
    given = true;
  };
}

}  // namespace

void declare_recommender_flags(Flags& flags, RecommenderSettings& settings) {
  flags.group("Recommendations");
  flags.add({.names = "--algorithm",
             .help = "For VPAs without snug.vpa/algorithm. Unset: adaptive, but classic for inherited or tuned VPAs",
             .type = "classic|steady|adaptive|lean",
             .set = [&settings](const std::string& text) {
               settings.algorithm = parse_algorithm(text);
               if (!settings.algorithm) {
                 throw std::invalid_argument(fmt::format("\"{}\" is not one of classic, steady, adaptive, lean", text));
               }
             }});
  declare_limits_and_history(flags, settings);
  flags.add("--oom-bump-up-ratio", settings.oom_bump_ratio, "Growth of memory after an OOM kill", 1, 1000);
  flags.add("--oom-min-bump-up-bytes", settings.oom_min_bump, "Least growth of memory after an OOM kill");
  flags.add("--pod-recommendation-min-cpu-millicores", settings.pod_min_millicores,
            "Least CPU target for a pod, shared among its containers. If given, also the least request", 0, 1e9);
  note_if_given(flags.all().back(), settings.pod_min_given.cpu);
  flags.add("--pod-recommendation-min-memory-mb", settings.pod_min_mebibytes,
            "Least memory target for a pod in Mi, shared among its containers. If given, also the least request", 0,
            1e9);
  note_if_given(flags.all().back(), settings.pod_min_given.memory);
  flags.add("--container-recommendation-max-allowed-cpu", settings.container_max.cpu,
            "Most CPU for a container whose policy sets no maxAllowed");
  flags.add("--container-recommendation-max-allowed-memory", settings.container_max.memory,
            "Most memory for a container whose policy sets no maxAllowed");
  flags.add({.names = "--round-cpu-millicores",
             .help = "Round CPU up to a multiple of this many millicores",
             .type = "INT",
             .default_text = "1",
             .set = [&settings](const std::string& text) {
               const auto quantity = Quantity::parse(text);
               if (!quantity || text.find_first_not_of("0123456789") != std::string::npos) {
                 throw std::invalid_argument(fmt::format("\"{}\" is not a whole number", text));
               }
               settings.round_to.cpu = Millicores(quantity->whole(Rounding::up));
             }});
  flags.add("--round-memory-bytes", settings.round_to.memory, "Round memory up to a multiple of this");
  flags.add("--humanize-memory", settings.humanize_memory, "Round memory to two decimals of Ki, Mi, Gi or Ti");
  flags.add("--cpu-integer-post-processor-enabled", settings.integer_cpu,
            "Round CPU up to whole cores where a VPA's integerCPU annotation asks for it");
  declare_estimate(flags, settings.estimate);
}

}  // namespace snug
