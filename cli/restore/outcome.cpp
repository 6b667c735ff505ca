#include "cli/restore/outcome.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "model/sizes.h"
#include "updater/progress.h"

namespace snug::restore {
namespace {

using output::Style;

constexpr std::size_t changes_shown = 3;

std::string title_of(const Vpa& vpa) {
  return fmt::format("{} {}/{}", vpa.key.ns, output::lower_case(vpa.target_ref.kind), vpa.target_ref.name);
}

template <Unit U>
std::string pair_of(const Resources& size) {
  return output::readable(size.requests.of<U>()) +
         (size.limits.of<U>() ? "/" + output::readable(size.limits.of<U>()) : "");
}

/// `app: cpu 25m/2 to 500m/2`, for each container that differs.
std::string differences(const Sizes& from, const Sizes& to, std::string_view between) {
  std::vector<std::string> containers;
  for (const auto& entry : difference(from, to)) {
    std::vector<std::string> parts;
    for_each_resource([&]<Unit U>(U) {
      if (part_of(entry.second, U::resource) != Resources{}) {
        parts.push_back(fmt::format("{} {} {} {}", name_of(U::resource), pair_of<U>(size_of(from, entry.first)),
                                    between, pair_of<U>(size_of(to, entry.first))));
      }
    });
    containers.push_back(fmt::format("{}: {}", entry.first, fmt::join(parts, ", ")));
  }
  return fmt::to_string(fmt::join(containers, "; "));
}

/// Null if it has gone, or been replaced under its name.
const Pod* pod_now(const BelowTemplate& below, const Cache& cache) {
  const Pod* pod = cache.pods.find(below.pod);
  return pod != nullptr && pod->uid == below.uid && is_live(*pod) ? pod : nullptr;
}

std::size_t count_back(const Job& job, const Cache& cache) {
  std::set<std::string_view> left;
  for (const BelowTemplate& below : job.latest().below) {
    left.insert(below.uid);
  }
  return std::ranges::count_if(job.at_start(), [&](const BelowTemplate& each) {
    return !left.contains(each.uid) && pod_now(each, cache) != nullptr;
  });
}

std::string how_to_replace(const Vpa& vpa) {
  const OwnerRef& target = vpa.target_ref;
  if (target.group == "apps" && target.kind != "ReplicaSet") {
    return fmt::format("replace the pods: kubectl -n {} rollout restart {}/{}", vpa.key.ns,
                       output::lower_case(target.kind), target.name);
  }
  if (target.group == "batch") {
    return "let the run end, or delete its pods; the next ones get the template's size";
  }
  return target.kind == "Pod" ? "create the pod again from its manifest"
                              : "delete the pods one at a time; their replacements get the template's size";
}

/// What would let a resize through. Empty where only a new pod helps.
std::string_view remedy_for(const Hold& hold) {
  switch (hold.reason) {
    case Reason::resize_deferred:
    case Reason::no_room:
    case Reason::pinned_to_node:
      return "make room on the node";
    case Reason::quota:
      return "raise the quota";
    case Reason::limit_range:
    case Reason::limit_range_defaults:
    case Reason::side_effects:
      return "change the LimitRange";
    case Reason::resize_stuck:
    case Reason::resize_under_way:
      return "check the node's kubelet";
    case Reason::api_error:
      return hold.detail.find("cannot patch resource") != std::string::npos
                 ? "ask for the role snug-operator of docs/way-back.md"
                 : "mend what the message names";
    case Reason::resize_refused:
      return "mend what the message names";
    case Reason::canary_under_way:
      return "wait a minute";
    default:
      return {};
  }
}

/// All that is said of a pod that is left, so that pods which fare alike are listed together.
struct Story {
  std::string sizes;
  std::vector<std::string> causes;
  std::set<std::string_view> remedies;

  auto operator<=>(const Story&) const = default;
};

Story story_of(const BelowTemplate& below, const Job& job, const Cache& cache) {
  Story story{.sizes = differences(below.has, overlaid(below.has, below.lacks), "of")};
  for (const Hold& hold : job.latest().plan.holds) {
    if (hold.pod == below.pod.name) {
      const ReasonText& text = text_of(hold.reason);
      story.causes.push_back(
          fmt::format("{}: {}{}", text.name, text.meaning, hold.detail.empty() ? "" : " (" + hold.detail + ")"));
      story.remedies.insert(remedy_for(hold));
    }
  }
  const Pod* pod = pod_now(below, cache);
  if (pod != nullptr && std::ranges::any_of(pod->containers, [&](const Container& each) {
        return each.skipped && below.lacks.contains(each.name);
      })) {
    story.causes.emplace_back("`snug.vpa/skip` exempts the container.");
    story.remedies.insert("remove that annotation");
  } else if (pod != nullptr && pod->phase == Phase::pending) {
    story.causes.emplace_back("The pod has not started yet.");
    story.remedies.insert("wait for it");
  } else if (story.causes.empty()) {
    story.causes.emplace_back("The pod or its node kept changing, or its kubelet is busy with another resize.");
    story.remedies.insert("wait a minute");
  }
  return story;
}

std::string advice_for(const Story& story, const Vpa& vpa) {
  if (story.remedies.contains("")) {
    return how_to_replace(vpa);
  }
  // A new pod would meet the same quota.
  const std::string again = fmt::format("{}, and run this again", fmt::join(story.remedies, ", "));
  return story.remedies.contains(remedy_for({Reason::quota})) ? again : again + "; or " + how_to_replace(vpa);
}

void show_left(const Job& job, const Cache& cache, output::Screen& screen) {
  std::map<Story, std::vector<std::string_view>> alike;
  for (const BelowTemplate& below : job.latest().below) {
    alike[story_of(below, job, cache)].push_back(below.pod.name);
  }
  for (const auto& [story, pods] : alike) {
    screen.paragraph(fmt::format("{}: {}", title_of(job.vpa()), fmt::join(pods, ", ")), 2, Style::strong);
    screen.paragraph("Has " + story.sizes, 4);
    for (const std::string& cause : story.causes) {
      screen.paragraph(cause, 4, Style::warning);
    }
    // On one line, so that its command can be copied.
    screen.line("    To do: " + advice_for(story, job.vpa()));
  }
}

}  // namespace

void show_finished(const Job& job, const Cache& cache, bool dry_run, output::Screen& screen) {
  screen.line(fmt::format("{}: {} of {} {}", title_of(job.vpa()), count_back(job, cache),
                          output::count_of(job.at_start().size(), "pod"), dry_run ? "would go back" : "went back"),
              job.latest().below.empty() ? Style::good : Style::warning);
  std::set<std::string> changes;
  for (const BelowTemplate& before : job.at_start()) {
    if (const Pod* pod = pod_now(before, cache)) {
      changes.insert(differences(before.has, sizes_in_force(*pod, before.has), "to"));
    }
  }
  changes.erase("");
  for (const std::string& change : std::views::take(changes, changes_shown)) {
    screen.paragraph(change, 2);
  }
  if (changes.size() > changes_shown) {
    screen.line(fmt::format("  and {}", output::count_of(changes.size() - changes_shown, "other change")));
  }
}

void show_outcome(std::span<const Job> jobs, const Cache& cache, bool dry_run, output::Screen& screen) {
  std::size_t back = 0;
  std::size_t left = 0;
  for (const Job& job : jobs) {
    back += count_back(job, cache);
    left += job.latest().below.size();
  }
  if (left > 0) {
    screen.line();
    screen.line(dry_run ? "Would be left below the template" : "Left below the template", Style::strong);
  }
  for (const Job& job : jobs) {
    show_left(job, cache, screen);
  }
  screen.line();
  screen.line(fmt::format("{} {} to the template's size, and {} {} left below it.", output::count_of(back, "pod"),
                          dry_run ? "would go back" : "went back", left == 0 ? "none" : std::to_string(left),
                          dry_run    ? "would be"
                          : left > 1 ? "are"
                                     : "is"),
              left == 0 ? Style::good : Style::warning);
}

}  // namespace snug::restore
