#include "recommender/histogram.h"

#include <algorithm>
#include <cmath>

namespace snug {
namespace {

constexpr double ratio = 1.05;
constexpr double epsilon = 1e-4;
constexpr int max_exponent = 100;
constexpr double checkpoint_scale = 10'000;

/// Go's zero time, from which reference times are counted.
constexpr Time year_one = std::chrono::sys_days(std::chrono::year(1) / 1 / 1);

constexpr double first_bucket_size(Resource resource) { return resource == Resource::cpu ? 0.01 : 1e7; }

/// By repeated squaring, as Go does: `std::pow` puts some edges one byte off.
constexpr double power(double base, int exponent) {
  double result = 1;
  for (; exponent > 0; exponent /= 2) {
    result *= exponent % 2 == 1 ? base : 1;
    base *= base;
  }
  return result;
}

constexpr auto powers_of_ratio = [] {
  std::array<double, Histogram::bucket_count> powers{};
  std::ranges::generate(powers, [exponent = 0]() mutable { return power(ratio, exponent++); });
  return powers;
}();

double bucket_start(Resource resource, int bucket) {
  return first_bucket_size(resource) * (powers_of_ratio.at(bucket) - 1) / (ratio - 1);
}

bool counts(double weight) { return weight >= epsilon; }

double half_lives(Duration span, Duration half_life) {
  return static_cast<double>(span.count()) / static_cast<double>(half_life.count());
}

}  // namespace

Histogram::Histogram(Resource resource, Duration half_life)
    : resource_(resource), half_life_(half_life), reference_(year_one) {}

void Histogram::add(double value, double weight, Time at) {
  const double grown = weight * decay_factor(at);
  weight_of(bucket_of(value)) += grown;
  total_ += grown;
}

void Histogram::subtract(double value, double weight, Time at) {
  const double grown = weight * decay_factor(at);
  for (double* sum : {&weight_of(bucket_of(value)), &total_}) {
    *sum = counts(*sum - grown) ? *sum - grown : 0;
  }
}

void Histogram::merge(const Histogram& other) {
  const Time reference = std::max(reference_, other.reference_);
  const double own_scale = std::exp2(half_lives(reference_ - reference, half_life_));
  const double other_scale = std::exp2(half_lives(other.reference_ - reference, half_life_));
  for (double& weight : weights_) {
    weight *= own_scale;
  }
  int bucket = other.first_bucket_;
  for (const double weight : other.weights_) {
    weight_of(bucket++) += weight * other_scale;
  }
  total_ = total_ * own_scale + other.total_ * other_scale;
  reference_ = reference;
}

bool Histogram::empty() const { return std::ranges::none_of(weights_, counts); }

std::array<double, 3> Histogram::percentiles(std::array<double, 3> shares) const {
  const auto first = std::ranges::find_if(weights_, counts);
  if (first == weights_.end()) {
    return {};
  }
  const auto last = std::find_if(weights_.rbegin(), weights_.rend(), counts).base() - 1;
  std::array<double, 3> ends{};
  auto bucket = first;
  double below = 0;
  for (std::size_t index = 0; index < shares.size(); ++index) {
    const double threshold = shares[index] * total_;
    // Rising shares take one walk between them.
    if (below >= threshold) {
      bucket = first;
      below = 0;
    }
    while (bucket != last && below + *bucket < threshold) {
      below += *bucket++;
    }
    const int next = first_bucket_ + static_cast<int>(bucket - weights_.begin()) + 1;
    ends[index] = bucket_start(resource_, std::min(next, bucket_count - 1));
  }
  return ends;
}

HistogramCheckpoint Histogram::save() const {
  HistogramCheckpoint checkpoint{.total_weight = total_};
  if (reference_ != year_one) {
    checkpoint.reference = reference_;
  }
  if (empty()) {
    return checkpoint;
  }
  const double scale = checkpoint_scale / std::ranges::max(weights_);
  int bucket = first_bucket_;
  for (const double weight : weights_) {
    if (const auto stored = static_cast<std::uint32_t>(std::floor(weight * scale + 0.5)); stored > 0) {
      checkpoint.weights[bucket] = stored;
    }
    ++bucket;
  }
  return checkpoint;
}

void Histogram::load(const HistogramCheckpoint& checkpoint, Time now) {
  *this = Histogram(resource_, half_life_);
  double sum = 0;
  for (const auto& [bucket, stored] : checkpoint.weights) {
    sum += stored;
  }
  if (!checkpoint.reference || sum == 0) {
    return;
  }
  // Against such a weight, or from a reference far ahead, new samples would count for nothing.
  constexpr double most_weight = 1e12;
  constexpr double most_half_lives_ahead = 10;
  const double age = half_lives(now - *checkpoint.reference, half_life_);
  const bool plausible = age > -most_half_lives_ahead && checkpoint.total_weight / std::exp2(age) < most_weight;
  if (!plausible) {
    return;
  }
  reference_ = *checkpoint.reference;
  total_ = checkpoint.total_weight;
  for (const auto& [bucket, stored] : checkpoint.weights) {
    weight_of(std::clamp(bucket, 0, bucket_count - 1)) += stored * (total_ / sum);
  }
}

int Histogram::bucket_of(double value) const {
  const double first = first_bucket_size(resource_);
  if (value < first) {
    return 0;
  }
  const double bucket = std::log(value * (ratio - 1) / first + 1) / std::log(ratio);
  return static_cast<int>(std::min<double>(bucket, bucket_count - 1));
}

double& Histogram::weight_of(int bucket) {
  if (weights_.empty()) {
    first_bucket_ = bucket;
  }
  const int first = std::min(bucket, first_bucket_);
  const int end = std::max(bucket + 1, first_bucket_ + static_cast<int>(weights_.size()));
  if (end - first > std::ssize(weights_)) {
    std::vector<double> wider(end - first);
    std::ranges::copy(weights_, wider.begin() + (first_bucket_ - first));
    weights_ = std::move(wider);
    first_bucket_ = first;
  }
  return weights_[bucket - first_bucket_];
}

double Histogram::decay_factor(Time at) {
  if (half_lives(at - reference_, half_life_) > max_exponent) {
    const Time rounded = year_one + (at - year_one + half_life_ / 2) / half_life_ * half_life_;
    const double scale = std::exp2(std::floor(half_lives(reference_ - rounded, half_life_) + 0.5));
    for (double& weight : weights_) {
      weight *= scale;
    }
    total_ *= scale;
    reference_ = rounded;
  }
  return std::exp2(half_lives(at - reference_, half_life_));
}

}  // namespace snug
