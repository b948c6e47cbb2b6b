// Shapes of columns, drawn from a seed: how long the rows are, and in what order they come.
//
// A row's length is a pure function of its index, so a test can list the lengths on the CPU and a benchmark on the GPU.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <sstream>
#include <string>
#include <vector>

#ifdef __CUDACC__
#define SUPPORT_HOST_DEVICE __host__ __device__
#else
#define SUPPORT_HOST_DEVICE
#endif

namespace support {

// The `index`th random number of `seed`, strictly between 0 and 1 (SplitMix64).
SUPPORT_HOST_DEVICE inline double random_fraction(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t bits = seed * 0xD6E8FEB86659FD93 + (index + 1) * 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return (static_cast<double>((bits ^ bits >> 31) >> 12) + 0.5) * 0x1p-52;
}

// One distribution of lengths.
struct length_law {
  enum family { uniform, log_normal, power_law };

  family kind = uniform;
  double scale = 0;   // the least length; for log_normal, the median
  double spread = 0;  // the greatest length; the logarithm's deviation; the tail's exponent

  // The share of rows that have at most `length` elements.
  SUPPORT_HOST_DEVICE double share_up_to(double length) const {
    const double limit = length + 1;  // a continuous length is rounded down
    if (kind == log_normal) return erfc(log(scale / limit) / (spread * sqrt(2.0))) / 2;
    if (limit <= scale) return 0;
    if (kind == power_law) return 1 - pow(scale / limit, spread);
    return fmin((limit - scale) / (spread + 1 - scale), 1.0);
  }

  std::string description() const {
    std::ostringstream text;
    const auto whole = static_cast<std::uint64_t>(scale);
    text.precision(2);
    if (kind == log_normal) {
      text << "log-normal around " << whole << " (sigma " << spread << ")";
    } else if (kind == power_law) {
      text << "power law from " << whole << " (exponent " << spread << ")";
    } else {
      text << whole;
      if (spread != scale) text << " to " << static_cast<std::uint64_t>(spread);
    }
    return text.str();
  }
};

// Empty rows, and two laws for the others.
struct length_mixture {
  length_law common;
  length_law rare = {};
  double rare_share = 0;  // of the rows that are not left empty
  double empty_share = 0;

  SUPPORT_HOST_DEVICE double share_up_to(double length) const {
    const double filled = (1 - rare_share) * common.share_up_to(length) + rare_share * rare.share_up_to(length);
    return empty_share + (1 - empty_share) * filled;
  }

  // The length that `share` of the rows do not pass, when longer rows are cut at `cap`.
  SUPPORT_HOST_DEVICE std::uint32_t quantile(double share, std::uint32_t cap) const {
    std::uint32_t low = 0, high = cap;
    while (low < high) {
      const std::uint32_t middle = low + (high - low) / 2;
      if (share_up_to(middle) < share) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  // The sum, over all lengths, of the share of rows that are longer. Growing steps keep it quick for any cap.
  double mean(std::uint32_t cap) const {
    constexpr std::uint64_t steps_per_doubling = 256;
    double sum = 0;
    for (std::uint64_t length = 0, step = 1; length < cap; length += step) {
      step = std::min(length / steps_per_doubling + 1, cap - length);
      sum += static_cast<double>(step) * (1 - share_up_to(static_cast<double>(length)));
    }
    return sum;
  }

  std::string description() const {
    std::string text = common.description();
    if (rare_share > 0) text += " with 1 in " + std::to_string(std::lround(1 / rare_share)) + " " + rare.description();
    if (empty_share > 0) text += ", " + std::to_string(std::lround(100 * empty_share)) + "% empty";
    return text;
  }
};

struct shape {
  enum row_order {
    shuffled,
    ascending,
    descending,
    switching,    // rows of `first`, then rows of `second`
    alternating,  // the same, in every `period` rows
    drifting,     // ever more of the rows are of `second`
  };
  static constexpr int orders = drifting + 1;

  length_mixture first;
  std::uint32_t cap = 0;  // no row is longer
  row_order order = shuffled;
  std::uint64_t seed = 0;

  // For the orders that change along the column.
  length_mixture second = {};
  double second_share = 0;
  std::size_t period = 1;

  // The length of `row` in a column of `rows`.
  SUPPORT_HOST_DEVICE std::uint32_t length(std::size_t row, std::size_t rows) const {
    const double position = (static_cast<double>(row) + 0.5) / static_cast<double>(rows);
    if (order == ascending) return first.quantile(position, cap);
    if (order == descending) return first.quantile(1 - position, cap);
    return (is_second(row, position) ? second : first).quantile(random_fraction(seed, 2 * row), cap);
  }

  double mean_length() const { return (1 - second_share) * first.mean(cap) + second_share * second.mean(cap); }

  // How many rows hold about `elements`, within 1 and `most_rows`.
  std::size_t rows_for(std::size_t elements, std::size_t most_rows) const {
    const double rows = static_cast<double>(elements) / mean_length();
    return rows < static_cast<double>(most_rows) ? std::max<std::size_t>(static_cast<std::size_t>(rows), 1) : most_rows;
  }

  std::vector<std::size_t> lengths(std::size_t rows) const {
    std::vector<std::size_t> all(rows);
    for (std::size_t row = 0; row < rows; ++row) all[row] = length(row, rows);
    return all;
  }

  std::string description() const {
    std::string text = first.description();
    switch (order) {
      case ascending:
        return text + ", ascending";
      case descending:
        return text + ", descending";
      case switching:
        return text + "; then " + second.description();
      case alternating:
        return text + "; in every " + std::to_string(period) + " rows a run of " + second.description();
      case drifting:
        return text + "; drifting to " + second.description();
      default:
        return text;
    }
  }

 private:
  SUPPORT_HOST_DEVICE bool is_second(std::size_t row, double position) const {
    if (order == shuffled) return false;
    if (order == switching) return position > 1 - second_share;
    if (order == alternating) return static_cast<double>(row % period) < second_share * static_cast<double>(period);
    // This power of the position has the mean `second_share`.
    return random_fraction(seed, 2 * row + 1) < pow(position, 1 / second_share - 1);
  }
};

// Draws shapes whose rows have at most `cap` elements. One seed always gives the same series.
class shape_generator {
 public:
  shape_generator(std::uint64_t seed, std::uint32_t cap) : seed_(seed), cap_(cap) {}

  shape next() {
    constexpr double ordered_chance = 0.6, least_period = 100, most_period = 100000;
    shape drawn{mixture(), cap_};
    drawn.seed = seed_ << 32 | draws_;
    if (chance(ordered_chance)) drawn.order = static_cast<shape::row_order>(between(1, shape::orders));
    if (drawn.order >= shape::switching) {
      drawn.second = mixture();
      drawn.period = static_cast<std::size_t>(log_between(least_period, most_period));
      // Both parts get about as many elements, so that neither hides the other.
      const double first_mean = drawn.first.mean(cap_) + 1, second_mean = drawn.second.mean(cap_) + 1;
      const double one_row = 1 / static_cast<double>(drawn.period);
      const double share = first_mean / (first_mean + second_mean);
      drawn.second_share = std::clamp(std::round(share / one_row) * one_row, one_row, 1 - one_row);
    }
    return drawn;
  }

 private:
  double between(double low, double high) { return low + (high - low) * random_fraction(seed_, draws_++); }
  double log_between(double low, double high) { return std::exp(between(std::log(low), std::log(high))); }
  bool chance(double share) { return between(0, 1) < share; }

  // A law whose scale is from `least` to `most`, with each order of magnitude as likely.
  length_law law(double least, double most) {
    const double scale = std::round(log_between(std::min(least, most), most));
    const double choice = between(0, 1);
    if (choice < 0.1) return {length_law::uniform, scale, scale};
    if (choice < 0.3) return {length_law::uniform, 0, scale};
    if (choice < 0.5) return {length_law::uniform, std::floor(between(0, scale)), scale};
    // The tails of these two reach well past their scale.
    const double start = std::ceil(scale / 4);
    if (choice < 0.75) return {length_law::log_normal, start, between(0.3, 1.8)};
    return {length_law::power_law, start, between(0.8, 2.5)};
  }

  length_mixture mixture() {
    constexpr double least_scale = 8, rare_chance = 0.5, empty_chance = 0.25;
    length_mixture drawn{law(least_scale, cap_)};
    if (chance(rare_chance)) {
      drawn.rare = law(std::max(least_scale, cap_ / 64.0), cap_);
      drawn.rare_share = 1 / std::round(log_between(2, 2000));
    }
    if (chance(empty_chance)) drawn.empty_share = between(0.1, 0.95);
    return drawn;
  }

  std::uint64_t seed_, draws_ = 0;
  std::uint32_t cap_;
};

}  // namespace support
