// Integer arithmetic. 16-bit operands are extended first, so handlers exist only for 32 and 64 bits.
#include <algorithm>
#include <limits>

#include "executor/instructions/instructions.hpp"
#include "executor/machine/lanes.hpp"

namespace warpmem::executor {
namespace {

using std::int32_t, std::int64_t, std::uint32_t, std::uint64_t;
__extension__ using int128 = __int128;
__extension__ using uint128 = unsigned __int128;

template <class T>
using doubled = std::conditional_t<sizeof(T) == 4, std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>,
                                   std::conditional_t<std::is_signed_v<T>, int128, uint128>>;
template <class T>
using bits_of = std::make_unsigned_t<T>;

// clang-format off
template <class T> T add(T a, T b) { return a + b; }
template <class T> T subtract(T a, T b) { return a - b; }
template <class T> T multiply(T a, T b) { return a * b; }
template <class T> T multiply_add(T a, T b, T c) { return a * b + c; }
template <class T> T multiply_high(T a, T b) { return static_cast<T>(doubled<T>{a} * b >> (8 * sizeof(T))); }
template <class T> doubled<T> multiply_wide(T a, T b) { return doubled<T>{a} * b; }
template <class T> T minimum(T a, T b) { return a < b ? a : b; }
template <class T> T maximum(T a, T b) { return a < b ? b : a; }
template <class T> T negate(T a) { return 0 - a; }
template <class T> bits_of<T> absolute(T a) { return a < 0 ? negate<bits_of<T>>(a) : a; }
template <class T> bits_of<T> distance(T a, T b) { return subtract<bits_of<T>>(maximum(a, b), minimum(a, b)); }
// clang-format on

// PTX leaves division by zero open. These are a GPU's answers.
template <class T>
T divide(T a, T b) {
  if (b == 0) return ~T{0};
  return std::is_signed_v<T> && b == ~T{0} ? negate<bits_of<T>>(a) : a / b;
}
template <class T>
T remainder(T a, T b) {
  if (b == 0) return ~T{0};
  return std::is_signed_v<T> && b == ~T{0} ? 0 : a % b;
}

int32_t saturate(int64_t value) { return static_cast<int32_t>(std::clamp<int64_t>(value, INT32_MIN, INT32_MAX)); }
int32_t add_saturated(int32_t a, int32_t b) { return saturate(int64_t{a} + b); }
int32_t subtract_saturated(int32_t a, int32_t b) { return saturate(int64_t{a} - b); }
uint32_t multiply_high_16(uint32_t a, uint32_t b) { return a * b >> 16; }

template <class T, int Shift>
T multiply_24(T a, T b) {
  const auto low_24 = [](T value) { return static_cast<T>(static_cast<uint32_t>(value) << 8) >> 8; };
  return static_cast<T>(multiply_wide<T>(low_24(a), low_24(b)) >> Shift);
}

struct carry_settings {
  bool is_wide, subtracts, reads_carry, writes_carry;
};

// A subtraction adds the complement, so the flag that it leaves is the opposite of a borrow, as on a GPU.
const op* add_with_carry(warp& w, const op& o, lane_mask lanes) {
  const auto how = unpack<carry_settings>(o);
  const uint64_t ones = how.is_wide ? UINT64_MAX : UINT32_MAX;
  for (const unsigned i : lanes_of{lanes}) {
    const uint64_t b = read_lane(w, o.arg[2], i, how.is_wide) ^ (how.subtracts ? ones : 0);
    const uint64_t carry = how.reads_carry ? w.carry >> i & 1 : how.subtracts;
    const uint128 sum = uint128{read_lane(w, o.arg[1], i, how.is_wide)} + b + carry;
    write_lane(w, o.arg[0], i, how.is_wide, static_cast<uint64_t>(sum));
    if (how.writes_carry) w.carry = (w.carry & ~lane_bits[i]) | (sum > ones ? lane_bits[i] : 0);
  }
  return &o + 1;
}

struct by_type {
  handler for_u32, for_s32, for_u64, for_s64;
  handler operator()(data_type of) const {
    return of.is_wide() ? (of.is_signed() ? for_s64 : for_u64) : (of.is_signed() ? for_s32 : for_u32);
  }
};
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names of templates
#define WARPMEM_BY_TYPE(lanes, function) \
  by_type { lanes<function<uint32_t>>, lanes<function<int32_t>>, lanes<function<uint64_t>>, lanes<function<int64_t>> }
#define WARPMEM_BY_WIDTH(of, function) ((of).is_wide() ? each_lane<function<uint64_t>> : each_lane<function<uint32_t>>)
// NOLINTEND(bugprone-macro-parentheses)

// Operand 0 = x + y or x - y, with the instruction's saturation and carries.
void emit_sum(builder& b, data_type of, slot x, slot y, bool subtracts) {
  const bool reads_carry = b.source.opcode.ends_with('c');
  const slot result = b.out(0, of);
  if (reads_carry || b.has("cc")) {
    if (of.bits < 32) builder::refuse();
    b.emit(add_with_carry, {result, x, y}, pack(carry_settings{of.is_wide(), subtracts, reads_carry, b.has("cc")}));
  } else if (b.has("sat")) {
    if (of != s32) builder::refuse();
    b.emit(subtracts ? each_lane<subtract_saturated> : each_lane<add_saturated>, {result, x, y});
  } else {
    b.emit(subtracts ? WARPMEM_BY_WIDTH(of, subtract) : WARPMEM_BY_WIDTH(of, add), {result, x, y});
  }
}

handler product_handler(const builder& b, data_type of) {
  if (b.source.opcode.ends_with("24")) {
    if (b.has("hi")) return of.is_signed() ? each_lane<multiply_24<int32_t, 16>> : each_lane<multiply_24<uint32_t, 16>>;
    return of.is_signed() ? each_lane<multiply_24<int32_t, 0>> : each_lane<multiply_24<uint32_t, 0>>;
  }
  if (b.has("hi")) return of.bits == 16 ? each_lane<multiply_high_16> : WARPMEM_BY_TYPE(each_lane, multiply_high)(of);
  if (!b.has("wide") || of.bits == 16) return WARPMEM_BY_WIDTH(of, multiply);
  if (of.is_wide()) builder::refuse();
  return of.is_signed() ? each_lane<multiply_wide<int32_t>> : each_lane<multiply_wide<uint32_t>>;
}

}  // namespace

void lower_integer_sum(builder& b) {
  const data_type of = b.type();
  const slot x = b.in_raw(1, of);
  emit_sum(b, of, x, b.in_raw(2, of), b.source.opcode.starts_with("sub"));
}

void lower_integer_product(builder& b) {
  const data_type of = b.type();
  const data_type result = b.has("wide") ? of.with_bits(2 * of.bits) : of;
  const handler product = product_handler(b, of);
  const slot x = b.has("lo") ? b.in_raw(1, of) : b.in(1, of);
  const slot y = b.has("lo") ? b.in_raw(2, of) : b.in(2, of);
  if (b.source.opcode.starts_with("mul")) {
    b.emit(product, {b.out(0, result), x, y});
  } else if (b.is("mad") && b.has("lo") && !b.has("cc") && !b.has("wide")) {
    b.emit(WARPMEM_BY_WIDTH(of, multiply_add), {b.out(0, of), x, y, b.in_raw(3, of)});
  } else {
    const slot partial = b.compute(product, result, {x, y});
    emit_sum(b, result, partial, b.in_raw(3, result), false);
  }
}

void lower_integer_binary(builder& b) {
  const data_type of = b.type();
  by_type handlers = WARPMEM_BY_TYPE(each_lane, maximum);
  if (b.is("min")) handlers = WARPMEM_BY_TYPE(each_lane, minimum);
  if (b.is("div")) handlers = WARPMEM_BY_TYPE(each_active_lane, divide);
  if (b.is("rem")) handlers = WARPMEM_BY_TYPE(each_active_lane, remainder);
  const slot result = b.out(0, of);
  b.emit(handlers(of), {result, b.in(1, of), b.in(2, of)});
  if (!b.has("relu")) return;
  if (of != s32) builder::refuse();
  b.emit(each_lane<maximum<int32_t>>, {result, result, b.constant(0, s32)});
}

void lower_integer_sign(builder& b) {
  const data_type of = b.type();
  const handler magnitude = of.is_wide() ? each_lane<absolute<int64_t>> : each_lane<absolute<int32_t>>;
  b.emit(b.is("abs") ? magnitude : WARPMEM_BY_WIDTH(of, negate), {b.out(0, of), b.in(1, of)});
}

void lower_sad(builder& b) {
  const data_type of = b.type();
  const slot difference = b.compute(WARPMEM_BY_TYPE(each_lane, distance)(of), of, {b.in(1, of), b.in(2, of)});
  emit_sum(b, of, difference, b.in_raw(3, of), false);
}

}  // namespace warpmem::executor
