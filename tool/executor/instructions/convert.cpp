// cvt. The common conversions have handlers of their own, and the rest go through exact numbers.
#include <algorithm>
#include <cmath>
#include <limits>

#include "executor/instructions/half_bits.hpp"
#include "executor/instructions/instructions.hpp"
#include "executor/instructions/soft_float.hpp"
#include "executor/machine/lanes.hpp"

namespace warpmem::executor {
namespace {

using std::int32_t, std::int64_t, std::uint32_t, std::uint64_t;
using form = exact_number::form;

struct conversion {
  data_type to, from;
  rounding mode;
  std::uint8_t to_integer : 1, flushes : 1, saturates : 1, relu : 1, stays_finite : 1;
};

exact_number from_integer(uint64_t bits, data_type of) {
  const bool is_negative = of.is_signed() && (bits >> (of.is_wide() ? 63 : 31) & 1) != 0;
  if (is_negative && !of.is_wide()) bits |= ~uint64_t{UINT32_MAX};
  return {form::finite, is_negative, 0, is_negative ? 0 - bits : bits};
}

uint64_t to_clamped_integer(const exact_number& value, data_type as) {
  const uint64_t highest = UINT64_MAX >> (64 - as.bits + (as.is_signed() ? 1 : 0));
  const uint64_t limit = !value.is_negative ? highest : as.is_signed() ? highest + 1 : 0;
  const bool is_huge =
      value.kind == form::infinite || (value.significand != 0 && value.exponent > std::countl_zero(value.significand));
  const uint64_t magnitude = is_huge ? limit : std::min(value.significand << (value.exponent & 63), limit);
  return value.is_negative ? 0 - magnitude : magnitude;
}

// A NaN keeps its sign and payload to and from f64, and in cvt.rna, which only clears bits. With
// .satfinite that steps a NaN down by one, as it does an infinity.
uint64_t convert_nan(uint64_t bits, const exact_number& value, const conversion& how) {
  const data_type from = how.from.element(), to = how.to.element();
  constexpr uint32_t tf32_unit = 0x2000;
  if (how.mode == rounding::nearest_away) return (bits & (0 - tf32_unit)) - (how.stays_finite ? tf32_unit : 0);
  if (from != f64 && to != f64) return encode(value, to, how.mode);
  return encode_nan(from == f32 && how.flushes ? decode(0x7fffffff, f32) : value, to);
}

uint64_t convert_element(uint64_t bits, const conversion& how) {
  const data_type from = how.from.element(), to = how.to.element();
  const bool flushes_source = how.flushes && from == f32 && to != f16;
  exact_number value = from.is_float() ? decode(bits, from, flushes_source) : from_integer(bits, from);
  if (how.to_integer) value = round_to_integer(value, how.mode);
  const bool is_nan = value.kind == form::nan;
  if (!to.is_float()) {
    if (!is_nan) return to_clamped_integer(value, to);
    if (from != f64 && !to.is_wide()) return 0;
    return to.is_signed() ? UINT64_MAX << (to.bits - 1) : uint64_t{1} << (to.bits - 1);
  }
  if ((how.saturates && is_nan) || ((how.saturates || how.relu) && value.is_negative && !is_nan)) value = {};
  if (how.saturates && to_double(value) > 1) value = {form::finite, false, 0, 1};
  if (value.kind == form::nan) return convert_nan(bits, value, how);
  return encode(how.flushes && to == f32 ? flush_tiny(value, to, how.mode) : value, to, how.mode, how.stays_finite);
}

// A pair comes from the halves of arg[1], or from arg[1] (upper) and arg[2] (lower).
const op* convert(warp& w, const op& o, lane_mask lanes) {
  const auto how = unpack<conversion>(o);
  const unsigned from_bits = how.from.element().bits;
  for (const unsigned lane : lanes_of{lanes}) {
    const uint64_t first = read_lane(w, o.arg[1], lane, how.from.is_wide());
    uint64_t result = convert_element(how.from.count == 2 ? first >> from_bits : first, how);
    if (how.to.count == 2) {
      const uint64_t second = how.from.count == 2 ? first : read_lane(w, o.arg[2], lane, how.from.is_wide());
      result = result << how.to.element().bits | convert_element(second, how);
    }
    write_lane(w, o.arg[0], lane, how.to.is_wide(), result);
  }
  return &o + 1;
}

template <class To, class From>
To cast(From value) {
  return static_cast<To>(value);
}

template <class Real, rounding Mode>
Real to_whole(Real value) {
  const Real whole = Mode == rounding::nearest_even  ? std::nearbyint(value)
                     : Mode == rounding::toward_zero ? std::trunc(value)
                     : Mode == rounding::down        ? std::floor(value)
                                                     : std::ceil(value);
  return sizeof(Real) == 4 && std::isnan(value) ? std::bit_cast<float>(0x7fffffff) : whole;
}

template <class Integer, class Real, rounding Mode>
Integer to_integer(Real value) {
  constexpr auto lowest = static_cast<Real>(std::numeric_limits<Integer>::min());
  constexpr Real beyond = std::is_signed_v<Integer> ? 0x1p31 : 0x1p32;
  const Real whole = to_whole<Real, Mode>(value);
  const auto in_range = static_cast<Integer>(whole > lowest && whole < beyond ? whole : lowest);
  if (std::isnan(value)) return sizeof(Real) == 4 ? 0 : 0x80000000;
  return whole >= beyond ? std::numeric_limits<Integer>::max() : in_range;
}

template <class Real, rounding Mode>
handler rounding_conversion(data_type to) {
  if (to == s32) return each_lane<to_integer<int32_t, Real, Mode>>;
  if (to == u32) return each_lane<to_integer<uint32_t, Real, Mode>>;
  return to == (sizeof(Real) == 4 ? f32 : f64) ? each_lane<to_whole<Real, Mode>> : nullptr;
}

template <class Real>
handler rounding_conversion(data_type to, rounding mode) {
  using enum rounding;
  if (mode == nearest_even) return rounding_conversion<Real, nearest_even>(to);
  if (mode == toward_zero) return rounding_conversion<Real, toward_zero>(to);
  return mode == down ? rounding_conversion<Real, down>(to) : rounding_conversion<Real, up>(to);
}

template <class Format>
uint32_t narrow_pair(float upper, float lower) {
  return Format::narrow(upper) << 16 | Format::narrow(lower);
}

template <class Format>
handler half_conversion(const conversion& how) {
  if (how.to == f32) return each_lane<Format::widen>;
  return how.from != f32 ? nullptr : how.to.count == 2 ? each_lane<narrow_pair<Format>> : each_lane<Format::narrow>;
}

handler fast_conversion(const conversion& how) {
  const auto is = [&](data_type to, data_type from) { return how.to == to && how.from == from; };
  if (is(f32, f32) && how.saturates && !how.flushes && !how.to_integer) return saturate_float;
  if (how.flushes || how.saturates || how.relu || how.stays_finite) return nullptr;
  if (how.to_integer) {
    if (how.from == f64) return rounding_conversion<double>(how.to, how.mode);
    return how.from == f32 ? rounding_conversion<float>(how.to, how.mode) : nullptr;
  }
  // These two only move bits, whatever the rounding, so a NaN keeps its payload.
  if (is(f32, f32)) return each_lane<cast<uint32_t, uint32_t>>;
  if (is(f32, bf16)) return each_lane<bf16_bits::widen>;
  if (how.mode != rounding::nearest_even) return nullptr;
  const data_type other = (how.to == f32 ? how.from : how.to).element();
  if (other.kind == data_type::family::bfloat) return half_conversion<bf16_bits>(how);
  if (other == f16) return half_conversion<f16_bits>(how);
  const bool is_small = !how.from.is_float() && how.from.bits < 32;
  if (is(f32, s32) || (how.to == f32 && is_small)) return each_lane<cast<float, int32_t>>;
  if (is(f32, u32)) return each_lane<cast<float, uint32_t>>;
  if (is(f64, s32)) return each_lane<cast<double, int32_t>>;
  if (is(f64, u32)) return each_lane<cast<double, uint32_t>>;
  if (is(f64, f32)) return each_lane<cast<double, float>>;
  return is(f32, f64) ? each_lane<cast<float, double>> : nullptr;
}

void lower_between_integers(builder& b, data_type to, data_type from) {
  // Reading only the bits that are kept does the narrowing, and extends them as the result's type says.
  const data_type kept = to.bits <= from.bits ? to : from;
  slot value = b.in(1, kept);
  if (to.bits == 16 && from.bits == 8) value = b.extend(value, to);
  if (to.is_wide() && !from.is_wide()) {
    b.emit(from.is_signed() ? each_lane<cast<int64_t, int32_t>> : each_lane<cast<uint64_t, uint32_t>>,
           {b.out(0, to), value});
  } else {
    b.copy(b.out(0, to), value, to);
  }
}

const op* pack_saturated(warp& w, const op& o, lane_mask lanes) {
  const auto to = unpack<data_type>(o);
  for (const unsigned lane : lanes_of{lanes}) {
    uint32_t result = w.values<uint32_t>(o.arg[3])[lane];
    for (const slot source : {o.arg[1], o.arg[2]}) {
      const uint64_t part = to_clamped_integer(from_integer(w.values<uint32_t>(source)[lane], s32), to);
      result = result << to.bits | (part & ((1U << to.bits) - 1));
    }
    w.values<uint32_t>(o.arg[0])[lane] = result;
  }
  return &o + 1;
}

}  // namespace

void lower_cvt(builder& b) {
  const data_type to = b.type(0), from = b.type(1);
  if (!to.is_float() && !from.is_float() && !b.has("sat")) return lower_between_integers(b, to, from);

  const int integer_mode = b.which({"rni", "rzi", "rmi", "rpi"});
  const int mode = std::max({integer_mode, b.which({"rn", "rz", "rm", "rp", "rna"}), 0});
  const conversion how{
      to,           from,          static_cast<rounding>(mode), integer_mode >= 0 || !to.is_float(), b.has("ftz"),
      b.has("sat"), b.has("relu"), b.has("satfinite")};
  if (from.count > to.count) builder::refuse();
  const slot first = b.in(1, from);
  const slot second = to.count > from.count ? b.in(2, from) : first;
  if (const handler fast = fast_conversion(how)) {
    b.emit(fast, {b.out(0, to), first, second});
  } else {
    b.emit(convert, {b.out(0, to), first, second}, pack(how));
  }
}

void lower_cvt_pack(builder& b) {
  const data_type to = b.type();
  if (to.bits > 16) builder::refuse();
  b.emit(pack_saturated, {b.out(0, u32), b.in(1, s32), b.in(2, s32), to.bits == 8 ? b.in(3, u32) : b.constant(0, u32)},
         pack(to));
}

}  // namespace warpmem::executor
