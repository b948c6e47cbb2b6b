// f16 and bf16 arithmetic, alone and in pairs. It is done in a wider type, so that the result is rounded as if once.
#include <algorithm>
#include <cmath>

#include "executor/instructions/half_bits.hpp"
#include "executor/instructions/instructions.hpp"
#include "executor/instructions/soft_float.hpp"
#include "executor/machine/lanes.hpp"

namespace warpmem::executor {
namespace {

enum class half_operation : std::uint8_t { abs, neg, ex2, tanh, add, sub, mul, min, max, fma };
constexpr std::string_view operation_names[] = {"abs", "neg", "ex2", "tanh", "add", "sub", "mul", "min", "max", "fma"};

unsigned source_count(half_operation what) {
  return what == half_operation::fma ? 3 : what >= half_operation::add ? 2 : 1;
}

struct half_settings {
  data_type of;
  half_operation what;
  bool flushes, saturates, relu, keeps_nan;
};

exact_number exactly(double value) { return decode(std::bit_cast<std::uint64_t>(value), f64); }

// What rounding took from a + b.
double sum_error(double a, double b) {
  const double sum = a + b;
  const double b_part = sum - a;
  return (a - (sum - b_part)) + (b - b_part);
}

// The sum's rounding error becomes a sticky bit, so that rounding again to 16 bits is rounding once.
exact_number exact_sum(double a, double b) {
  const double sum = a + b, error = sum_error(a, b);
  exact_number result = exactly(sum);
  if (result.kind != exact_number::form::finite || error == 0) return result;
  result.significand = result.significand * 4 + ((error < 0) == result.is_negative ? 1 : -1);
  result.exponent -= 2;
  return result;
}

exact_number evaluate(const half_settings& how, double a, double b, double c) {
  switch (how.what) {
    case half_operation::abs:
      return exactly(std::fabs(a));
    case half_operation::neg:
      return exactly(-a);
    case half_operation::ex2:
      return exactly(std::exp2(a));
    case half_operation::tanh:
      return exactly(std::tanh(a));
    case half_operation::add:
      return exact_sum(a, b);
    case half_operation::sub:
      return exact_sum(a, -b);
    case half_operation::mul:
      return exactly(a * b);
    case half_operation::fma:
      return exact_sum(a * b, c);
    default:
      if (std::isnan(a) || std::isnan(b)) return exactly(std::isnan(a) == how.keeps_nan ? a : b);
      return exactly((a == b ? std::signbit(a) : a < b) == (how.what == half_operation::min) ? a : b);
  }
}

const op* half_arithmetic(warp& w, const op& o, lane_mask lanes) {
  const auto how = unpack<half_settings>(o);
  const data_type element = how.of.element();
  for (const unsigned lane : lanes_of{lanes}) {
    std::uint32_t packed = 0;
    for (unsigned shift = 0; shift < how.of.bits; shift += 16) {
      std::array<double, 3> in{};
      for (unsigned i = 0; i < source_count(how.what); ++i) {
        in[i] = to_double(decode(w.values<std::uint32_t>(o.arg[i + 1])[lane] >> shift & 0xffff, element, how.flushes));
      }
      exact_number result = evaluate(how, in[0], in[1], in[2]);
      const bool is_nan = result.kind == exact_number::form::nan;
      if (how.saturates && to_double(result) > 1) result = exactly(1);
      if ((how.saturates && is_nan) || ((how.saturates || how.relu) && result.is_negative && !is_nan)) result = {};
      packed |= encode(how.flushes ? flush_tiny(result, element, rounding::nearest_even) : result, element,
                       rounding::nearest_even)
                << shift;
    }
    w.values<std::uint32_t>(o.arg[0])[lane] = packed;
  }
  return &o + 1;
}

// The same in a float: an inexact result is the neighbour whose last bit is set.
[[gnu::always_inline]] inline float multiply_add_to_odd(float a, float b, float c) {
  const double product = double{a} * b, sum = product + c;
  const auto nearest = static_cast<float>(sum);
  const double error = (sum - nearest) + sum_error(product, c);
  const auto direction = static_cast<float>(std::copysign(error < 0 || error > 0 ? 1.0 : 0.0, error * sum));
  const auto bits = std::bit_cast<std::uint32_t>(nearest);
  const bool is_inexact = direction != 0 && std::fabs(nearest) < INFINITY;
  return std::bit_cast<float>(is_inexact ? (bits - (direction < 0 ? 1 : 0)) | 1 : bits);
}

// The forms with no modifier, in float. It has over twice the precision, so a sum or a product may be rounded twice.
template <class Format, half_operation What, bool IsPair>
[[gnu::always_inline]] inline std::uint32_t plain(std::uint32_t a, std::uint32_t b, std::uint32_t c) {
  const float x = Format::widen(a), y = Format::widen(b);
  const std::uint32_t low = Format::narrow(What == half_operation::add   ? x + y
                                           : What == half_operation::sub ? x - y
                                           : What == half_operation::mul ? x * y
                                                                         : multiply_add_to_odd(x, y, Format::widen(c)));
  if constexpr (IsPair) return low | plain<Format, What, false>(a >> 16, b >> 16, c >> 16) << 16;
  return low;
}

template <class Format, bool IsPair>
handler plain_handler(half_operation what) {
  using enum half_operation;
  if (what == add) return each_lane<plain<Format, add, IsPair>>;
  if (what == sub) return each_lane<plain<Format, sub, IsPair>>;
  if (what == mul) return each_lane<plain<Format, mul, IsPair>>;
  return what == fma ? each_lane<plain<Format, fma, IsPair>> : nullptr;
}

template <class Format, bool Flushes>
float element_as_float(std::uint32_t pair, std::uint32_t shift) {
  const float value = Format::widen(pair >> (shift & 16));
  return Flushes && std::fabs(value) < 0x1p-14F ? 0 : value;
}

}  // namespace

slot half_to_float(builder& b, slot value, data_type of, unsigned element) {
  const handler run = of.kind == data_type::family::bfloat ? each_lane<element_as_float<bf16_bits, false>>
                      : b.has("ftz")                       ? each_lane<element_as_float<f16_bits, true>>
                                                           : each_lane<element_as_float<f16_bits, false>>;
  return b.compute(run, f32, {value, b.constant(16 * element, u32)});
}

void lower_half_arithmetic(builder& b) {
  const data_type of = b.type();
  const auto what = static_cast<half_operation>(std::ranges::find(operation_names, b.source.opcode) - operation_names);
  std::array<slot, 3> sources{};
  for (unsigned i = 0; i < sources.size(); ++i) sources[i] = i < source_count(what) ? b.in_raw(i + 1, of) : sources[0];
  const auto find_plain = of.kind == data_type::family::bfloat
                              ? (of.count == 2 ? plain_handler<bf16_bits, true> : plain_handler<bf16_bits, false>)
                              : (of.count == 2 ? plain_handler<f16_bits, true> : plain_handler<f16_bits, false>);
  const handler fast = b.which({"ftz", "sat", "relu"}) < 0 ? find_plain(what) : nullptr;
  const std::int64_t how = pack(half_settings{of, what, b.has("ftz"), b.has("sat"), b.has("relu"), b.has("NaN")});
  if (b.has("xorsign") || b.has("abs")) {
    const slot extreme =
        b.compute(half_arithmetic, of, {without_sign(b, sources[0], of), without_sign(b, sources[1], of)}, how);
    return emit_xorsign(b, b.out(0, of), extreme, sources[0], sources[1], of);
  }
  b.emit(fast != nullptr ? fast : half_arithmetic, {b.out(0, of), sources[0], sources[1], sources[2]}, how);
}

}  // namespace warpmem::executor
