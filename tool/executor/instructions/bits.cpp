// Logic, shifts and bit fields.
#include <algorithm>

#include "executor/instructions/instructions.hpp"
#include "executor/machine/lanes.hpp"

namespace warpmem::executor {
namespace {

using std::int32_t, std::int64_t, std::uint32_t, std::uint64_t;

template <class T>
constexpr uint32_t width = 8 * sizeof(T);

// clang-format off
template <class T> T bit_and(T a, T b) { return a & b; }
template <class T> T bit_or(T a, T b) { return a | b; }
template <class T> T bit_xor(T a, T b) { return a ^ b; }
template <class T> T logical_not(T a) { return a == 0; }
template <class T> T shift_left(T a, uint32_t count) { return (a << (count % width<T>)) & (0 - T{count < width<T>}); }
template <class T> T shift_right(T a, uint32_t count) { return (a >> (count % width<T>)) & (0 - T{count < width<T>}); }
template <class T> T shift_right_signed(T a, uint32_t count) { return a >> std::min(count, width<T> - 1); }
template <class T> T low_ones(uint32_t count) { return ~shift_left<T>(~T{0}, count); }
template <class T> uint32_t population(T a) { return std::popcount(a); }
template <class T> uint32_t leading_zeros(T a) { return std::countl_zero(a); }
// clang-format on

template <auto Function>
const op* on_predicates(warp& w, const op& o, lane_mask lanes) {
  write_predicate(w, o.arg[0], Function(w.predicate(o.arg[1]), w.predicate(o.arg[2])), lanes);
  return &o + 1;
}

uint32_t look_up(uint32_t a, uint32_t b, uint32_t c, uint32_t table) {
  uint32_t result = 0;
  for (unsigned i = 0; i < 8; ++i) {
    result |= (0 - (table >> i & 1)) & (i & 4 ? a : ~a) & (i & 2 ? b : ~b) & (i & 1 ? c : ~c);
  }
  return result;
}

template <bool Left, bool Clamp>
uint32_t funnel_shift(uint32_t low, uint32_t high, uint32_t count) {
  const uint32_t n = Clamp ? std::min(count, 32U) : count & 31;
  return Left ? shift_left(high, n) | shift_right(low, 32 - n) : shift_left(high, 32 - n) | shift_right(low, n);
}

template <class T, bool AsShift>
uint32_t find_top_bit(T a) {
  const auto bits = static_cast<std::make_unsigned_t<T>>(std::is_signed_v<T> && a < T{1} && a != 0 ? ~a : a);
  if (bits == 0) return UINT32_MAX;
  return AsShift ? leading_zeros(bits) : width<T> - 1 - leading_zeros(bits);
}

template <class T>
T reverse(T a) {
  uint64_t bits = __builtin_bswap64(a);
  bits = (bits & 0x0f0f0f0f0f0f0f0f) << 4 | (bits >> 4 & 0x0f0f0f0f0f0f0f0f);
  bits = (bits & 0x3333333333333333) << 2 | (bits >> 2 & 0x3333333333333333);
  bits = (bits & 0x5555555555555555) << 1 | (bits >> 1 & 0x5555555555555555);
  return static_cast<T>(bits >> (64 - width<T>));
}

// PTX defines a position or a length up to 255. Of a larger one, a GPU takes the low byte in a 32-bit instruction.
template <class T>
uint32_t field_bound(uint32_t value) {
  return sizeof(T) == 4 ? value & 0xff : std::min(value, 0xffU);
}

template <class T, bool Signed>
T extract_field(T a, uint32_t position, uint32_t length) {
  position = field_bound<T>(position);
  length = field_bound<T>(length);
  const T field = shift_right(a, position) & low_ones<T>(length);
  if (!Signed || length == 0 || (a >> std::min(position + length - 1, width<T> - 1) & 1) == 0) return field;
  return field | ~low_ones<T>(std::min(length, width<T> - std::min(position, width<T>)));
}

template <class T>
T insert_field(T field, T into, uint32_t position, uint32_t length) {
  const T mask = shift_left(low_ones<T>(field_bound<T>(length)), field_bound<T>(position));
  return (into & ~mask) | (shift_left(field, field_bound<T>(position)) & mask);
}

template <bool Clamp>
uint32_t bit_mask(uint32_t position, uint32_t length) {
  return shift_left(low_ones<uint32_t>(Clamp ? length : length & 31), Clamp ? position : position & 31);
}

template <bool Signed, bool Clamp>
uint32_t extend_field(uint32_t a, uint32_t length) {
  return extract_field<uint32_t, Signed>(a, 0, Clamp ? std::min(length, 32U) : length & 31);
}

uint32_t find_nth_set(uint32_t mask, uint32_t base, int32_t offset) {
  if (offset == 0) return base < 32 && (mask >> base & 1) != 0 ? base : UINT32_MAX;
  int64_t left = offset > 0 ? offset : -int64_t{offset};
  for (uint32_t position = base; position < 32; position += offset > 0 ? 1 : -1) {
    if ((mask >> position & 1) != 0 && --left == 0) return position;
  }
  return UINT32_MAX;
}

uint32_t permute(uint32_t a, uint32_t b, uint32_t selectors) {
  uint32_t result = 0;
  for (unsigned i = 0; i < 4; ++i) {
    const uint32_t selector = selectors >> (4 * i);
    const uint32_t byte = ((selector & 4) != 0 ? b : a) >> ((selector & 3) * 8) & 0xff;
    result |= ((selector & 8) != 0 ? (byte >> 7) * 0xff : byte) << (8 * i);
  }
  return result;
}

// A named mode of prmt is a table of four selectors.
uint32_t pick_selectors(uint64_t table, uint32_t index) { return table >> ((index & 3) * 16) & 0xffff; }

}  // namespace

void lower_logic(builder& b) {
  const data_type of = b.type();
  constexpr handler handlers[3][3] = {
      {on_predicates<bit_and<lane_mask>>, each_lane<bit_and<uint32_t>>, each_lane<bit_and<uint64_t>>},
      {on_predicates<bit_or<lane_mask>>, each_lane<bit_or<uint32_t>>, each_lane<bit_or<uint64_t>>},
      {on_predicates<bit_xor<lane_mask>>, each_lane<bit_xor<uint32_t>>, each_lane<bit_xor<uint64_t>>}};
  const handler run = handlers[b.is("and") ? 0 : b.is("or") ? 1 : 2][of == pred ? 0 : of.is_wide() ? 2 : 1];
  b.emit(run, {b.out(0, of), b.in_raw(1, of), b.is("not") ? b.constant(UINT64_MAX, of) : b.in_raw(2, of)});
}

void lower_cnot(builder& b) {
  const data_type of = b.type();
  b.emit(of.is_wide() ? each_lane<logical_not<uint64_t>> : each_lane<logical_not<uint32_t>>,
         {b.out(0, of), b.in(1, of)});
}

void lower_lop3(builder& b) {
  b.emit(each_lane<look_up>, {b.out(0, u32), b.in(1, u32), b.in(2, u32), b.in(3, u32), b.in(4, u32)});
}

void lower_shift(builder& b) {
  const data_type of = b.type();
  constexpr handler handlers[3][2] = {{each_lane<shift_left<uint32_t>>, each_lane<shift_left<uint64_t>>},
                                      {each_lane<shift_right<uint32_t>>, each_lane<shift_right<uint64_t>>},
                                      {each_lane<shift_right_signed<int32_t>>, each_lane<shift_right_signed<int64_t>>}};
  b.emit(handlers[b.is("shl")      ? 0
                  : of.is_signed() ? 2
                                   : 1][of.is_wide()],
         {b.out(0, of), b.is("shl") ? b.in_raw(1, of) : b.in(1, of), b.in(2, u32)});
}

void lower_funnel_shift(builder& b) {
  constexpr handler handlers[2][2] = {{each_lane<funnel_shift<false, false>>, each_lane<funnel_shift<false, true>>},
                                      {each_lane<funnel_shift<true, false>>, each_lane<funnel_shift<true, true>>}};
  b.emit(handlers[b.has("l")][b.has("clamp")], {b.out(0, u32), b.in(1, u32), b.in(2, u32), b.in(3, u32)});
}

void lower_bit_count(builder& b) {
  const data_type of = b.type();
  constexpr handler handlers[6][2] = {
      {each_active_lane<population<uint32_t>>, each_active_lane<population<uint64_t>>},
      {each_active_lane<leading_zeros<uint32_t>>, each_active_lane<leading_zeros<uint64_t>>},
      {each_active_lane<find_top_bit<uint32_t, false>>, each_active_lane<find_top_bit<uint64_t, false>>},
      {each_active_lane<find_top_bit<uint32_t, true>>, each_active_lane<find_top_bit<uint64_t, true>>},
      {each_active_lane<find_top_bit<int32_t, false>>, each_active_lane<find_top_bit<int64_t, false>>},
      {each_active_lane<find_top_bit<int32_t, true>>, each_active_lane<find_top_bit<int64_t, true>>}};
  const int row = b.is("popc") ? 0 : b.is("clz") ? 1 : 2 + 2 * of.is_signed() + b.has("shiftamt");
  b.emit(handlers[row][of.is_wide()], {b.out(0, u32), b.in(1, of)});
}

void lower_brev(builder& b) {
  const data_type of = b.type();
  b.emit(of.is_wide() ? each_active_lane<reverse<uint64_t>> : each_active_lane<reverse<uint32_t>>,
         {b.out(0, of), b.in(1, of)});
}

void lower_bfe(builder& b) {
  const data_type of = b.type();
  constexpr handler handlers[2][2] = {
      {each_lane<extract_field<uint32_t, false>>, each_active_lane<extract_field<uint64_t, false>>},
      {each_active_lane<extract_field<uint32_t, true>>, each_active_lane<extract_field<uint64_t, true>>}};
  b.emit(handlers[of.is_signed()][of.is_wide()], {b.out(0, of), b.in(1, of), b.in(2, u32), b.in(3, u32)});
}

void lower_bfi(builder& b) {
  const data_type of = b.type();
  b.emit(of.is_wide() ? each_active_lane<insert_field<uint64_t>> : each_lane<insert_field<uint32_t>>,
         {b.out(0, of), b.in(1, of), b.in(2, of), b.in(3, u32), b.in(4, u32)});
}

void lower_bmsk(builder& b) {
  b.emit(b.has("clamp") ? each_lane<bit_mask<true>> : each_lane<bit_mask<false>>,
         {b.out(0, u32), b.in(1, u32), b.in(2, u32)});
}

void lower_szext(builder& b) {
  constexpr handler handlers[2][2] = {
      {each_active_lane<extend_field<false, false>>, each_active_lane<extend_field<false, true>>},
      {each_active_lane<extend_field<true, false>>, each_active_lane<extend_field<true, true>>}};
  b.emit(handlers[b.type().is_signed()][b.has("clamp")], {b.out(0, u32), b.in(1, u32), b.in(2, u32)});
}

void lower_fns(builder& b) {
  b.emit(each_active_lane<find_nth_set>, {b.out(0, u32), b.in(1, u32), b.in(2, u32), b.in(3, u32)});
}

void lower_prmt(builder& b) {
  slot selectors = b.in(3, u32);
  if (const int mode = b.which({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"}); mode >= 0) {
    constexpr uint64_t tables[] = {0x6543'5432'4321'3210, 0x0123'7012'6701'5670, 0x3333'2222'1111'0000,
                                   0x3333'3222'3211'3210, 0x3210'2210'1110'0000, 0x3232'1010'3232'1010};
    selectors = b.compute(each_active_lane<pick_selectors>, u32, {b.constant(tables[mode], u64), selectors});
  }
  b.emit(each_lane<permute>, {b.out(0, u32), b.in(1, u32), b.in(2, u32), selectors});
}

}  // namespace warpmem::executor
