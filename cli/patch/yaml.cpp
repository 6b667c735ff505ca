#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <ranges>

#include "cli/output/document.h"
#include "cli/output/text.h"
#include "cli/patch/patches.h"
#include "model/sizes.h"

namespace snug::patch {
namespace {

using output::Value;

std::string with_prefix(std::string_view prefix, std::string_view text) {
  std::string result;
  for (const auto line : std::views::split(text.substr(0, text.size() - (text.ends_with('\n') ? 1 : 0)), '\n')) {
    result += fmt::format("{}{}\n", prefix, std::string_view(line.begin(), line.end()));
  }
  return result;
}

/// YAML 1.1 also ends a line, and so a comment, at U+0085, U+2028 and U+2029.
std::string in_ascii(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c > '~'; }, '?');
  return text;
}

/// `by_hand` adds the sizes, for a workload that gets no patch.
std::string comment_on(const Patch& patch, bool by_hand, std::string_view first_note = {}) {
  output::Screen screen(false);
  screen.line(fmt::format("{} {}/{}{}", patch.workload.kind, patch.ns, patch.workload.name,
                          patch.change.edits.empty() ? ": nothing to change" : ""));
  if (!first_note.empty()) {
    screen.paragraph(first_note, 2);
  }
  for (const std::string& note : patch.change.notes) {
    screen.paragraph(note, 2);
  }
  for (const auto& [name, edit] : patch.change.edits) {
    if (by_hand) {
      screen.paragraph(
          fmt::format("Give {} these requests/limits: {}.", name, to_string(size_of(patch.change.sizes, name))), 2);
    }
  }
  return with_prefix("# ", in_ascii(screen.text()));
}

/// A null takes the value out.
Value::Members quantities(const Amounts& amounts, PerResource<bool> dropped = {}) {
  Value::Members members;
  for_each_resource([&]<Unit U>(U) {
    if (amounts.of<U>() || dropped.of<U>()) {
      members.emplace_back(name_of(U::resource), amounts.of<U>() ? Value(to_string(*amounts.of<U>())) : Value());
    }
  });
  return members;
}

Value container_with(const Container& container, const Edit* edit) {
  if (edit == nullptr) {
    return Value::object({{"name", container.name}});
  }
  Value::Members sides;
  for (const auto& [side, members] : {std::pair("requests", quantities(edit->values.requests)),
                                      std::pair("limits", quantities(edit->values.limits, edit->drops_limit))}) {
    if (!members.empty()) {
      sides.emplace_back(side, Value::object(members));
    }
  }
  return Value::object({{"name", container.name}, {"resources", Value::object(sides)}});
}

std::string_view list_of(const Container& container) {
  return container.kind == ContainerKind::regular ? "containers" : "initContainers";
}

/// Kustomize puts the containers that a patch names first. So a list that changes names them all, to keep its order.
Value strategic_merge(const Patch& patch, bool with_namespace) {
  Value::Members lists;
  for (const std::string_view list : {"initContainers", "containers"}) {
    std::vector<Value> entries;
    bool changes = false;
    for (const Container& container : patch.containers) {
      if (list_of(container) == list) {
        const Edit* edit = find_in(patch.change.edits, container.name);
        entries.push_back(container_with(container, edit));
        changes = changes || edit != nullptr;
      }
    }
    if (changes) {
      lists.emplace_back(list, Value::list(entries, std::identity{}));
    }
  }
  const OwnerRef& workload = patch.workload;
  Value spec = Value::object({{"template", Value::object({{"spec", Value::object(lists)}})}});
  if (workload.kind == "CronJob") {
    spec = Value::object({{"jobTemplate", Value::object({{"spec", spec}})}});
  }
  Value::Members metadata{{"name", workload.name}};
  if (with_namespace) {
    metadata.emplace_back("namespace", patch.ns);
  }
  return Value::object({{"apiVersion", workload.group.empty() ? "v1" : workload.group + "/v1"},
                        {"kind", workload.kind},
                        {"metadata", Value::object(metadata)},
                        {"spec", spec}});
}

/// It finds a container by its place, so it first tests the name.
Value json_patch(const Patch& patch) {
  std::vector<Value> operations;
  ByName<int> places;
  for (const Container& container : patch.containers) {
    const std::string list(list_of(container));
    const std::string path = fmt::format("/spec/template/spec/{}/{}", list, places[list]++);
    const Edit* edit = find_in(patch.change.edits, container.name);
    if (edit == nullptr) {
      continue;
    }
    operations.push_back(Value::object({{"op", "test"}, {"path", path + "/name"}, {"value", container.name}}));
    for (const auto& [side, amounts] :
         {std::pair("requests", edit->values.requests), {"limits", edit->values.limits}}) {
      for (const auto& [resource, value] : quantities(amounts)) {
        operations.push_back(Value::object(
            {{"op", "add"}, {"path", fmt::format("{}/resources/{}/{}", path, side, resource)}, {"value", value}}));
      }
    }
    for (const auto& [resource, null] : quantities({}, edit->drops_limit)) {
      operations.push_back(
          Value::object({{"op", "remove"}, {"path", fmt::format("{}/resources/limits/{}", path, resource)}}));
    }
  }
  return Value::list(operations, std::identity{});
}

/// Kustomize reads each field as a regular expression, and takes a manifest with no namespace to be in `default`.
Value target_of(const Patch& patch, bool one_namespace) {
  const auto literal = [](const std::string& text) {
    std::string pattern;
    for (const char letter : text) {
      pattern += letter == '.' ? std::string("[.]") : std::string(1, letter);
    }
    return pattern;
  };
  return Value::object({{"group", literal(patch.workload.group)},
                        {"kind", patch.workload.kind},
                        {"name", literal(patch.workload.name)},
                        {"namespace", one_namespace && patch.ns != "default" ? patch.ns + "|default" : patch.ns}});
}

}  // namespace

std::string as_documents(const std::vector<Patch>& patches) {
  std::string documents;
  std::string others;
  for (const Patch& patch : patches) {
    if (patch.form == Form::strategic_merge) {
      documents += "---\n" + comment_on(patch, false) + strategic_merge(patch, true).as_yaml();
    } else {
      others += "\n" + comment_on(patch, true,
                                  patch.form == Form::json
                                      ? "Its kind takes no strategic merge patch; -o kustomize has a JSON patch for it."
                                      : "");
    }
  }
  return documents.empty() && !others.empty() ? others.substr(1) : documents + others;
}

std::string as_kustomization(const std::vector<Patch>& patches, bool one_namespace) {
  std::string entries;
  std::string others;
  for (const Patch& patch : patches) {
    if (patch.form == Form::none) {
      others += "\n" + comment_on(patch, true);
      continue;
    }
    const Value body = patch.form == Form::json ? json_patch(patch) : strategic_merge(patch, false);
    entries += with_prefix("  ", comment_on(patch, false)) + "  - target:\n" +
               with_prefix("      ", target_of(patch, one_namespace).as_yaml()) + "    patch: |\n" +
               with_prefix("      ", body.as_yaml());
  }
  return fmt::format(
      "apiVersion: kustomize.config.k8s.io/v1beta1\n"
      "kind: Kustomization\n"
      "# Add your manifests, or their Kustomization's folder, under `resources`.\n"
      "patches:{}\n{}{}",
      entries.empty() ? " []" : "", entries, others);
}

}  // namespace snug::patch
