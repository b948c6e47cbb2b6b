#include "executor/instructions/matrix_arithmetic.hpp"

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <cstring>

#include "executor/instructions/half_bits.hpp"

namespace warpmem::executor {
namespace {

using std::int32_t, std::uint32_t, std::uint64_t;
using method = product_form::method;

// A product is computed this many columns at a time, which is one of the host's vectors.
constexpr unsigned strip = matrix_layout::block_columns;
using strip_floats = float __attribute__((vector_size(strip * sizeof(float))));
using strip_integers = int32_t __attribute__((vector_size(strip * sizeof(int32_t))));

constexpr unsigned max_b_strip = max_product_depth * strip, max_d_strip = max_product_rows * strip;
constexpr int float_bias = 127, float_fraction_bits = 23;
constexpr uint32_t canonical_nan = 0x7fffffff;

// The raw bits of `count` elements, from the one at `first` in the layout's order.
void gather_elements(const matrix_layout& layout, const std::byte* bytes, unsigned first, unsigned count,
                     uint32_t* __restrict into) {
  if (bytes == nullptr) return void(std::fill_n(into, count, 0));
  const uint32_t* offsets = layout.offsets.data() + first;
  const uint32_t mask = UINT32_MAX >> (32 - layout.bits);
  for (unsigned i = 0; i < count; ++i)
    std::memcpy(into + i, bytes + offsets[i] / 32 * sizeof(uint32_t), sizeof(uint32_t));
  for (unsigned i = 0; i < count; ++i) into[i] = into[i] >> offsets[i] % 32 & mask;
}

void scatter_elements(const matrix_layout& layout, std::byte* bytes, unsigned first, unsigned count,
                      const uint32_t* from) {
  const uint32_t* offsets = layout.offsets.data() + first;
  if (layout.bits == 16) {
    for (unsigned i = 0; i < count; ++i) std::memcpy(bytes + offsets[i] / 8, from + i, sizeof(std::uint16_t));
  } else {
    for (unsigned i = 0; i < count; ++i) std::memcpy(bytes + offsets[i] / 8, from + i, sizeof(uint32_t));
  }
}

float widen_sum(uint32_t bits, data_type of) { return of == f16 ? f16_bits::widen(bits) : std::bit_cast<float>(bits); }

uint32_t narrow_sum(float value, data_type as) {
  return as == f16 ? f16_bits::narrow(value) : std::isnan(value) ? canonical_nan : std::bit_cast<uint32_t>(value);
}

// Floats as a tensor core takes them apart: a subnormal is not normalised. Zeros, infinities and NaNs have a
// significand of 0, and an exponent that loses or wins against every other.
template <unsigned Size>
struct split_floats {
  static constexpr int32_t zero_exponent = -(1 << 10), special_exponent = 1 << 13;

  // An infinity, a NaN, or a finite number with the right sign.
  [[nodiscard]] float stand_in(unsigned i) const {
    if (exponent[i] < special_exponent) return significand[i];
    return exponent[i] == special_exponent ? std::copysign(INFINITY, significand[i]) : NAN;
  }

  alignas(64) std::array<float, Size> significand;
  alignas(64) std::array<int32_t, Size> exponent;
};
using split_sums = split_floats<max_d_strip>;

void split_elements(const uint32_t* __restrict raw, unsigned count, data_type of, bool negates,
                    float* __restrict significands, int32_t* __restrict exponents) {
  using enum data_type::family;
  constexpr unsigned ignored_by_tf32 = 13;
  const unsigned exponent_bits = of.kind == e4m3 ? 4 : of.kind == e5m2 || of == f16 ? 5 : 8;
  const unsigned ignored = of.kind == tf32 ? ignored_by_tf32 : 0, fraction_bits = of.bits - 1 - exponent_bits - ignored;
  const int32_t one = 1 << fraction_bits, top = (1 << exponent_bits) - 1, bias = top / 2;
  // e4m3 has no infinity, and only its largest pattern is a NaN.
  const int32_t infinity = top * one, first_special = of.kind == e4m3 ? infinity + (one - 1) : infinity;
  const float unit = 1.0F / static_cast<float>(one);
  const uint32_t flip = negates ? 1 : 0, sign_position = of.bits - 1;
  for (unsigned i = 0; i < count; ++i) {
    const auto magnitude = static_cast<int32_t>(raw[i] >> ignored) & (infinity + (one - 1));
    const int32_t field = std::max(magnitude >> fraction_bits, 1);
    const bool is_special = magnitude >= first_special;
    const float size = static_cast<float>(is_special ? 0 : magnitude - (field - 1) * one) * unit;
    significands[i] = std::bit_cast<float>(std::bit_cast<uint32_t>(size) | (raw[i] >> sign_position ^ flip) << 31);
    exponents[i] = is_special       ? split_sums::special_exponent + (magnitude - infinity)
                   : magnitude == 0 ? split_sums::zero_exponent
                                    : field - bias;
  }
}

// As f16, the subnormals of e4m3 are normal.
void normalise_elements(unsigned count, float* __restrict significands, int32_t* __restrict exponents) {
  for (unsigned i = 0; i < count; ++i) {
    const auto bits = std::bit_cast<int32_t>(significands[i]);
    const int32_t shift = significands[i] == 0 ? 0 : (bits >> float_fraction_bits & 0xff) - float_bias;
    significands[i] = std::bit_cast<float>(bits - shift * (1 << float_fraction_bits));
    exponents[i] += shift;
  }
}

// A strip's exact sums, each of which is (low + high) * 2^(exponent - fraction_bits). One integer could overflow.
struct strip_totals {
  alignas(64) std::array<int32_t, max_d_strip> low, high, exponent;
};

void round_totals(const product_form& form, data_type as, const strip_totals& totals, unsigned count,
                  uint32_t* __restrict into) {
  constexpr int double_bias = 1023, double_fraction_bits = 52, reach = 500;
  const int32_t fraction_bits = static_cast<int32_t>(form.fraction_bits);
  const uint32_t inexact_mark = as == f16 ? 1 : 0;
  const uint32_t kept = as == f16 ? UINT32_MAX : UINT32_MAX << std::max(float_fraction_bits - fraction_bits, 0);
  for (unsigned i = 0; i < count; ++i) {
    const int32_t exponent = std::min(totals.exponent[i], reach) - fraction_bits + double_bias;
    const double scale = std::bit_cast<double>(uint64_t{static_cast<uint32_t>(exponent)} << double_fraction_bits);
    const double exact = (static_cast<double>(totals.low[i]) + totals.high[i]) * scale;
    const auto nearest = static_cast<float>(exact);
    const double excess = std::fabs(exact) >= 0x1p128 ? 0 : std::fabs(double{nearest}) - std::fabs(exact);
    const auto direction = static_cast<float>(excess > 0 ? 1.0 : excess < 0 ? -1.0 : 0.0);
    // Towards zero. For f16 the last bit then says whether anything was lost, so that rounding again is rounding once.
    into[i] =
        ((std::bit_cast<uint32_t>(nearest) - (direction > 0 ? 1 : 0)) | (direction != 0 ? inexact_mark : 0)) & kept;
  }
  for (unsigned i = 0; as == f16 && i < count; ++i) into[i] = f16_bits::narrow(std::bit_cast<float>(into[i]));
  const uint32_t negative_zero = 1U << (as.bits - 1);
  for (unsigned i = 0; i < count; ++i) into[i] = into[i] == negative_zero ? 0 : into[i];
}

class fused_product {
 public:
  fused_product(const product_form& form, const uint32_t* a)
      : form_(form), rows_(form.a.rows), length_(form.a.columns) {
    split_factors(a, rows_ * length_, form.a_type, form.negates, a_.significand.data(), a_.exponent.data());
  }

  void add_strip(const uint32_t* b, uint32_t* sums) {
    split_factors(b, length_ * strip, form_.b_type, false, b_.significand.data(), b_.exponent.data());
    const std::span all(sums, std::size_t{rows_} * strip);
    if (form_.how == method::widened) {
      std::array<uint32_t, max_d_strip> products{};
      add_steps(products.data(), form_.d_type);
      for (unsigned i = 0; i < all.size(); ++i) {
        sums[i] = narrow_sum(widen_sum(products[i], form_.d_type) + widen_sum(sums[i], form_.c_type), form_.d_type);
      }
    } else if (form_.c_type == form_.d_type) {
      add_steps(sums, form_.d_type);
    } else {
      // Only wmma may mix the two types. It converts before or after a product in f32.
      for (uint32_t& each : all) each = std::bit_cast<uint32_t>(widen_sum(each, form_.c_type));
      add_steps(sums, f32);
      for (uint32_t& each : all) each = narrow_sum(std::bit_cast<float>(each), form_.d_type);
    }
  }

 private:
  void split_factors(const uint32_t* raw, unsigned count, data_type of, bool negates, float* significands,
                     int32_t* exponents) const {
    split_elements(raw, count, of, negates, significands, exponents);
    if (form_.how == method::widened && of.kind == data_type::family::e4m3) {
      normalise_elements(count, significands, exponents);
    }
  }

  void add_steps(uint32_t* sums, data_type of) {
    const unsigned count = rows_ * strip;
    for (unsigned first = 0; first < length_; first += form_.depth) {
      split_elements(sums, count, of, false, c_.significand.data(), c_.exponent.data());
      for (unsigned row = 0; row < rows_; ++row) add_row(row, first);
      round_totals(form_, of, totals_, count, sums);
      constexpr int32_t least_special = split_sums::special_exponent / 2;
      int32_t largest = 0;
      for (unsigned i = 0; i < count; ++i) largest = std::max(largest, totals_.exponent[i]);
      for (unsigned i = 0; largest >= least_special && i < count; ++i) {
        if (totals_.exponent[i] >= least_special) sums[i] = narrow_sum(special_sum(i, first), of);
      }
    }
  }

  // Each term is cut, towards zero, to a multiple of one unit that the largest exponent sets.
  void add_row(unsigned row, unsigned first) {
    const float* a_significands = &a_.significand[row * length_ + first];
    const int32_t* a_exponents = &a_.exponent[row * length_ + first];
    const auto* b_significands = reinterpret_cast<const strip_floats*>(b_.significand.data()) + first;
    const auto* b_exponents = reinterpret_cast<const strip_integers*>(b_.exponent.data()) + first;
    const auto of_row = [row](auto& array) { return reinterpret_cast<strip_integers*>(array.data()) + row; };
    const unsigned depth = form_.depth;

    constexpr int32_t least_exponent = -133;
    strip_integers largest = *of_row(c_.exponent);
    largest = largest > least_exponent ? largest : strip_integers{} + least_exponent;
#pragma GCC unroll 4
    for (unsigned k = 0; k < depth; ++k) {
      const strip_integers own = b_exponents[k] + a_exponents[k];
      largest = own > largest ? own : largest;
    }
    const strip_integers bias = float_bias + static_cast<int32_t>(form_.fraction_bits) - largest;
    const auto add_term = [&](strip_integers& total, const strip_floats& significand, const strip_integers& exponent) {
      const strip_integers field = exponent + bias, negligible = strip_integers{} + float_bias / 2;
      const strip_integers scale = (field > negligible ? field : negligible) << float_fraction_bits;
      total += __builtin_convertvector(significand * reinterpret_cast<strip_floats>(scale), strip_integers);
    };
    strip_integers low{}, high{};
    add_term(low, reinterpret_cast<const strip_floats*>(c_.significand.data())[row], *of_row(c_.exponent));
#pragma GCC unroll 2
    for (unsigned k = 0; k < depth; k += 2) {
      add_term(low, b_significands[k] * a_significands[k], b_exponents[k] + a_exponents[k]);
      add_term(high, b_significands[k + 1] * a_significands[k + 1], b_exponents[k + 1] + a_exponents[k + 1]);
    }
    *of_row(totals_.low) = low;
    *of_row(totals_.high) = high;
    *of_row(totals_.exponent) = largest;
  }

  [[nodiscard]] float special_sum(unsigned i, unsigned first) const {
    float sum = c_.stand_in(i);
    for (unsigned k = first; k < first + form_.depth; ++k) {
      sum += a_.stand_in(i / strip * length_ + k) * b_.stand_in(k * strip + i % strip);
    }
    return sum;
  }

  const product_form& form_;
  unsigned rows_, length_;
  split_floats<max_a_elements> a_;
  split_floats<max_b_strip> b_;
  split_sums c_;
  strip_totals totals_;
};

void add_scalar_strip(const product_form& form, const uint32_t* a, const uint32_t* b, uint32_t* sums) {
  const unsigned length = form.a.columns;
  for (unsigned i = 0; i < form.a.rows * strip; ++i) {
    const auto term = [&](unsigned k) {
      return f16_bits::widen(a[i / strip * length + k]) * f16_bits::widen(b[k * strip + i % strip]);
    };
    // In the order of the code that ptxas puts in its place.
    const float c = widen_sum(sums[i], form.c_type);
    const float sum = form.d_type == f16 ? c + (term(0) + term(1)) + (term(2) + term(3))
                                         : 0.0F + term(0) + term(1) + term(2) + term(3) + c;
    sums[i] = narrow_sum(sum, form.d_type);
  }
}

void add_integer_strip(const product_form& form, const uint32_t* a, const uint32_t* b, uint32_t* sums) {
  const auto sign_of = [](data_type of) { return of.is_signed() ? 1 << (of.bits - 1) : 0; };
  const int32_t a_sign = sign_of(form.a_type), b_sign = sign_of(form.b_type);
  const unsigned length = form.a.columns;
  for (unsigned row = 0; row < form.a.rows; ++row, a += length, sums += strip) {
    strip_integers totals{};
    for (unsigned k = 0; k < length; ++k) {
      const auto left = static_cast<int32_t>(a[k]);
      const strip_integers right = reinterpret_cast<const strip_integers*>(b)[k];
      if (form.how == method::integer) {
        totals += ((right ^ b_sign) - b_sign) * ((left ^ a_sign) - a_sign);
        continue;
      }
      const strip_integers both = form.how == method::count_and ? right & left : right ^ left;
      for (int bit = 0; bit < 8; ++bit) totals += both >> bit & 1;
    }
    for (unsigned i = 0; i < strip; ++i) {
      const std::int64_t sum = std::int64_t{static_cast<int32_t>(sums[i])} + totals[i];
      sums[i] = form.saturates ? std::clamp<std::int64_t>(sum, INT32_MIN, INT32_MAX) : sum;
    }
  }
}

// Of several NaNs, a GPU keeps the first of B, C and A.
double multiply_add_doubles(double a, double b, double c) {
  constexpr uint64_t quiet = uint64_t{1} << 51, made_up = 0xfff8ULL << 48;
  const double sum = std::fma(a, b, c);
  if (!std::isnan(sum)) return sum;
  const double given = std::isnan(b) ? b : std::isnan(c) ? c : a;
  return std::bit_cast<double>(std::isnan(given) ? std::bit_cast<uint64_t>(given) | quiet : made_up);
}

[[gnu::noinline]] void multiply_doubles(const product_form& form, const std::byte* a, const std::byte* b,
                                        const std::byte* c, std::byte* d) {
  const auto element = [](const matrix_layout& layout, const std::byte* bytes, unsigned row, unsigned column) {
    double value = 0;
    std::memcpy(&value, bytes + layout.offset(row, column) / 8, sizeof value);
    return value;
  };
  for (unsigned row = 0; row < form.d.rows; ++row) {
    for (unsigned column = 0; column < form.d.columns; ++column) {
      double sum = element(form.c, c, row, column);
      for (unsigned k = 0; k < form.a.columns; ++k) {
        sum = multiply_add_doubles(element(form.a, a, row, k), element(form.b, b, k, column), sum);
      }
      std::memcpy(d + form.d.offset(row, column) / 8, &sum, sizeof sum);
    }
  }
}

}  // namespace

void multiply_matrices(const product_form& form, const std::byte* a, const std::byte* b, const std::byte* c,
                       std::byte* d) {
  if (form.how == method::chained) {
    std::fesetround(form.rounding);
    multiply_doubles(form, a, b, c, d);
    std::fesetround(FE_TONEAREST);
    return;
  }
  alignas(64) std::array<uint32_t, max_a_elements> left;
  alignas(64) std::array<uint32_t, max_b_strip> right;
  alignas(64) std::array<uint32_t, max_d_strip> sums;
  const unsigned rows = form.a.rows, length = form.a.columns;
  gather_elements(form.a, a, 0, rows * length, left.data());
  const auto for_each_strip = [&](auto add_strip) {
    for (unsigned column = 0; column < form.d.columns; column += strip) {
      gather_elements(form.b, b, column * length, length * strip, right.data());
      gather_elements(form.c, c, column * rows, rows * strip, sums.data());
      add_strip();
      scatter_elements(form.d, d, column * rows, rows * strip, sums.data());
    }
  };
  if (form.how <= method::widened) {
    fused_product product(form, left.data());
    return for_each_strip([&] { product.add_strip(right.data(), sums.data()); });
  }
  const auto add_strip = form.how == method::scalar ? add_scalar_strip : add_integer_strip;
  for_each_strip([&] { add_strip(form, left.data(), right.data(), sums.data()); });
}

}  // namespace warpmem::executor
