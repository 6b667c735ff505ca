#include "recommender/usual_memory.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "recommender/estimate.h"
#include "recommender/load.h"

namespace snug {
namespace {

// Judge a change to these with `snug replay`, by memory requested and node overflow together.
constexpr double share_covered = 0.95;
/// Time counts by this power of the size. A node overflows by bytes, so a large excess must weigh more than a small.
constexpr double size_exponent = 0.9;
constexpr double usual_half_life = 4 * 288;  // In slots.
constexpr std::size_t sustained_slots = 6;

constexpr int bucket_width = 44;  // In steps of the logarithmic scale: 3%.
/// Sizes below this are all one, as no request is that small.
constexpr Bytes smallest_told_apart = 16_Mi;
constexpr std::uint32_t time_of_a_slot = 1 << 16;
constexpr std::int64_t slots_of_an_hour = std::chrono::hours(1) / load_slot;

void add_time(UsualMemory& usual, std::int64_t bucket, std::uint32_t time) {
  if (usual.times.empty()) {
    usual.first_bucket = bucket;
  }
  const std::int64_t first = std::min(usual.first_bucket, bucket);
  const std::int64_t end = std::max(usual.first_bucket + std::ssize(usual.times), bucket + 1);
  usual.times.reserve(end - first);
  usual.times.insert(usual.times.begin(), usual.first_bucket - first, 0);
  usual.times.resize(end - first);
  usual.first_bucket = first;
  std::uint32_t& sum = usual.times[bucket - first];
  sum += std::min(time, std::numeric_limits<std::uint32_t>::max() - sum);
}

/// Rounding down lets a size that is no longer used reach zero, and so leave.
void fade(UsualMemory& usual, std::int64_t slots) {
  const double left = std::exp2(-static_cast<double>(slots) / usual_half_life);
  std::vector<std::uint32_t>& times = usual.times;
  for (std::uint32_t& time : times) {
    time = static_cast<std::uint32_t>(time * left);
  }
  while (!times.empty() && times.back() == 0) {
    times.pop_back();
  }
  const auto first = std::ranges::find_if(times, std::identity{});
  usual.first_bucket += first - times.begin();
  times.erase(times.begin(), first);
}

void add_slots(UsualMemory& usual, LogAmount peak, std::int64_t slots) {
  static const int smallest = to_log(units_of(smallest_told_apart));
  slots = std::clamp<std::int64_t>(slots, 1, slots_of_an_hour);
  fade(usual, slots);
  add_time(usual, (std::max<int>(peak, smallest) + bucket_width - 1) / bucket_width,
           static_cast<std::uint32_t>(slots) * time_of_a_slot);
}

/// The top of the highest bucket that is needed to cover the share.
double covering_steps(const UsualMemory& usual) {
  static const double growth = std::exp2(size_exponent * bucket_width / log_steps_per_doubling);
  double total = 0;
  double weight = 1;
  for (const std::uint32_t time : usual.times) {
    total += time * weight;
    weight *= growth;
  }
  std::int64_t bucket = usual.first_bucket - 1;
  double covered = 0;
  weight = 1;
  for (auto time = usual.times.begin(); time != usual.times.end() && covered < share_covered * total; ++time) {
    covered += *time * weight;
    weight *= growth;
    ++bucket;
  }
  return static_cast<double>(bucket * bucket_width);
}

}  // namespace

void add_reading(UsualMemory& usual, Bytes used, Time at) {
  const LogAmount peak = to_log(units_of(used));
  const std::int64_t slot = slot_of(at);
  std::vector<LogAmount>& recent = usual.recent;
  if (!recent.empty() && slot <= usual.open_slot) {
    recent.back() = std::max(recent.back(), peak);
    return;
  }
  if (!recent.empty()) {
    add_slots(usual, recent.back(), usual.open_span);
  }
  usual.open_span = recent.empty() ? 1 : std::min(slot - usual.open_slot, slots_of_an_hour);
  usual.open_slot = slot;
  const std::size_t added = std::min<std::size_t>(usual.open_span, sustained_slots);
  recent.erase(recent.begin(),
               recent.end() - static_cast<std::ptrdiff_t>(std::min(recent.size(), sustained_slots - added)));
  recent.insert(recent.end(), added, peak);
}

void prepend(UsualMemory& usual, const UsualMemory& past) {
  if (usual == UsualMemory{}) {
    usual = past;
    return;
  }
  for (std::int64_t index = 0; index < std::ssize(past.times); ++index) {
    add_time(usual, past.first_bucket + index, past.times[index]);
  }
}

UsualMemory usual_memory_from(const Week& week) {
  UsualMemory usual;
  for (const LogAmount peak : week.memory_peaks) {
    if (peak != 0) {
      add_slots(usual, peak, slots_of_an_hour);
    }
  }
  return usual;
}

std::optional<Bytes> usual_use(const UsualMemory& usual) {
  if (usual.times.empty()) {
    return std::nullopt;
  }
  const double sustained = usual.recent.empty() ? 0 : std::ranges::min(usual.recent);
  return truncated<Bytes>(from_log(std::max(covering_steps(usual), sustained)));
}

}  // namespace snug
