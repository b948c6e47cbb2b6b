// Arithmetic on two or four small integers in one register.
#include <algorithm>

#include "executor/instructions/instructions.hpp"
#include "executor/machine/lanes.hpp"

namespace warpmem::executor {
namespace {

std::int32_t element(std::uint32_t word, unsigned index, unsigned bits, bool is_signed) {
  const std::uint32_t top = word << (32 - bits - index * bits);
  return is_signed ? static_cast<std::int32_t>(top) >> (32 - bits) : static_cast<std::int32_t>(top >> (32 - bits));
}

enum class packed_operation : std::uint8_t { add, subtract, average, distance, min, max, eq, ne, lt, le, gt, ge };

struct packed_settings {
  packed_operation what = packed_operation::add;
  std::uint8_t bits = 16;
  bool result_signed = false, a_signed = false, b_signed = false;
  bool saturates = false, accumulates = false, relu = false;
};

std::int32_t combine_elements(packed_operation what, std::int32_t a, std::int32_t b) {
  const std::int32_t results[] = {a + b,           a - b,          (a + b + (a + b >= 0 ? 1 : 0)) >> 1,
                                  std::abs(a - b), std::min(a, b), std::max(a, b),
                                  a == b,          a != b,         a<b, a <= b, a> b,
                                  a >= b};
  return results[static_cast<int>(what)];
}

const op* packed(warp& w, const op& o, lane_mask lanes) {
  const auto how = unpack<packed_settings>(o);
  const std::int32_t ones = (1 << how.bits) - 1;
  const std::int32_t lowest = how.result_signed ? -(ones / 2) - 1 : 0;
  for (const unsigned lane : lanes_of{lanes}) {
    const auto word = [&](int position) { return w.values<std::uint32_t>(o.arg[position])[lane]; };
    std::uint32_t result = how.accumulates ? word(3) : 0;
    for (unsigned i = 0; i < 32U / how.bits; ++i) {
      std::int32_t value = combine_elements(how.what, element(word(1), i, how.bits, how.a_signed),
                                            element(word(2), i, how.bits, how.b_signed));
      if (how.saturates) value = std::clamp(value, lowest, lowest + ones);
      if (how.relu) value = std::max(value, 0);
      result += how.accumulates ? value : static_cast<std::uint32_t>(value & ones) << (i * how.bits);
    }
    w.values<std::uint32_t>(o.arg[0])[lane] = result;
  }
  return &o + 1;
}

struct dot_settings {
  std::uint8_t a_bits, b_first;
  bool a_signed, b_signed;
};

const op* dot_product(warp& w, const op& o, lane_mask lanes) {
  const auto how = unpack<dot_settings>(o);
  for (const unsigned lane : lanes_of{lanes}) {
    const auto word = [&](int position) { return w.values<std::uint32_t>(o.arg[position])[lane]; };
    std::uint32_t sum = word(3);
    for (unsigned i = 0; i < 32U / how.a_bits; ++i) {
      sum += element(word(1), i, how.a_bits, how.a_signed) * element(word(2), how.b_first + i, 8, how.b_signed);
    }
    w.values<std::uint32_t>(o.arg[0])[lane] = sum;
  }
  return &o + 1;
}

template <bool Left>
std::uint32_t shift_and_add(std::uint32_t a, std::uint32_t count, std::uint32_t c) {
  return (count >= 32 ? 0 : Left ? a << count : a >> count) + c;
}

}  // namespace

void lower_dot_product(builder& b) {
  const dot_settings how{static_cast<std::uint8_t>(b.is("dp4a") ? 8 : 16),
                         static_cast<std::uint8_t>(b.has("hi") ? 2 : 0), b.type(0).is_signed(), b.type(1).is_signed()};
  b.emit(dot_product, {b.out(0, u32), b.in(1, u32), b.in(2, u32), b.in(3, u32)}, pack(how));
}

void lower_packed_integer(builder& b) {
  packed_settings how;
  how.what = b.is("add") ? packed_operation::add : b.is("min") ? packed_operation::min : packed_operation::max;
  how.a_signed = how.b_signed = b.type().is_signed();
  how.relu = b.has("relu");
  b.emit(packed, {b.out(0, u32), b.in(1, u32), b.in(2, u32)}, pack(how));
}

// Operands with selectors, such as %r1.b3210, are not registers to the builder, so they are refused.
void lower_video(builder& b) {
  const std::string_view opcode = b.source.opcode;
  constexpr std::string_view names[] = {"vadd", "vsub", "vavrg", "vabsdiff", "vmin", "vmax", "vset"};
  const auto position = std::ranges::find(names, opcode.substr(0, opcode.size() - 1)) - std::begin(names);
  const bool compares = opcode.starts_with("vset");
  const int comparison = compares ? b.which({"eq", "ne", "lt", "le", "gt", "ge"}) : 0;
  if (comparison < 0 || b.operand(0).name.find('.') != std::string::npos) builder::refuse();
  packed_settings how;
  how.what = static_cast<packed_operation>(position + comparison);
  how.bits = opcode.ends_with('4') ? 8 : 16;
  how.result_signed = b.type(0).is_signed();
  how.a_signed = b.type(compares ? 0 : 1).is_signed();
  how.b_signed = b.type(compares ? 1 : 2).is_signed();
  how.saturates = b.has("sat");
  how.accumulates = b.has("add");
  b.emit(packed, {b.out(0, u32), b.in(1, u32), b.in(2, u32), b.in(3, u32)}, pack(how));
}

void lower_video_shift(builder& b) {
  b.emit(b.is("vshl") ? each_lane<shift_and_add<true>> : each_lane<shift_and_add<false>>,
         {b.out(0, u32), b.in(1, u32), b.in(2, u32), b.has("add") ? b.in(3, u32) : b.constant(0, u32)});
}

}  // namespace warpmem::executor
