#include <algorithm>

#include "model/sizes.h"
#include "updater/records.h"
#include "updater/view/steps.h"

/// A value that a person raises in the template becomes a floor, since the history knows nothing of the need for it.
namespace snug::planning {
namespace {

/// The templates of one container among the live pods.
struct Span {
  std::string_view container;
  Resources smallest;
  Resources largest;
};

std::vector<Span> spans_of(const Workload& workload) {
  std::vector<Span> spans;
  for (const Member& member : workload.members) {
    if (!is_live(*member.pod)) {
      continue;
    }
    for (const Container& container : member.pod->containers) {
      const Resources size =
          template_of(*member.pod, container, pod_template_of(member.owners), workload.limit_ranges).size;
      if (const auto span = std::ranges::find(spans, container.name, &Span::container); span != spans.end()) {
        *span = {container.name, lowest(span->smallest, size), highest(span->largest, size)};
      } else {
        spans.push_back({container.name, size, size});
      }
    }
  }
  return spans;
}

}  // namespace

void track_templates(const Given& given, Record& record) {
  const std::vector<Span> spans = spans_of(given.workload);
  const auto is_recorded = [&](const Span& span) {
    const Resources* recorded = find_in(record->templates, span.container);
    return recorded != nullptr && *recorded == span.largest;
  };
  if (std::ranges::all_of(spans, is_recorded)) {
    return;
  }
  WorkloadRecord& edited = record.edit();
  const Sizes before = std::exchange(edited.templates, {});
  const Duration lasts = given.workload.settings.min_history;
  for (const Span& span : spans) {
    const std::string name(span.container);
    const Resources* recorded = find_in(before, name);
    const Resources raised = above(span.largest, recorded != nullptr ? *recorded : span.smallest);
    if (raised != Resources{} && lasts > Duration{}) {
      raise_floor(edited.raised, name, raised, Reason::template_raised, given.now + lasts);
    }
    edited.templates[name] = span.largest;
  }
}

}  // namespace snug::planning
