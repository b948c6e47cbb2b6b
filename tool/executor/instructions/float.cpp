// f32 and f64 arithmetic, on the host's IEEE 754 hardware. The approximate instructions give the nearest result, which
// is within the error that PTX states for them.
#include <algorithm>
#include <cfenv>
#include <cmath>

#include "executor/instructions/instructions.hpp"
#include "executor/machine/lanes.hpp"

namespace warpmem::executor {
namespace {

// A GPU has one f32 NaN. An f64 NaN keeps its payload.
float settle(float value) { return std::isnan(value) ? std::bit_cast<float>(0x7fffffff) : value; }
double settle(double value) { return value; }

// clang-format off
template <class T> T float_add(T a, T b) { return settle(a + b); }
template <class T> T float_subtract(T a, T b) { return settle(a - b); }
template <class T> T float_multiply(T a, T b) { return settle(a * b); }
template <class T> T float_multiply_add(T a, T b, T c) { return settle(std::fma(a, b, c)); }
template <class T> T float_divide(T a, T b) { return settle(a / b); }
template <class T> T reciprocal(T a) { return settle(1 / a); }
template <class T> T root(T a) { return settle(std::sqrt(a)); }
template <class T> T reciprocal_root(T a) { return settle(static_cast<T>(1 / std::sqrt(double{a}))); }
template <class T> T float_absolute(T a) { return std::isnan(a) ? settle(a + a) : std::fabs(a); }
template <class T> T float_negate(T a) { return std::isnan(a) ? settle(a + a) : -a; }
template <class T> T copy_sign(T a, T b) { return std::copysign(b, a); }
float sine(float a) { return settle(std::sin(a)); }
float cosine(float a) { return settle(std::cos(a)); }
float logarithm(float a) { return settle(std::log2(a)); }
float exponential(float a) { return settle(std::exp2(a)); }
float hyperbolic_tangent(float a) { return settle(std::tanh(a)); }
float float_saturate(float a) { return a > 0 ? (a < 1 ? a : 1) : 0; }
// clang-format on

std::uint32_t flush(std::uint32_t a) { return (a & 0x7f800000) == 0 ? a & 0x80000000 : a; }

// With .ftz a result is flushed if, rounded to 24 bits, it is below the normal range. That differs from flushing the
// rounded subnormal when that has gone up to the smallest normal number.
float unless_tiny(float result, double precise) {
  return std::fabs(static_cast<float>(precise * 0x1p32)) < 0x1p-94F ? std::copysign(0.0F, result) : result;
}
float multiply_flushed(float a, float b) { return unless_tiny(float_multiply(a, b), double{a} * b); }
float multiply_add_flushed(float a, float b, float c) {
  return unless_tiny(float_multiply_add(a, b, c), double{a} * b + c);
}
float divide_flushed(float a, float b) { return unless_tiny(float_divide(a, b), double{a} / b); }

// A GPU multiplies by the reciprocal, which is 0 for a huge divisor.
float divide_approximately(float a, float b) {
  return settle(std::fabs(b) > 0x1p126F ? a * std::copysign(0.0F, b) : a / b);
}

template <class T, bool Maximum, bool KeepsNan>
T extreme(T a, T b) {
  const bool takes_a = a == b ? (std::copysign(T{1}, a) < 0) != Maximum : Maximum ? a > b : a < b;
  if (KeepsNan) return settle(std::isnan(a) || std::isnan(b) ? a + b : takes_a ? a : b);
  return settle(takes_a || (std::isnan(b) && !std::isnan(a)) ? a : b);
}

// rcp.approx.ftz.f64 and rsqrt.approx.ftz.f64 read and write only the upper 32 bits.
template <auto Function>
std::uint64_t on_upper_half(std::uint64_t a) {
  const auto truncate = [](std::uint64_t bits) { return bits & (bits << 1 >> 53 == 0 ? 1ULL << 63 : ~0ULL << 32); };
  const double result = Function(std::bit_cast<double>(truncate(a)));
  return std::isnan(result) ? 0x7fffffffULL << 32 : truncate(std::bit_cast<std::uint64_t>(result));
}

struct float_form {
  std::string_view opcode;
  unsigned sources;
  handler for_f32, for_f64;
};

#define WARPMEM_BOTH(function) each_lane<function<float>>, each_lane<function<double>>
constexpr float_form float_forms[] = {
    {"add", 2, WARPMEM_BOTH(float_add)},
    {"sub", 2, WARPMEM_BOTH(float_subtract)},
    {"mul", 2, WARPMEM_BOTH(float_multiply)},
    {"fma", 3, WARPMEM_BOTH(float_multiply_add)},
    {"mad", 3, WARPMEM_BOTH(float_multiply_add)},
    {"div", 2, WARPMEM_BOTH(float_divide)},
    {"rcp", 1, WARPMEM_BOTH(reciprocal)},
    {"sqrt", 1, WARPMEM_BOTH(root)},
    {"rsqrt", 1, WARPMEM_BOTH(reciprocal_root)},
    {"abs", 1, WARPMEM_BOTH(float_absolute)},
    {"neg", 1, WARPMEM_BOTH(float_negate)},
    {"copysign", 2, WARPMEM_BOTH(copy_sign)},
    {"min", 2, each_lane<extreme<float, false, false>>, each_lane<extreme<double, false, false>>},
    {"max", 2, each_lane<extreme<float, true, false>>, each_lane<extreme<double, true, false>>},
    {"sin", 1, each_active_lane<sine>, nullptr},
    {"cos", 1, each_active_lane<cosine>, nullptr},
    {"lg2", 1, each_active_lane<logarithm>, nullptr},
    {"ex2", 1, each_active_lane<exponential>, nullptr},
    {"tanh", 1, each_active_lane<hyperbolic_tangent>, nullptr},
};

// Runs the handler in op::value under another rounding mode.
template <int Mode>
const op* rounded(warp& w, const op& o, lane_mask lanes) {
  std::fesetround(Mode);
  const op* next = std::bit_cast<handler>(o.value)(w, o, lanes);
  std::fesetround(FE_TONEAREST);
  return next;
}

handler special_form(const builder& b, data_type of) {
  if (b.has("NaN")) {
    if (of != f32) builder::refuse();
    return b.is("min") ? each_lane<extreme<float, false, true>> : each_lane<extreme<float, true, true>>;
  }
  if (of == f32) {
    if (b.is("div") && b.has("approx")) return each_lane<divide_approximately>;
    if (!b.has("ftz")) return nullptr;
    if (b.is("fma") || b.is("mad")) return each_lane<multiply_add_flushed>;
    return b.is("mul") ? each_lane<multiply_flushed> : b.is("div") ? each_lane<divide_flushed> : nullptr;
  }
  if (b.has("sat")) builder::refuse();
  if (!b.has("approx") || !b.has("ftz")) return nullptr;
  return b.is("rcp") ? each_active_lane<on_upper_half<reciprocal<double>>>
                     : each_active_lane<on_upper_half<reciprocal_root<double>>>;
}

// `classes` has a bit for each of infinite, NaN, normal or zero, and subnormal.
template <class T>
bool is_in_classes(T a, std::uint32_t classes) {
  const int found = std::fpclassify(a);
  return (classes >> (found == FP_INFINITE ? 0 : found == FP_NAN ? 1 : found == FP_SUBNORMAL ? 3 : 2) & 1) != 0;
}

std::uint32_t keep_bits(std::uint32_t value, std::uint32_t mask) { return value & mask; }

// `infinity` is that of one element. A NaN stays as it is.
template <unsigned Bits>
std::uint32_t with_xorsign(std::uint32_t extreme, std::uint32_t a, std::uint32_t b, std::uint32_t infinity) {
  if constexpr (Bits == 32) return extreme > infinity ? extreme : extreme | ((a ^ b) & 0x80000000);
  const std::uint32_t signs =
      ((extreme & 0xffff) > infinity ? 0 : 0x8000) | (extreme >> 16 > infinity ? 0 : 0x80000000);
  return extreme | ((a ^ b) & signs);
}

}  // namespace

slot without_sign(builder& b, slot value, data_type of) {
  if (of == f64 || !b.has("abs") || !b.has("xorsign")) builder::refuse();
  return b.compute(each_lane<keep_bits>, u32, {value, b.constant(of == f32 ? 0x7fffffff : 0x7fff7fff, u32)});
}

void emit_xorsign(builder& b, slot result, slot extreme, slot first, slot second, data_type of) {
  const std::uint32_t infinity = of == f32 ? 0x7f800000 : of.element() == bf16 ? 0x7f80 : 0x7c00;
  b.emit(of == f32 ? each_lane<with_xorsign<32>> : each_lane<with_xorsign<16>>,
         {result, extreme, first, second, b.constant(infinity, u32)});
}

slot flush_subnormal(builder& b, slot value) { return b.compute(each_lane<flush>, f32, {value}); }

const op* saturate_float(warp& w, const op& o, lane_mask lanes) { return each_lane<float_saturate>(w, o, lanes); }

void lower_float_arithmetic(builder& b) {
  const data_type of = b.type();
  const float_form& found = *std::ranges::find(float_forms, b.source.opcode, &float_form::opcode);
  handler run = special_form(b, of);
  if (run == nullptr) run = of == f32 ? found.for_f32 : found.for_f64;
  const bool flushes = of == f32 && b.has("ftz");

  std::array<slot, 3> sources{};
  for (unsigned i = 0; i < found.sources; ++i) {
    sources[i] = flushes ? flush_subnormal(b, b.in(i + 1, of)) : b.in(i + 1, of);
  }
  const slot result = b.out(0, of);
  if (b.has("xorsign") || b.has("abs")) {
    const slot extreme = b.compute(run, of, {without_sign(b, sources[0], of), without_sign(b, sources[1], of)});
    return emit_xorsign(b, result, extreme, sources[0], sources[1], of);
  }
  constexpr handler directed[] = {rounded<FE_TOWARDZERO>, rounded<FE_DOWNWARD>, rounded<FE_UPWARD>};
  const int mode = b.which({"rz", "rm", "rp"});
  b.emit(mode < 0 ? run : directed[mode], {result, sources[0], sources[1], sources[2]},
         std::bit_cast<std::int64_t>(run));
  if (flushes) b.emit(each_lane<flush>, {result, result});
  if (b.has("sat")) b.emit(saturate_float, {result, result});
}

void lower_testp(builder& b) {
  constexpr std::uint32_t classes[] = {0b1100, 0b0001, 0b1101, 0b0010, 0b0100, 0b1000};
  const int test = b.which({"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  if (test < 0) builder::refuse();
  b.emit(b.type() == f32 ? each_lane<is_in_classes<float>> : each_lane<is_in_classes<double>>,
         {b.out(0, pred), b.in(1, b.type()), b.constant(classes[test], u32)});
}

}  // namespace warpmem::executor
