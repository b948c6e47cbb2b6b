#include "executor/instructions/soft_float.hpp"

#include <algorithm>
#include <bit>

namespace warpmem::executor {
namespace {

using form = exact_number::form;

struct format {
  int exponent_bits, fraction_bits;
  int padding = 0;  // unused low bits
  [[nodiscard]] int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  [[nodiscard]] int sign_position() const { return exponent_bits + fraction_bits; }
  [[nodiscard]] std::uint64_t infinity() const { return ((std::uint64_t{1} << exponent_bits) - 1) << fraction_bits; }
  [[nodiscard]] std::uint64_t all_ones() const { return (std::uint64_t{1} << sign_position()) - 1; }
};

format format_of(data_type type) {
  if (type.kind == data_type::family::bfloat) return {8, 7};
  if (type.kind == data_type::family::tf32) return {8, 10, 13};
  if (type.kind == data_type::family::e4m3) return {4, 3};
  if (type.kind == data_type::family::e5m2) return {5, 2};
  return type.bits == 16 ? format{5, 10} : type.bits == 32 ? format{8, 23} : format{11, 52};
}

std::uint64_t shift_and_round(std::uint64_t value, int shift, bool is_negative, rounding mode) {
  if (shift <= 0) return value << -shift;
  const std::uint64_t kept = shift < 64 ? value >> shift : 0;
  const std::uint64_t lost = shift <= 64 ? value << (64 - shift) : std::uint64_t{value != 0};
  constexpr std::uint64_t half = std::uint64_t{1} << 63;
  switch (mode) {
    case rounding::nearest_even:
      return kept + (lost > half || (lost == half && (kept & 1) != 0));
    case rounding::nearest_away:
      return kept + (lost >= half);
    default:
      return kept + (lost != 0 && mode == (is_negative ? rounding::down : rounding::up));
  }
}

}  // namespace

exact_number decode(std::uint64_t bits, data_type of, bool flushes) {
  const format shape = format_of(of);
  bits >>= shape.padding;
  const bool is_negative = (bits >> shape.sign_position() & 1) != 0;
  const std::uint64_t magnitude = bits & shape.all_ones();
  const std::uint64_t unit = std::uint64_t{1} << shape.fraction_bits;
  const std::uint64_t fraction = magnitude & (unit - 1);
  // e4m3 has no infinity, and one NaN.
  if (magnitude >= (of.kind == data_type::family::e4m3 ? shape.all_ones() : shape.infinity())) {
    return {fraction == 0 ? form::infinite : form::nan, is_negative, 0, fraction << (64 - shape.fraction_bits)};
  }
  const int field = static_cast<int>(magnitude >> shape.fraction_bits);
  const std::uint64_t significand = field != 0 ? unit | fraction : flushes ? 0 : fraction;
  return {form::finite, is_negative, std::max(field, 1) - shape.bias() - shape.fraction_bits, significand};
}

std::uint64_t encode_nan(const exact_number& value, data_type as) {
  const format shape = format_of(as);
  const std::uint64_t payload = (value.significand | std::uint64_t{1} << 63) >> (64 - shape.fraction_bits);
  return std::uint64_t{value.is_negative} << shape.sign_position() | shape.infinity() | payload;
}

std::uint64_t encode(const exact_number& value, data_type as, rounding mode, bool stays_finite) {
  const format shape = format_of(as);
  const std::uint64_t sign = std::uint64_t{value.is_negative} << shape.sign_position();
  if (value.kind == form::nan) return as == f64 ? encode_nan(value, as) : shape.all_ones() << shape.padding;
  const std::uint64_t largest = (as.kind == data_type::family::e4m3 ? shape.all_ones() : shape.infinity()) - 1;
  std::uint64_t magnitude = 0;
  if (value.kind == form::infinite) {
    magnitude = stays_finite ? largest : largest + 1;
  } else if (value.significand != 0) {
    const int top = value.exponent + static_cast<int>(std::bit_width(value.significand)) - 1;
    const int field = std::max(top + shape.bias(), 1);
    const int shift = field - shape.bias() - shape.fraction_bits - value.exponent;
    // The leading bit, and any carry out of it, add themselves to the exponent field.
    magnitude = (static_cast<std::uint64_t>(std::min(field, 1 << shape.exponent_bits) - 1) << shape.fraction_bits) +
                shift_and_round(value.significand, shift, value.is_negative, mode);
    if (magnitude > largest) {
      const bool goes_inward =
          mode == rounding::toward_zero || mode == (value.is_negative ? rounding::up : rounding::down);
      magnitude = goes_inward || stays_finite ? largest : largest + 1;
    }
  }
  return (sign | magnitude) << shape.padding;
}

exact_number flush_tiny(exact_number value, data_type as, rounding mode) {
  if (value.kind != form::finite) return value;
  const format shape = format_of(as);
  const int extra_bits = static_cast<int>(std::bit_width(value.significand)) - shape.fraction_bits - 1;
  const std::uint64_t rounded = shift_and_round(value.significand, extra_bits, value.is_negative, mode);
  if (value.exponent + extra_bits + static_cast<int>(std::bit_width(rounded)) - 1 < 1 - shape.bias())
    value.significand = 0;
  return value;
}

exact_number round_to_integer(exact_number value, rounding mode) {
  if (value.kind != form::finite || value.exponent >= 0) return value;
  value.significand = shift_and_round(value.significand, -value.exponent, value.is_negative, mode);
  value.exponent = 0;
  return value;
}

double to_double(const exact_number& value) {
  return std::bit_cast<double>(encode(value, f64, rounding::nearest_even));
}

std::uint64_t encode_nearest(double value, data_type as) {
  return encode(decode(std::bit_cast<std::uint64_t>(value), f64), as, rounding::nearest_even);
}

}  // namespace warpmem::executor
