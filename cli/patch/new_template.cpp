#include "cli/patch/new_template.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/output/text.h"
#include "cli/patch/rounding.h"
#include "model/aim.h"
#include "model/left_alone.h"
#include "model/new_pod.h"
#include "model/sizes.h"

namespace snug::patch {
namespace {

/// Admission's sizes depend on the template, as a memory limit rises by half at most. So it takes several passes to
/// find the template that they no longer change.
constexpr int most_passes = 64;

/// A manifest outlasts the room that nodes and quotas have today. What a quota counts still decides which limits stay.
Surroundings without_passing_bounds(Surroundings surroundings) {
  for (Quota& quota : surroundings.quotas) {
    quota.used = {};
    for (const auto side : {&Resources::requests, &Resources::limits}) {
      for_each_resource([&]<Unit U>(U) {
        auto& hard = (quota.hard.*side).template of<U>();
        hard = hard ? std::optional(U::max()) : hard;
      });
    }
  }
  return {.quotas = std::move(surroundings.quotas),
          .nodes = {.largest = std::move(surroundings.nodes.largest)},
          .declared_nodes = std::move(surroundings.declared_nodes),
          .peers = std::move(surroundings.peers)};
}

std::string_view why_left_out(const Container& container, const Vpa& vpa) {
  if (container.skipped) {
    return "snug.vpa/skip exempts it";
  }
  if (policy_for(vpa, container.name).off) {
    return "its container policy has the mode Off";
  }
  if (!is_sized(container, vpa, nullptr)) {
    return "it is a sidecar that no container policy names";
  }
  if (target_of(vpa, container.name) == Amounts{}) {
    return "it has no target yet";
  }
  return is_young(vpa, container.name) ? "it is young: its history is too short" : "";
}

std::string_view why_left_out(const Container& container, Resource resource, const Terms& terms) {
  if (!of(policy_for(terms.vpa, container.name).controlled, resource)) {
    return "it is not in controlledResources";
  }
  return scaled_by_hpa(container.name, resource, terms) ? "an HPA scales on its utilisation" : "";
}

template <Unit U>
bool within_a_tenth(U value, std::optional<U> of_template) {
  return of_template &&
         std::max(value, *of_template) - std::min(value, *of_template) <= scale_down(*of_template, 1, 10);
}

/// From one template to the next.
class Pass {
 public:
  /// `terms.pod` is `as_arrived`, and has the containers that are left out as `skipped`.
  Pass(const Terms& terms, const Surroundings& surroundings)
      : terms_(terms), surroundings_(surroundings), aims_(aims_of_new(terms, *surroundings.peers)) {
    for_each_slot([&]<Unit U>(const Container& container, U) {
      if (!why_left_out(container, U::resource, terms_).empty()) {
        aims_[container.name].of<U>().reset();
      }
    });
    fit_ = fit_new(aims_, terms_, surroundings_);
    for_each_slot([&]<Unit U>(const Container& container, U) {
      if (!aims_[container.name].of<U>()) {
        put<U>(fit_.sizes[container.name], container.resources.requests.of<U>(), container.resources.limits.of<U>());
      }
    });
    sizes_ = fit_.sizes;
    qos_ = qos_of(with_sizes(terms_.pod, sizes_));
    refused_anyway_ = admission_refusal(sizes_, terms_, surroundings_).has_value();
    for_each_slot([&]<Unit U>(const Container& container, U) {
      if (aims_[container.name].of<U>() && sizes_[container.name].requests.of<U>()) {
        choose<U>(container);
      }
    });
  }

  const Sizes& sizes() const { return sizes_; }

  void add_notes(const Sizes& before, std::vector<std::string>& notes) const {
    std::vector<Cut> cuts = fit_.cuts;
    for_each_slot([&]<Unit U>(const Container& container, U) {
      const std::string subject = fmt::format("{} {}", container.name, name_of(U::resource));
      const auto target = target_of(terms_.vpa, container.name).of<U>();
      const auto had = size_of(before, container.name).requests.of<U>();
      if (const std::string_view why = why_left_out(container, U::resource, terms_); !why.empty()) {
        notes.push_back(fmt::format("{} is left out: {}.", subject, why));
        std::erase_if(cuts,
                      [&](const Cut& cut) { return cut.container == container.name && cut.resource == U::resource; });
        return;
      }
      if (target && had == size_of(sizes_, container.name).requests.of<U>() && within_a_tenth(*target, had)) {
        notes.push_back(fmt::format("{} request is left out: the target, {}, is within a tenth of {}.", subject,
                                    output::readable(*target), output::readable(had)));
      }
      const auto had_limit = size_of(before, container.name).limits.of<U>();
      if (const auto limit = limit_by_rule<U>(container);
          limit && limit != had_limit && had_limit == size_of(sizes_, container.name).limits.of<U>()) {
        notes.push_back(fmt::format("{} limit is left out: {} is within a tenth of {}.", subject,
                                    output::readable(*limit), output::readable(had_limit)));
      }
      for (const Cut& cut : cuts_by(leasts_of_new(container, terms_, *surroundings_.peers), container, terms_)) {
        // What the patch itself raises looks like a person's raise to the next pass.
        const bool by_patch = cut.reason == Reason::template_raised && container.resources.requests.of<U>() != had;
        if (cut.resource == U::resource && !by_patch) {
          cuts.push_back(cut);
        }
      }
    });
    for (const Cut& cut : cuts) {
      const std::string subject =
          cut.resource ? fmt::format("{} {}", cut.container, name_of(*cut.resource)) : cut.container;
      notes.push_back(fmt::format("{}: {}{}", subject.empty() ? "The pod" : subject, text_of(cut.reason).meaning,
                                  cut.detail.empty() ? "" : " (" + cut.detail + ")"));
    }
  }

 private:
  void for_each_slot(const auto& visit) const {
    for (const Container& container : terms_.pod.containers) {
      if (is_sized(container, terms_.vpa, nullptr)) {
        for_each_resource([&]<Unit U>(U unit) { visit(container, unit); });
      }
    }
  }

  template <Unit U>
  static void put(Resources& size, std::optional<U> request, std::optional<U> limit) {
    size.requests.of<U>() = request;
    size.limits.of<U>() = limit;
  }

  /// Admission's, less any rise for headroom alone: it passes the template's only for the request, or after a kill.
  template <Unit U>
  std::optional<U> limit_by_rule(const Container& container) const {
    const Resources& fitted = size_of(fit_.sizes, container.name);
    if (!fitted.limits.of<U>() || terms_.settings.limit_rules.of<U>() == LimitRule::proportional) {
      return fitted.limits.of<U>();
    }
    const Amounts* aim = find_in(aims_, container.name);
    const Amounts after_kill{.memory = observed_of(terms_.vpa, container.name).kill_limit};
    const auto request =
        within_policy(aim != nullptr ? aim->of<U>() : std::nullopt, policy_for(terms_.vpa, container.name));
    const auto needed = std::max({container.resources.limits.of<U>(), request, after_kill.of<U>(),
                                  qos_ == Qos::guaranteed ? request : fitted.requests.of<U>()});
    return std::min(fitted.limits.of<U>(), needed);
  }

  /// What a person might write for `exact`, the best first.
  template <Unit U>
  std::vector<U> spellings(const Container& container, U exact, std::optional<U> of_template) const {
    const bool fills_node = std::ranges::any_of(fit_.cuts, [&](const Cut& cut) {
      return cut.reason == Reason::node_size && cut.container == container.name && cut.resource == U::resource;
    });
    const U most = max_allowed<U>(policy_for(terms_.vpa, container.name), terms_.settings).value_or(U::max());
    std::vector<U> all;
    if (within_a_tenth(exact, of_template)) {
      all.push_back(*of_template);
    }
    if (exact != of_template) {
      const U round = fills_node ? rounded(exact, Rounding::down) : rounded(exact);
      all.push_back(exact <= most ? std::min(round, most) : round);
      all.push_back(exact);
    }
    return all;
  }

  bool is_legal() const {
    return qos_of(with_sizes(terms_.pod, sizes_)) == qos_ &&
           (refused_anyway_ || !admission_refusal(sizes_, terms_, surroundings_));
  }

  /// The first spelling with which the pod keeps its class and is admitted, or else admission's own size.
  template <Unit U>
  void choose(const Container& container) {
    Resources& size = sizes_[container.name];
    const Resources fitted = size;
    const std::optional<U> limit = limit_by_rule<U>(container);
    std::vector<std::optional<U>> limits{std::nullopt};
    if (limit) {
      const std::vector<U> spelt = spellings(container, *limit, container.resources.limits.of<U>());
      limits.assign(spelt.begin(), spelt.end());
      if (limit > container.resources.limits.of<U>()) {
        // A limit that rises to its request may have to pass it, for the pod to stay Burstable.
        limits.emplace_back(rounded(rounded(*limit) + U(1)));
      }
    }
    const U request = std::min(*fitted.requests.of<U>(), limit.value_or(U::max()));
    for (const U each_request : spellings(container, request, container.resources.requests.of<U>())) {
      for (const std::optional<U> each_limit : limits) {
        put<U>(size, each_request, each_limit);
        if (each_request <= each_limit.value_or(U::max()) && is_legal()) {
          return;
        }
      }
    }
    size = fitted;
  }

  const Terms& terms_;
  const Surroundings& surroundings_;
  Aims aims_;
  Fit fit_;
  Sizes sizes_;
  Qos qos_{};
  bool refused_anyway_ = false;
};

/// A missing request defaults to the limit, or to a LimitRange's. So a new limit may call for a request to be written
/// that does not change.
Edit edit_to(const Resources& wanted, const Resources& written, std::span<const LimitRangeItem> limit_ranges) {
  Edit edit;
  for_each_resource([&]<Unit U>(U) { edit.drops_limit.of<U>() = written.limits.of<U>() && !wanted.limits.of<U>(); });
  for (int step = 0; step < 2; ++step) {
    const Sizes lacking = difference({{"", with_defaults(edited(written, edit), limit_ranges)}}, {{"", wanted}});
    edit.values = overlaid(edit.values, size_of(lacking, ""));
  }
  return edit;
}

}  // namespace

Resources edited(Resources written, const Edit& edit) {
  for_each_resource([&]<Unit U>(U) {
    if (edit.drops_limit.of<U>()) {
      written.limits.of<U>().reset();
    }
  });
  return overlaid(written, edit.values);
}

NewTemplate new_template(const Terms& terms, Surroundings surroundings) {
  surroundings = without_passing_bounds(std::move(surroundings));
  // No request in a manifest follows use.
  Vpa vpa = terms.vpa;
  vpa.following.reset();
  NewTemplate result;
  Pod pod = as_arrived(terms.pod, terms.limit_ranges);
  for (Container& container : pod.containers) {
    if (const auto why = why_left_out(container, terms.vpa); container.kind != ContainerKind::init && !why.empty()) {
      result.notes.push_back(fmt::format("{} is left out: {}.", container.name, why));
      container.skipped = true;
    }
  }
  const Sizes before = sizes_of(pod);
  const bool was_best_effort = qos_of(pod) == Qos::best_effort;
  for (int count = 1;; ++count) {
    const Terms next{pod, vpa, terms.settings, terms.now, nullptr, terms.limit_ranges, terms.hpas};
    const Pass pass(next, surroundings);
    if (pass.sizes() == sizes_of(pod) || count == most_passes) {
      pass.add_notes(before, result.notes);
      break;
    }
    pod = as_arrived(with_sizes(pod, pass.sizes()), terms.limit_ranges);
  }
  result.sizes = sizes_of(pod);
  if (was_best_effort && qos_of(pod) != Qos::best_effort) {
    result.notes.emplace_back("The pods become Burstable, since a BestEffort pod can have no request.");
  }
  for (const Container& container : terms.pod.containers) {
    const Edit edit = edit_to(result.sizes.at(container.name), container.resources, terms.limit_ranges);
    if (edit != Edit{}) {
      result.edits.emplace(container.name, edit);
    }
  }
  return result;
}

}  // namespace snug::patch
