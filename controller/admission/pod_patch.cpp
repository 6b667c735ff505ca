#include "controller/admission/pod_patch.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "cluster/cache/annotation.h"
#include "cluster/cache/records.h"
#include "controller/admission/ruling.h"
#include "model/quantity.h"
#include "platform/json/quote.h"

namespace snug {
namespace {

using Notes = std::vector<std::string>;

struct Side {
  Amounts Resources::* amounts;
  std::string_view key;
  std::string_view word;
};

constexpr std::array<Side, 2> sides{
    {{&Resources::requests, "requests", "request"}, {&Resources::limits, "limits", "limit"}}};

std::string amounts_text(const Amounts& amounts) {
  Notes members;
  for_each_resource([&]<Unit U>(U) {
    if (amounts.of<U>()) {
      members.push_back(fmt::format(R"("{}":"{}")", name_of(U::resource), to_string(*amounts.of<U>())));
    }
  });
  return fmt::format("{{{}}}", fmt::join(members, ","));
}

/// Writes only the values that change, and names them.
Notes patch_resources(JsonPatch& patch, const std::string& path, Json resources, const Resources& from,
                      const Resources& to) {
  Notes changed;
  if (!resources.is_object()) {
    patch.add(path, "{}");
  }
  for (const Side& side : sides) {
    if (from.*side.amounts != to.*side.amounts && !resources[side.key].is_object()) {
      patch.add(fmt::format("{}/{}", path, side.key), "{}");
    }
    for_each_resource([&]<Unit U>(U) {
      const std::optional<U> amount = (to.*side.amounts).of<U>();
      if (amount && amount != (from.*side.amounts).of<U>()) {
        patch.add(fmt::format("{}/{}/{}", path, side.key, name_of(U::resource)), json_quote(to_string(*amount)));
        changed.push_back(fmt::format("{} {}", name_of(U::resource), side.word));
      } else if (!amount && resources[side.key][name_of(U::resource)].present() && (from.*side.amounts).of<U>()) {
        patch.remove(fmt::format("{}/{}/{}", path, side.key, name_of(U::resource)));
        if (or_zero<U>(from.*side.amounts) > U{}) {
          changed.push_back(fmt::format("{} {} removed", name_of(U::resource), side.word));
        }
      }
    });
  }
  return changed;
}

/// In upstream's words, where it has any. Empty for what explains a size without being a bound on it.
std::string_view cap_text(Reason reason, bool raised) {
  switch (reason) {
    case Reason::min_allowed:
      return "minAllowed";
    case Reason::max_allowed:
      return "maxAllowed";
    case Reason::requests_only:
      return "container limit";
    case Reason::limit_range:
      return raised ? "fit Min in container LimitRange" : "fit Max in container LimitRange";
    case Reason::quota:
    case Reason::node_size:
    case Reason::pod_resources:
    case Reason::qos_class:
    case Reason::growth_capped:
      return text_of(reason).name;
    default:
      return {};
  }
}

Notes notes_on(const std::string& container, const Vpa& vpa, const NewPod& sizing) {
  const Resources& from = sizing.record.original.at(container);
  const Resources& to = sizing.boosted.at(container);
  Notes notes;
  for_each_resource([&]<Unit U>(U) {
    const bool raised = to.requests.of<U>() > target_of(vpa, container).of<U>();
    for (const Cut& cut : sizing.fit.cuts) {
      const std::string_view cap = cap_text(cut.reason, raised);
      if (cut.container == container && cut.resource == U::resource && !cap.empty()) {
        notes.push_back(fmt::format("{} capped to {}", name_of(U::resource), cap));
      }
    }
  });
  for_each_resource([&]<Unit U>(U) {
    if (to.limits != from.limits && !to.limits.of<U>() && or_zero<U>(from.limits) == U{}) {
      notes.push_back(fmt::format("{}: limit NOT set since originalLimit is nil or 0", name_of(U::resource)));
    } else if (to.limits.of<U>() == U::max()) {
      notes.push_back(
          fmt::format("{}: failed to keep limit to request ratio; capping limit to int64", name_of(U::resource)));
    }
  });
  return notes;
}

/// Patches one list of containers, and describes each change for `vpaUpdates`.
void patch_containers(JsonPatch& patch, Json pod, std::string_view list, const Vpa& vpa, const NewPod& sizing,
                      Notes& updates) {
  const std::vector<Json> containers = pod["spec"][list].items();
  for (std::size_t i = 0; i < containers.size(); ++i) {
    const std::string name = containers[i]["name"].string();
    const Resources& from = sizing.record.original.at(name);
    const Resources& to = sizing.boosted.at(name);
    if (from != to) {
      Notes notes = notes_on(name, vpa, sizing);
      std::ranges::move(
          patch_resources(patch, fmt::format("/spec/{}/{}/resources", list, i), containers[i]["resources"], from, to),
          std::back_inserter(notes));
      updates.push_back(
          fmt::format("{} {}: {}", list == "containers" ? "container" : "init container", i, fmt::join(notes, ", ")));
    }
  }
}

void annotate_boosts(JsonPatch& patch, const NewPod& sizing) {
  for (const auto& [name, original] : sizing.record.original) {
    const std::string key = std::string(annotation::boost_prefix) + name;
    if (sizing.boosted.at(name) == sizing.fit.sizes.at(name)) {
      patch.remove_annotation(key);
    } else {
      patch.annotate(key, fmt::format(R"({{"requests":{},"limits":{}}})", amounts_text(original.requests),
                                      amounts_text(original.limits)));
    }
  }
}

}  // namespace

std::string pod_patch(Json pod, const Vpa& vpa, const NewPod& sizing) {
  JsonPatch patch(pod);
  Notes updates;
  patch_containers(patch, pod, "containers", vpa, sizing, updates);
  patch_containers(patch, pod, "initContainers", vpa, sizing, updates);
  if (!updates.empty()) {
    patch.annotate("vpaUpdates",
                   fmt::format("Pod resources updated by {}: {}", vpa.key.name, fmt::join(updates, "; ")));
  }
  annotate_boosts(patch, sizing);

  Notes names;
  for (const Json container : pod["spec"]["containers"].items()) {
    names.push_back(container["name"].string());
  }
  patch.annotate(annotation::observed_containers, fmt::to_string(fmt::join(names, ", ")));
  patch.annotate(state_annotation, encode(sizing.record));
  return patch.text();
}

}  // namespace snug
