#include "model/peers.h"

#include <algorithm>

#include "model/fit/quota.h"
#include "model/sizes.h"

namespace snug {
namespace {

/// The sizes that go into one cohort.
struct Gathered {
  Resources made_from;
  std::vector<Resources> sizes;
};

Resources without_boost(const Container& container) {
  return container.before_boost ? part_of(container.resources, Resource::memory) : container.resources;
}

Resources median_of(std::span<const Resources> sizes) {
  Resources median;
  for (const auto side : {&Resources::requests, &Resources::limits}) {
    for_each_resource([&]<Unit U>(U) {
      std::vector<U> values;
      for (const Resources& size : sizes) {
        if (const auto value = (size.*side).of<U>()) {
          values.push_back(*value);
        }
      }
      if (const auto middle = values.begin() + std::ssize(values) / 2; middle != values.end()) {
        std::ranges::nth_element(values, middle);
        (median.*side).of<U>() = *middle;
      }
    });
  }
  return median;
}

void gather(std::vector<Gathered>& all, const Container& container, const Template& origin) {
  auto found = std::ranges::find(all, origin.size, &Gathered::made_from);
  if (found == all.end()) {
    found = all.insert(found, {.made_from = origin.size});
  }
  found->sizes.push_back(without_boost(container));
}

Peers::Cohort cohort_of(const Gathered& gathered) {
  Peers::Cohort cohort{.made_from = gathered.made_from, .median = median_of(gathered.sizes)};
  for (const Resources& size : gathered.sizes) {
    cohort.largest = highest(cohort.largest, size);
  }
  return cohort;
}

Peers::Member newer_of(const Peers::Member& a, const Peers::Member& b) {
  return a.pod == nullptr || b.pod->created > a.pod->created ? b : a;
}

Sizes injected_into(const Peers::Member& member, std::span<const LimitRangeItem> limit_ranges) {
  Sizes injected;
  for (const Container& container : member.pod->containers) {
    if (container.kind != ContainerKind::init && member.pod_template != nullptr &&
        !member.pod_template->containers.contains(container.name)) {
      injected[container.name] = template_of(*member.pod, container, nullptr, limit_ranges).size;
    }
  }
  return injected;
}

}  // namespace

Peers::Peers(std::span<const Member> members, std::span<const LimitRangeItem> limit_ranges,
             std::span<const Quota> quotas) {
  ByName<std::vector<Gathered>> gathered;
  Member newest;
  for (const auto& [pod, pod_template] : members) {
    for (const Quota& quota : quotas) {
      if (pod->phase != Phase::succeeded && pod->phase != Phase::failed && in_scope(*pod, quota)) {
        charges_[quota.name] = sum(charges_[quota.name], charge_of(*pod));
      }
    }
    if (is_live(*pod)) {
      live_.push_back(pod);
      ready_ += pod->ready ? 1 : 0;
      newest = newer_of(newest, {pod, pod_template});
      for (const Container& container : pod->containers) {
        gather(gathered[container.name], container, template_of(*pod, container, pod_template, limit_ranges));
      }
    }
  }
  for (const auto& [container, all] : gathered) {
    std::ranges::transform(all, std::back_inserter(cohorts_[container]), cohort_of);
  }
  if (newest.pod != nullptr) {
    for (const Container& container : newest.pod->containers) {
      newest_[container.name] = without_boost(container);
    }
    injected_ = injected_into(newest, limit_ranges);
  }
  std::ranges::sort(live_, {}, &Pod::uid);
}

std::span<const Peers::Cohort> Peers::cohorts(std::string_view container) const {
  const auto* found = find_in(cohorts_, container);
  return found == nullptr ? std::span<const Cohort>() : *found;
}

const Peers::Cohort* Peers::cohort(std::string_view container, const Resources& made_from) const {
  const auto all = cohorts(container);
  const auto found = std::ranges::find(all, made_from, &Cohort::made_from);
  return found == all.end() ? nullptr : &*found;
}

const Resources& Peers::newest(std::string_view container) const { return size_of(newest_, container); }

const Resources& Peers::charged_to(const Quota& quota) const { return size_of(charges_, quota.name); }

Resources Peers::injected_after(const Pod& pod) const {
  Resources total;
  for (const auto& [name, size] : injected_) {
    total = find_container(pod, name) == nullptr ? sum(total, size) : total;
  }
  return total;
}

const Pod* Peers::find(std::string_view uid) const {
  const auto found = std::ranges::lower_bound(live_, uid, std::less<>(), &Pod::uid);
  return found != live_.end() && (*found)->uid == uid ? *found : nullptr;
}

Peers Peers::without_pods() const {
  Peers sums = *this;
  sums.live_ = std::vector<const Pod*>();
  return sums;
}

}  // namespace snug
