// cp.async, cp.async.bulk, and the mbarriers that they signal.
#include <fmt/format.h>

#include "executor/instructions/bulk_conversions.hpp"
#include "executor/instructions/instructions.hpp"
#include "executor/machine/lanes.hpp"
#include "executor/machine/mbarriers.hpp"
#include "executor/machine/report.hpp"

namespace warpmem::executor {
namespace {

using family = async_copies::family;
using ptx::state_space;
using std::uint32_t, std::uint64_t;

// An operation holds one address operand, so further ones are computed into temporaries.
const op* compute_address(warp& w, const op& o, lane_mask lanes) {
  const lane_addresses addresses = addresses_of(w, o);
  write_lanes<uint64_t>(w, o.arg[0], lanes, [&](unsigned i) { return addresses[i]; });
  return &o + 1;
}

// arg: the source's address, and how many of its bytes are read. mode[0]: the size.
const op* async_copy(warp& w, const op& o, lane_mask lanes) {
  const uint32_t size = o.mode[0];
  const uint32_t* source_sizes = w.values<uint32_t>(o.arg[1]);
  lane_addresses from, to = addresses_of(w, o);
  lane_pointers sources{}, targets;
  read_addresses(w, {o.arg[0], true, state_space::global, 0}, from);
  lane_mask whole = 0;
  for (const unsigned lane : lanes_of{lanes}) {
    if (source_sizes[lane] > size) raise_fault(w, o, lane, "cp.async reads more bytes than it copies", {});
    if (source_sizes[lane] == size) whole |= lane_bits[lane];
  }
  for (const unsigned lane : lanes_of{lanes & ~whole}) {
    if (source_sizes[lane] == 0) continue;
    sources[lane] =
        locate_one(w, o, lane, {access_kind::async_read, state_space::global, source_sizes[lane], size}, from[lane]);
  }
  lane_pointers whole_sources;
  if (whole != 0) locate(w, o, whole, {access_kind::async_read, state_space::global, size, size}, from, whole_sources);
  locate(w, o, lanes, {access_kind::async_write, state_space::shared, size, size}, to, targets);
  for (const unsigned lane : lanes_of{lanes}) {
    const std::byte* source = (whole & lane_bits[lane]) != 0 ? whole_sources[lane] : sources[lane];
    w.parent.copies.issue(family::plain, w.thread_of(lane),
                          {targets[lane], source, size, source_sizes[lane], o.site, w.thread_of(lane),
                           w.values<uint64_t>(o.arg[0])[lane]});
  }
  return &o + 1;
}

const op* size_unless_ignored(warp& w, const op& o, lane_mask lanes) {
  const lane_mask ignored = w.predicate(o.arg[1]);
  write_lanes<uint32_t>(w, o.arg[0], lanes, [&](unsigned i) { return (ignored & lane_bits[i]) != 0 ? 0 : o.value; });
  return &o + 1;
}

// In op::mode.
struct bulk_settings {
  data_type of;
  bulk_reduction reduction;
  std::uint8_t unused;
};

// arg: the source's address, the size, and the mbarrier's address for a copy to shared memory.
const op* bulk_copy(warp& w, const op& o, lane_mask lanes) {
  const bool to_shared = o.space == state_space::shared;
  const lane_addresses targets = addresses_of(w, o);
  for (const unsigned lane : lanes_of{lanes}) {
    const uint32_t size = w.values<uint32_t>(o.arg[1])[lane];
    if (size % 16 != 0) {
      raise_fault(w, o, lane, fmt::format("misaligned bulk copy of {} bytes", size),
                  "the size must be a multiple of 16");
    }
    if (size == 0) continue;
    const access read{access_kind::bulk_read, to_shared ? state_space::global : state_space::shared, size, 16};
    const std::byte* source = locate_one(w, o, lane, read, w.values<uint64_t>(o.arg[0])[lane]);
    std::byte* target = locate_one(w, o, lane, {access_kind::bulk_write, o.space, size, 16}, targets[lane]);
    const uint64_t in_global = to_shared ? w.values<uint64_t>(o.arg[0])[lane] : targets[lane];
    async_copies::copy made{target, source, size, size, o.site, w.thread_of(lane), in_global};
    if (to_shared) {
      std::byte* barrier = locate_mbarrier(w, o, lane, w.values<uint64_t>(o.arg[2])[lane]);
      w.parent.copies.issue_on_mbarrier(barrier, made);
    } else {
      const auto how = std::bit_cast<bulk_settings>(o.mode);
      reduce_on_store(made, how.reduction, how.of, false);
      w.parent.copies.issue(family::bulk, w.thread_of(lane), made);
    }
  }
  return &o + 1;
}

struct group_settings {
  family kind;
  bool commits, waits, for_reads_only;
};

const op* copy_group(warp& w, const op& o, lane_mask lanes) {
  const auto how = unpack<group_settings>(o);
  for (const unsigned lane : lanes_of{lanes}) {
    if (how.commits) w.parent.copies.commit(how.kind, w.thread_of(lane));
    if (how.waits)
      w.parent.copies.wait(how.kind, w.thread_of(lane), w.values<uint32_t>(o.arg[0])[lane], how.for_reads_only);
  }
  return &o + 1;
}

void emit_update(builder& b, mbarrier_action what, slot token, std::size_t address, slot count, slot transactions) {
  b.emit(update_mbarrier, {token, count, transactions}, b.address(address, b.space())).mode[0] =
      static_cast<std::uint8_t>(what);
}

}  // namespace

slot address_in_register(builder& b, const address_operand& at) {
  return b.emit(compute_address, {b.temporary(u64)}, at).arg[0];
}

slot address_in_register(builder& b, std::size_t position, state_space space) {
  return address_in_register(b, b.address(position, space));
}

void lower_async_copy(builder& b) {
  const std::int64_t size = b.operand(2).value;
  if (size != 4 && size != 8 && size != 16) builder::refuse();
  const std::size_t hints = b.has("L2::cache_hint") ? 1 : 0;
  slot source_size = b.constant(size, u32);
  if (b.operand_count() > 3 + hints) {
    const auto found = b.registers.find(b.operand(3).name);
    source_size = found && found->bits == 1 ? b.compute(size_unless_ignored, u32, {b.in(3, pred)}, size) : b.in(3, u32);
  }
  const slot source = address_in_register(b, 1, state_space::global);
  b.emit(async_copy, {source, source_size}, b.address(0, state_space::shared)).mode[0] = size;
}

void lower_bulk_copy(builder& b) {
  const bool to_shared = b.space() == state_space::shared;
  if (!b.has("global") || to_shared == b.has("bulk_group")) builder::refuse();
  const slot source = address_in_register(b, 1, to_shared ? state_space::global : state_space::shared);
  const slot size = b.in(2, u32);
  const slot barrier = to_shared ? address_in_register(b, 3, state_space::shared) : source;
  const address_operand target = b.address(0, b.space());
  if (target.space != (to_shared ? state_space::shared : state_space::global)) builder::refuse();
  const bulk_reduction reduction = reduction_of(b);
  const data_type of = reduction != bulk_reduction::none ? b.type() : u32;
  if (reduction != bulk_reduction::none && (to_shared || !can_reduce(reduction, of))) builder::refuse();
  b.emit(bulk_copy, {source, size, barrier}, target).mode =
      std::bit_cast<decltype(op::mode)>(bulk_settings{of, reduction, 0});
}

void lower_copy_group(builder& b) {
  const group_settings how{b.has("bulk") ? family::bulk : family::plain, !b.has("wait_group"), !b.has("commit_group"),
                           b.has("read")};
  b.emit(copy_group, {b.has("wait_group") ? b.in(0, u32) : b.constant(0, u32)}, pack(how));
}

void lower_copy_arrive(builder& b) {
  emit_update(b, mbarrier_action::copies_arrive, b.temporary(u64), 0, b.constant(b.has("noinc") ? 0 : 1, u32),
              b.constant(0, u32));
}

void lower_mbarrier(builder& b) {
  const slot zero = b.constant(0, u32), one = b.constant(1, u32);
  if (b.has("arrive") || b.has("arrive_drop")) {
    const bool expects = b.has("expect_tx");
    const slot given = b.operand_count() > 2 ? b.in(2, u32) : one;
    return emit_update(b, b.has("arrive") ? mbarrier_action::arrive : mbarrier_action::arrive_drop, b.out(0, u64), 1,
                       expects ? one : given, expects ? given : zero);
  }
  const auto what = static_cast<mbarrier_action>(b.which({"init", "inval", "expect_tx", "complete_tx"}));
  const slot given = what == mbarrier_action::inval ? zero : b.in(1, u32);
  emit_update(b, what, b.temporary(u64), 0, what == mbarrier_action::init ? given : zero, given);
}

void lower_mbarrier_wait(builder& b) {
  const bool takes_token = !b.has("parity");
  if (b.operand_count() > 3) b.operand(3);  // a time limit: a wait that fails returns at once here
  const slot phase = b.in(2, takes_token ? u64 : u32);
  b.emit(test_mbarrier, {b.out(0, pred), phase}, b.address(1, b.space())).mode[0] = takes_token;
}

void lower_mbarrier_pending_count(builder& b) {
  b.emit(each_active_lane<pending_count>, {b.out(0, u32), b.in(1, u64)});
}

}  // namespace warpmem::executor
