// mov, and conversion between address spaces.
#include "executor/instructions/instructions.hpp"
#include "executor/instructions/lanes.hpp"
#include "executor/lowering/builder.hpp"

namespace warpmem::executor {
namespace {

using ptx::state_space;
using std::uint32_t, std::uint64_t;

template <class Whole>
uint32_t part_of(Whole whole, uint32_t shift) {
  return static_cast<uint32_t>(whole >> (shift % (8 * sizeof whole)));
}
uint32_t join_16(uint32_t low, uint32_t high) { return (low & 0xffff) | high << 16; }
uint32_t join_8(uint32_t low, uint32_t high) { return (low & 0xff) | high << 8; }
uint64_t join_32(uint32_t low, uint32_t high) { return low | uint64_t{high} << 32; }
uint64_t add_window(uint64_t address, uint64_t window) { return address + window; }

handler join_for(unsigned part_bits) {
  return part_bits == 32 ? each_lane<join_32> : part_bits == 16 ? each_lane<join_16> : each_lane<join_8>;
}

void lower_join(builder& b, data_type whole, data_type part, std::span<const ptx::operand> parts) {
  std::array<slot, 4> values{};
  for (std::size_t i = 0; i < parts.size(); ++i) values[i] = b.in_raw(parts[i], part);
  if (parts.size() == 4) {
    const data_type pair = part.with_bits(2 * part.bits);
    for (std::size_t i = 0; i < 2; ++i)
      values[i] = b.compute(join_for(part.bits), pair, {values[2 * i], values[2 * i + 1]});
  }
  const slot result = b.out(0, whole);
  if (whole.bits == 128) {
    b.copy(result, values[0], u64);
    b.copy(upper_half(result), values[1], u64);
  } else {
    b.emit(join_for(whole.bits / 2), {result, values[0], values[1]});
  }
}

void lower_split(builder& b, data_type whole, data_type part, std::span<const ptx::operand> parts) {
  const slot source = b.in_raw(1, whole);
  for (unsigned i = 0; i < parts.size(); ++i) {
    const unsigned shift = i * part.bits;
    const slot word = shift >= 64 ? upper_half(source) : source;
    if (part.is_wide()) {
      b.copy(b.out(parts[i], part), word, u64);
    } else {
      b.emit(whole.bits > 32 ? each_lane<part_of<uint64_t>> : each_lane<part_of<uint32_t>>,
             {b.out(parts[i], part), word, b.constant(shift % 64, u32)});
    }
  }
}

const op* is_in_space(warp& w, const op& o, lane_mask lanes) {
  lane_mask truths = 0;
  for (const unsigned lane : lanes_of{lanes}) {
    const uint64_t address = w.values<uint64_t>(o.arg[1])[lane];
    const uint64_t window = (address - address_map::shared_window) / address_map::window_size;
    bool is_inside = window > 1;  // constants and parameters are within the global window
    if (o.space == state_space::shared) is_inside = window == 0;
    if (o.space == state_space::local) is_inside = window == 1;
    if (o.space == state_space::parameter) is_inside = window == 2;
    if (o.space == state_space::constant) {
      const allocation* found = w.runner.launch.machine.memory().find(address);
      is_inside = found != nullptr && found->kind == memory_kind::constant;
    }
    if (is_inside) truths |= lane_bits[lane];
  }
  write_predicate(w, o.arg[0], truths, lanes);
  return &o + 1;
}

}  // namespace

void lower_mov(builder& b) {
  const data_type whole = b.type();
  const std::span<const ptx::operand> results = b.elements(0), sources = b.elements(1);
  const std::size_t count = results.size() * sources.size();
  if (count == 1) {
    const slot source = b.in_raw(1, whole);
    return b.copy(b.out(0, whole), source, whole);
  }
  if ((count != 2 && count != 4) || whole.bits < 8 * count || (results.size() > 1 && sources.size() > 1))
    builder::refuse();
  const data_type part = u32.with_bits(whole.bits / count);
  sources.size() > 1 ? lower_join(b, whole, part, sources) : lower_split(b, whole, part, results);
}

// Global, constant and kernel parameter addresses are generic ones already.
void lower_cvta(builder& b) {
  const state_space space = b.space();
  const slot source = b.in(1, u64);
  if (space != state_space::shared && space != state_space::local) return b.copy(b.out(0, u64), source, u64);
  const uint64_t window = space == state_space::shared ? address_map::shared_window : address_map::local_window;
  b.emit(each_lane<add_window>, {b.out(0, u64), source, b.constant(b.has("to") ? 0 - window : window, u64)});
}

void lower_isspacep(builder& b) {
  const state_space space = b.space();
  b.emit(is_in_space, {b.out(0, pred), b.in(1, u64)}).space = space;
}

}  // namespace warpmem::executor
