// Exact conversion between the floating-point formats, most of which the host does not have.
#pragma once

#include "executor/machine/data_type.hpp"

namespace warpmem::executor {

enum class rounding : std::uint8_t { nearest_even, toward_zero, down, up, nearest_away };

// significand * 2^exponent. A NaN's significand is its payload, moved to the top.
struct exact_number {
  enum class form : std::uint8_t { finite, infinite, nan };
  form kind = form::finite;
  bool is_negative = false;
  int exponent = 0;
  std::uint64_t significand = 0;
};

// `of` is the type of one element. With `flushes`, a subnormal counts as zero.
exact_number decode(std::uint64_t bits, data_type of, bool flushes = false);
// With `stays_finite`, what would be infinite becomes the largest finite value.
std::uint64_t encode(const exact_number& value, data_type as, rounding mode, bool stays_finite = false);
// A quiet NaN with as much of the payload as fits. encode() keeps a payload only in an f64.
std::uint64_t encode_nan(const exact_number& value, data_type as);
// Zero if the value, rounded to the format's precision, is below its normal range.
exact_number flush_tiny(exact_number value, data_type as, rounding mode);
// A finite result with an exponent of 0 or more.
exact_number round_to_integer(exact_number value, rounding mode);

double to_double(const exact_number& value);
// The bits of the nearest number of a type, such as f16.
std::uint64_t encode_nearest(double value, data_type as);

}  // namespace warpmem::executor
