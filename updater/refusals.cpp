#include "updater/refusals.h"

#include <algorithm>
#include <array>

#include "model/sizes.h"

namespace snug {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_refusals = 16;
constexpr Duration longer_than_any_pod = 10 * 365 * 24h;

/// The words by which a kubelet tells what it refuses, and why.
struct Objection {
  std::string_view words;
  Resource resource;
  bool by_node_setup = false;  ///< No other size would fare better.
};

constexpr auto objections = std::to_array<Objection>({
    {"with swap", Resource::memory, true},
    {"Memory Manager", Resource::memory, true},
    {"memory allocation mode", Resource::memory, true},
    {"CPU Manager", Resource::cpu, true},
    {"CPU allocation mode", Resource::cpu, true},
    {": memory, requested", Resource::memory},
    {": cpu, requested", Resource::cpu},
});

const Objection* objection_in(std::string_view message) {
  const auto* found = std::ranges::find_if(
      objections, [&](const Objection& each) { return message.find(each.words) != std::string_view::npos; });
  return found == objections.end() ? nullptr : found;
}

bool names(const Refusal& refusal, const std::string& container, Resource resource) {
  return part_of(size_of(refusal.asked, container), resource) != Resources{};
}

bool all_parts(const Refusal& refusal, const auto& holds) {
  return std::ranges::all_of(refusal.asked, [&](const auto& entry) {
    return std::ranges::all_of(std::array{Resource::cpu, Resource::memory}, [&](Resource resource) {
      return !names(refusal, entry.first, resource) || holds(entry.first, resource);
    });
  });
}

bool contains(const Refusal& outer, const Refusal& inner) {
  return all_parts(inner, [&](const std::string& name, Resource resource) { return names(outer, name, resource); });
}

}  // namespace

int one_more(int count) { return std::clamp(count, 0, 999) + 1; }

Duration back_off(Duration first, int count, Duration longest) {
  return std::min(first * (std::int64_t{1} << std::clamp(count - 1, 0, 16)), longest);
}

void remember(PodRecord& record, Refusal refusal) {
  const auto earlier = std::ranges::find_if(record.refusals, [&](const Refusal& other) {
    return other.reason == refusal.reason && contains(other, refusal) && contains(refusal, other);
  });
  if (earlier != record.refusals.end()) {
    refusal.count = one_more(earlier->count);
    record.refusals.erase(earlier);
  } else if (record.refusals.size() >= most_refusals) {
    record.refusals.erase(record.refusals.begin());
  }
  record.refusals.push_back(std::move(refusal));
}

Time expiry_of(const Refusal& refusal) {
  switch (refusal.reason) {
    case Reason::pdb_forbidden:
    case Reason::resize_stuck:
      return refusal.at + back_off(10min, refusal.count);
    case Reason::resize_refused:
      // An API server with cold caches refuses for a moment, and a policy for good. Each wait is four times the last.
      return refusal.at + back_off(5s, 2 * std::clamp(refusal.count, 1, 999) - 1);
    case Reason::limit_below_usage:
      // Idle page cache stays for as long as the limit has room for it, so that limit is left to the next pod.
      return refusal.at + (refusal.message.find("below current usage") != std::string::npos
                               ? longer_than_any_pod
                               : back_off(1h, refusal.count));
    case Reason::resize_deferred:
      return refusal.at + 7 * 24h;  // Room on the node ends it sooner.
    default:
      return refusal.at + back_off(24h, refusal.count, 7 * 24h);
  }
}

std::uint32_t digest_of(std::span<const LimitRangeItem> limit_ranges, std::span<const Quota> quotas) {
  // FNV-1a over whole values, since it is stored and so must not depend on the standard library.
  std::uint64_t digest = 0xcbf29ce484222325;
  const auto add = [&](const Amounts& amounts) {
    for_each_resource(
        [&]<Unit U>(U zero) { digest = (digest ^ amounts.of<U>().value_or(zero).count()) * 0x100000001b3; });
  };
  for (const LimitRangeItem& rule : limit_ranges) {
    const Amounts ratios{Millicores(rule.max_ratio_milli.cpu.value_or(0)),
                         Bytes(rule.max_ratio_milli.memory.value_or(0))};
    std::ranges::for_each(std::array{rule.min, rule.max, rule.defaults.requests, rule.defaults.limits, ratios}, add);
  }
  for (const Quota& quota : quotas) {
    std::ranges::for_each(std::array{quota.hard.requests, quota.hard.limits, quota.used.requests, quota.used.limits},
                          add);
  }
  return static_cast<std::uint32_t>(digest ^ (digest >> 32));
}

bool concerns(const Refusal& refusal, const Change& change) {
  return names(refusal, change.container->name, change.resource);
}

Reason infeasible_for(std::string_view message) {
  const Objection* objection = objection_in(message);
  return objection != nullptr && objection->by_node_setup ? Reason::node_refuses_resize : Reason::resize_infeasible;
}

std::optional<Resource> resource_at_fault(const Refusal& refusal) {
  const auto was_asked = [&](Resource resource) {
    return std::ranges::any_of(refusal.asked, [&](const auto& entry) { return names(refusal, entry.first, resource); });
  };
  // This outranks the message, as older kubelets with a static manager refuse the other resource too.
  if (was_asked(Resource::cpu) != was_asked(Resource::memory)) {
    return was_asked(Resource::cpu) ? Resource::cpu : Resource::memory;
  }
  const Objection* objection = objection_in(refusal.message);
  return objection == nullptr ? std::nullopt : std::optional(objection->resource);
}

bool repeats(const Refusal& refusal, std::span<const Change> changes) {
  return all_parts(refusal, [&](const std::string& name, Resource resource) {
    return std::ranges::any_of(changes, [&](const Change& change) {
      return change.container->name == name && change.resource == resource &&
             !noticeable(overlaid(change.from, part_of(size_of(refusal.asked, name), resource)), change.to);
    });
  });
}

}  // namespace snug
