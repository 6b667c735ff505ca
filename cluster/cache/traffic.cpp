#include "cluster/cache/traffic.h"

#include <algorithm>

namespace snug {
namespace {

/// A pod that has not been scheduled by then was refused after all, or waits for a node that is yet to come.
constexpr Duration time_in_transit = std::chrono::seconds(30);

}  // namespace

Traffic::Kind Traffic::kind_of(const Pod& pod) {
  const Requirement* pin = pin_of(pod.placement);
  return {pin != nullptr ? pin->values.front() : "", pod.key.ns, pod.owner};
}

int Traffic::count(const Batch& batch, Time now) {
  return static_cast<int>(batch.times.end() - std::ranges::upper_bound(batch.times, now - time_in_transit));
}

void Traffic::expire(Time now) {
  if (now < expired_ + time_in_transit) {
    return;
  }
  expired_ = now;
  for (auto& [kind, batch] : batches_) {
    batch.times.erase(batch.times.begin(), batch.times.end() - count(batch, now));
  }
  std::erase_if(batches_, [](const auto& entry) { return entry.second.times.empty(); });
  std::erase_if(departures_, [&](const auto& entry) { return entry.second.at + time_in_transit <= now; });
}

void Traffic::admitted(const Pod& pod, Time now) {
  expire(now);
  Batch& batch = batches_[kind_of(pod)];
  const Totals requests = total_requests(pod);
  const Totals largest = count(batch, now) > 0 ? batch.largest : Totals{};
  batch.largest = {std::max(largest.cpu, requests.cpu), std::max(largest.memory, requests.memory)};
  batch.times.push_back(batch.times.empty() ? now : std::max(now, batch.times.back()));
}

/// A pod has no name at admission, so any one of its kind stands for it.
void Traffic::scheduled(const Pod& pod) {
  if (const auto batch = batches_.find(kind_of(pod)); batch != batches_.end() && !batch->second.times.empty()) {
    batch->second.times.pop_back();
  }
}

void Traffic::gone(const Pod& pod, Time now) {
  expire(now);
  if (pod.placement.has_other_needs && !pod.node.empty()) {
    departures_[pod.key] = {pod.node, now};
  }
}

std::vector<Arrival> Traffic::arrivals_beside(const Pod& pod, Time now) const {
  std::vector<Arrival> arrivals;
  const auto add_from = [&](const std::string& node, bool only_there) {
    for (auto each = batches_.lower_bound({node, "", std::nullopt});
         each != batches_.end() && (!only_there || std::get<0>(each->first) == node); ++each) {
      if (const int pods = count(each->second, now); pods > 0) {
        arrivals.push_back({each->second.largest, pods});
      }
    }
  };
  const std::string pin = std::get<0>(kind_of(pod));
  add_from("", !pin.empty());
  if (!pin.empty()) {
    add_from(pin, true);
  }
  return arrivals;
}

int Traffic::arrivals_of_owner(const Pod& pod, Time now) const {
  const auto batch = batches_.find(kind_of(pod));
  return batch == batches_.end() ? 0 : count(batch->second, now);
}

std::string Traffic::node_left_by(const Key& pod, Time now) const {
  const auto found = departures_.find(pod);
  return found != departures_.end() && now < found->second.at + time_in_transit ? found->second.node : "";
}

}  // namespace snug
