// f16 and bf16 arithmetic, alone and in pairs. It is done in double precision and rounded once.
#include <algorithm>
#include <cmath>

#include "executor/instructions/instructions.hpp"
#include "executor/instructions/lanes.hpp"
#include "executor/instructions/soft_float.hpp"
#include "executor/lowering/builder.hpp"

namespace warpmem::executor {
namespace {

enum class operation : std::uint8_t { abs, neg, ex2, tanh, add, sub, mul, min, max, fma };
constexpr std::string_view operation_names[] = {"abs", "neg", "ex2", "tanh", "add", "sub", "mul", "min", "max", "fma"};

unsigned source_count(operation what) { return what == operation::fma ? 3 : what >= operation::add ? 2 : 1; }

struct half_settings {
  data_type of;
  operation what;
  bool flushes, saturates, relu, keeps_nan;
};

exact_number exactly(double value) { return decode(std::bit_cast<std::uint64_t>(value), f64); }

// The sum's rounding error becomes a sticky bit, so that rounding again to 16 bits is rounding once.
exact_number exact_sum(double a, double b) {
  const double sum = a + b;
  const double b_part = sum - a;
  const double error = (a - (sum - b_part)) + (b - b_part);
  exact_number result = exactly(sum);
  if (result.kind != exact_number::form::finite || error == 0) return result;
  result.significand = result.significand * 4 + ((error < 0) == result.is_negative ? 1 : -1);
  result.exponent -= 2;
  return result;
}

exact_number evaluate(const half_settings& how, double a, double b, double c) {
  switch (how.what) {
    case operation::abs:
      return exactly(std::fabs(a));
    case operation::neg:
      return exactly(-a);
    case operation::ex2:
      return exactly(std::exp2(a));
    case operation::tanh:
      return exactly(std::tanh(a));
    case operation::add:
      return exact_sum(a, b);
    case operation::sub:
      return exact_sum(a, -b);
    case operation::mul:
      return exactly(a * b);
    case operation::fma:
      return exact_sum(a * b, c);
    default:
      if (std::isnan(a) || std::isnan(b)) return exactly(std::isnan(a) == how.keeps_nan ? a : b);
      return exactly((a == b ? std::signbit(a) : a < b) == (how.what == operation::min) ? a : b);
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

struct widen_settings {
  data_type of;
  std::uint8_t shift;
  bool flushes;
};

const op* widen(warp& w, const op& o, lane_mask lanes) {
  const auto how = unpack<widen_settings>(o);
  for (const unsigned lane : lanes_of{lanes}) {
    const std::uint32_t bits = w.values<std::uint32_t>(o.arg[1])[lane] >> how.shift & 0xffff;
    w.values<std::uint32_t>(o.arg[0])[lane] = encode(decode(bits, how.of, how.flushes), f32, rounding::nearest_even);
  }
  return &o + 1;
}

}  // namespace

slot half_to_float(builder& b, slot value, data_type of, unsigned element) {
  return b.compute(widen, f32, {value},
                   pack(widen_settings{of.element(), static_cast<std::uint8_t>(16 * element), b.has("ftz")}));
}

void lower_half_arithmetic(builder& b) {
  const data_type of = b.type();
  const auto what = static_cast<operation>(std::ranges::find(operation_names, b.source.opcode) - operation_names);
  std::array<slot, 3> sources{};
  for (unsigned i = 0; i < source_count(what); ++i) sources[i] = b.in_raw(i + 1, of);
  b.emit(half_arithmetic, {b.out(0, of), sources[0], sources[1], sources[2]},
         pack(half_settings{of, what, b.has("ftz"), b.has("sat"), b.has("relu"), b.has("NaN")}));
}

}  // namespace warpmem::executor
