#include <algorithm>

#include "executor/instructions/instructions.hpp"
#include "executor/machine/lanes.hpp"
#include "executor/machine/report.hpp"

namespace warpmem::executor {
namespace {

using std::uint32_t, std::uint64_t;

uint32_t component(const extent& of, std::int64_t axis) { return axis == 0 ? of.x : axis == 1 ? of.y : of.z; }

const op* thread_index(warp& w, const op& o, lane_mask lanes) {
  const extent& size = w.runner.launch.config.block;
  extent at = thread_position(w, 0);
  std::array<uint32_t, warp_size> values;
  if (at.x + warp_size <= size.x) {
    WARPMEM_EACH_LANE(i) values[i] = component(at, o.value) + (o.value == 0 ? i : 0);
  } else {
    for (uint32_t& each : values) {
      each = component(at, o.value);
      if (++at.x < size.x) continue;
      at.x = 0;
      if (++at.y == size.y) at.y = 0, ++at.z;
    }
  }
  write_lanes<uint32_t>(w, o.arg[0], lanes, [&](unsigned i) { return values[i]; });
  return &o + 1;
}

template <uint32_t (*Value)(unsigned lane)>
const op* by_lane(warp& w, const op& o, lane_mask lanes) {
  write_lanes<uint32_t>(w, o.arg[0], lanes, Value);
  return &o + 1;
}

template <auto Value>
const op* uniform(warp& w, const op& o, lane_mask lanes) {
  broadcast(w, o.arg[0], Value(w, o.value), lanes);
  return &o + 1;
}

// Time is counted in instructions, so it is the same in every run. Reading it takes time, which ends timed waits soon.
uint64_t read_clock(warp& w, std::int64_t) {
  w.parent.note_poll(false);
  return w.parent.clock += 1000;
}

// A GPU hands shared memory out in units, and does not count the part that the system reserves.
uint32_t total_shared(warp& w, std::int64_t) {
  constexpr uint32_t unit = 128;
  const uint32_t used = w.parent.shared_memory.size() - w.parent.shared_regions[kernel::reserved_shared_index].size;
  return (used + unit - 1) / unit * unit;
}

// clang-format off
uint32_t lane_id(unsigned lane) { return lane; }
uint32_t mask_eq(unsigned lane) { return lane_bits[lane]; }
uint32_t mask_lt(unsigned lane) { return lane_bits[lane] - 1; }
uint32_t mask_le(unsigned lane) { return mask_lt(lane) | mask_eq(lane); }
uint32_t mask_gt(unsigned lane) { return ~mask_le(lane); }
uint32_t mask_ge(unsigned lane) { return ~mask_lt(lane); }
uint32_t block_size(warp& w, std::int64_t axis) { return component(w.runner.launch.config.block, axis); }
uint32_t grid_size(warp& w, std::int64_t axis) { return component(w.runner.launch.config.grid, axis); }
uint32_t block_index(warp& w, std::int64_t axis) { return component(w.parent.position, axis); }
uint32_t warp_id(warp& w, std::int64_t) { return w.index; }
uint32_t warp_slots(warp& w, std::int64_t) { return w.runner.launch.machine.settings.gpu->threads_per_multiprocessor / warp_size; }
uint32_t multiprocessors(warp& w, std::int64_t) { return w.runner.launch.machine.settings.multiprocessors; }
uint32_t multiprocessor(warp& w, std::int64_t) { return w.parent.id % multiprocessors(w, 0); }
uint32_t dynamic_shared(warp& w, std::int64_t) { return w.runner.launch.config.dynamic_shared_bytes; }
uint32_t clock_word(warp& w, std::int64_t shift) { return read_clock(w, 0) >> shift; }
uint32_t workspace_word(warp& w, std::int64_t shift) { return w.runner.launch.grid_workspace >> shift; }
uint32_t fixed(warp&, std::int64_t value) { return value; }
template <uint32_t Value> uint32_t on_every_axis(warp&, std::int64_t) { return Value; }
uint32_t reserved_shared(warp& w, std::int64_t offset) { return w.parent.shared_regions[kernel::reserved_shared_index].address + offset; }
// clang-format on

struct special_register {
  std::string_view name;
  handler run;
  std::int64_t value = 0;
  data_type type = u32;
};

// Names that end in a dot take x, y or z. Each block is a cluster of its own.
constexpr special_register special_registers[] = {
    {"%tid.", thread_index},
    {"%ntid.", uniform<block_size>},
    {"%ctaid.", uniform<block_index>},
    {"%nctaid.", uniform<grid_size>},
    {"%clusterid.", uniform<block_index>},
    {"%nclusterid.", uniform<grid_size>},
    {"%cluster_ctaid.", uniform<on_every_axis<0>>},
    {"%cluster_nctaid.", uniform<on_every_axis<1>>},
    {"%cluster_ctarank", uniform<fixed>, 0},
    {"%cluster_nctarank", uniform<fixed>, 1},
    {"%laneid", by_lane<lane_id>},
    {"%lanemask_eq", by_lane<mask_eq>},
    {"%lanemask_lt", by_lane<mask_lt>},
    {"%lanemask_le", by_lane<mask_le>},
    {"%lanemask_gt", by_lane<mask_gt>},
    {"%lanemask_ge", by_lane<mask_ge>},
    {"%warpid", uniform<warp_id>},
    {"%nwarpid", uniform<warp_slots>},
    {"%smid", uniform<multiprocessor>},
    {"%nsmid", uniform<multiprocessors>},
    {"%dynamic_smem_size", uniform<dynamic_shared>},
    {"%total_smem_size", uniform<total_shared>},
    {"%reserved_smem_offset_begin", uniform<reserved_shared>, 0},
    {"%reserved_smem_offset_0", uniform<reserved_shared>, 0},
    {"%reserved_smem_offset_1", uniform<reserved_shared>, 256},
    {"%clock", uniform<clock_word>, 0},
    {"%clock_hi", uniform<clock_word>, 32},
    {"%clock64", uniform<read_clock>, 0, u64},
    {"%globaltimer_lo", uniform<clock_word>, 0},
    {"%globaltimer_hi", uniform<clock_word>, 32},
    {"%globaltimer", uniform<read_clock>, 0, u64},
    // Cooperative groups find the grid's barrier through these.
    {"%envreg1", uniform<workspace_word>, 32},
    {"%envreg2", uniform<workspace_word>, 0},
};

}  // namespace

std::optional<slot> lower_special_register(builder& b, const std::string& name, data_type as) {
  const std::size_t dot = name.find('.');
  const std::string_view base = std::string_view(name).substr(0, dot == std::string::npos ? dot : dot + 1);
  const auto* found = std::ranges::find(special_registers, base, &special_register::name);
  if (found == std::end(special_registers) || as == pred || std::max<int>(as.bits, 32) != found->type.bits) {
    return std::nullopt;
  }
  if (dot == std::string::npos) return b.compute(found->run, found->type, {}, found->value);
  if (name.size() != dot + 2 || name.back() < 'x' || name.back() > 'z') return std::nullopt;
  return b.compute(found->run, found->type, {}, name.back() - 'x');
}

}  // namespace warpmem::executor
