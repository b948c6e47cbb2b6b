// mov, and conversion between address spaces.
#include "executor/instructions/instructions.hpp"
#include "executor/machine/lanes.hpp"
#include "executor/machine/report.hpp"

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

// The results may be among the sources, as in a swap.
void lower_vector_move(builder& b, data_type element) {
  const std::span<const ptx::operand> results = b.elements(0), sources = b.elements(1);
  const std::size_t length = b.has("v4") ? 4 : 2;
  if (results.size() != length || sources.size() != length) builder::refuse();
  std::array<slot, 4> saved{};
  for (std::size_t i = 0; i < length; ++i) {
    saved[i] = b.temporary(element);
    b.copy(saved[i], b.in_raw(sources[i], element), element);
  }
  for (std::size_t i = 0; i < length; ++i) b.copy(b.out(results[i], element), saved[i], element);
}

bool is_in_space(uint64_t address, state_space space) {
  const auto is_in = [&](uint64_t window) { return address_map::in_window(address, window); };
  switch (space) {
    case state_space::shared:
      return is_in(address_map::shared_window);
    case state_space::local:
      return is_in(address_map::local_window);
    case state_space::constant:
      return is_in(address_map::constant_window);
    case state_space::parameter:
      return is_in(address_map::parameter_window);
    default:  // kernel parameters count as global memory too
      return !is_in(address_map::shared_window) && !is_in(address_map::local_window) &&
             !is_in(address_map::constant_window);
  }
}

const op* test_space(warp& w, const op& o, lane_mask lanes) {
  lane_mask truths = 0;
  for (const unsigned lane : lanes_of{lanes}) {
    if (is_in_space(w.values<uint64_t>(o.arg[1])[lane], o.space)) truths |= lane_bits[lane];
  }
  write_predicate(w, o.arg[0], truths, lanes);
  return &o + 1;
}

const op* require_own_block(warp& w, const op& o, lane_mask lanes) {
  for (const unsigned lane : lanes_of{lanes}) {
    if (w.values<std::uint32_t>(o.arg[0])[lane] == 0) continue;
    raise_fault(w, o, lane, "mapa names a block that is not in the cluster",
                "this launch has no clusters, so the rank must be 0");
  }
  return &o + 1;
}

}  // namespace

// Each block is a cluster of its own.
void lower_mapa(builder& b) {
  b.emit(require_own_block, {b.in(2, u32)});
  const slot address = b.in(1, b.type());
  b.copy(b.out(0, b.type()), address, b.type());
}

void lower_mov(builder& b) {
  const data_type whole = b.type();
  if (b.has("v2") || b.has("v4")) return lower_vector_move(b, whole);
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

// Global, constant and kernel parameter addresses are generic ones already, unless the program has cut them short.
void lower_cvta(builder& b) {
  const state_space space = b.space();
  const slot source = b.in(1, u64);
  if (space == state_space::constant && !b.has("to")) {
    b.emit(each_lane<address_map::of_constant>, {b.out(0, u64), source});
    return;
  }
  if (space == state_space::parameter && !b.has("to") && b.into.source->is_kernel) {
    b.emit(each_lane<address_map::of_parameter>, {b.out(0, u64), source});
    return;
  }
  if (space != state_space::shared && space != state_space::local) return b.copy(b.out(0, u64), source, u64);
  const uint64_t window = space == state_space::shared ? address_map::shared_window : address_map::local_window;
  b.emit(each_lane<add_window>, {b.out(0, u64), source, b.constant(b.has("to") ? 0 - window : window, u64)});
}

void lower_isspacep(builder& b) {
  const state_space space = b.space();
  b.emit(test_space, {b.out(0, pred), b.in(1, u64)}).space = space;
}

}  // namespace warpmem::executor
