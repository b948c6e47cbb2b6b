// cp.async, cp.async.bulk, and the mbarriers that they signal.
#include <fmt/format.h>

#include "executor/instructions/instructions.hpp"
#include "executor/instructions/lanes.hpp"
#include "executor/lowering/builder.hpp"
#include "executor/report.hpp"

namespace warpmem::executor {
namespace {

using family = async_copies::family;
using ptx::state_space;
using std::uint32_t, std::uint64_t;

constexpr std::int64_t max_count = (1 << 20) - 1;

// The eight bytes of shared memory that an mbarrier occupies. An arrival returns them as its token.
struct mbarrier {
  uint64_t phase : 1;
  uint64_t is_valid : 1;
  uint64_t pending : 20;
  uint64_t expected : 20;
  std::int64_t transactions : 22;
};

// An mbarrier in use by one lane.
class mbarrier_reference {
 public:
  mbarrier_reference(warp& w, const op& o, unsigned lane, state_space space, uint64_t address,
                     bool must_be_valid = true)
      : bytes(locate_one(w, o, lane, {access_kind::atomic, space, 8, 8, false}, address)), w_(w), o_(o), lane_(lane) {
    std::memcpy(&state, bytes, sizeof state);
    const std::vector<std::byte>& shared = w.parent.shared_memory;
    if (std::less{}(bytes, shared.data()) || !std::less{}(bytes, shared.data() + shared.size())) {
      fail("is not in shared memory");
    }
    if (must_be_valid && state.is_valid == 0) fail("has not been initialised");
  }
  ~mbarrier_reference() { std::memcpy(bytes, &state, sizeof state); }
  mbarrier_reference(const mbarrier_reference&) = delete;
  mbarrier_reference& operator=(const mbarrier_reference&) = delete;

  // Adds to the counts, and starts the next phase if nothing is left of this one.
  void change(std::int64_t arrivals, std::int64_t transactions) {
    const std::int64_t pending = static_cast<std::int64_t>(state.pending) + arrivals;
    transactions += state.transactions;
    if (pending < 0) fail("got more arrivals than it expects in one phase");
    if (pending > max_count || std::abs(transactions) > max_count) fail("has a count past the limit of 2^20 - 1");
    state.pending = pending;
    state.transactions = transactions;
    if (pending == 0 && transactions == 0) {
      state.phase = ~state.phase;
      state.pending = state.expected;
    }
    w_.parent.note_progress();
  }

  [[noreturn]] void fail(const std::string& problem) const { raise_fault(w_, o_, lane_, "an mbarrier " + problem, {}); }

  std::byte* bytes;
  mbarrier state{};

 private:
  warp& w_;
  const op& o_;
  unsigned lane_;
};

unsigned thread_of(const warp& w, unsigned lane) { return w.index * warp_size + lane; }

lane_addresses addresses_of(const warp& w, const op& o) {
  lane_addresses addresses;
  read_addresses(w, address_of(o), addresses);
  return addresses;
}

// An operation holds one address operand, so further ones are computed into temporaries.
const op* compute_address(warp& w, const op& o, lane_mask lanes) {
  const lane_addresses addresses = addresses_of(w, o);
  write_lanes<uint64_t>(w, o.arg[0], lanes, [&](unsigned i) { return addresses[i]; });
  return &o + 1;
}

slot address_in_register(builder& b, std::size_t position, state_space space) {
  const address_operand at = b.address(position, space);
  return b.emit(compute_address, {b.temporary(u64)}, at).arg[0];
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
    w.parent.copies.issue(family::plain, thread_of(w, lane), {targets[lane], source, size, source_sizes[lane]});
  }
  return &o + 1;
}

const op* size_unless_ignored(warp& w, const op& o, lane_mask lanes) {
  const lane_mask ignored = w.predicate(o.arg[1]);
  write_lanes<uint32_t>(w, o.arg[0], lanes, [&](unsigned i) { return (ignored & lane_bits[i]) != 0 ? 0 : o.value; });
  return &o + 1;
}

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
    if (to_shared) {
      const mbarrier_reference barrier(w, o, lane, state_space::shared, w.values<uint64_t>(o.arg[2])[lane]);
      w.parent.copies.issue_on_mbarrier(barrier.bytes, {target, source, size, size});
    } else {
      w.parent.copies.issue(family::bulk, thread_of(w, lane), {target, source, size, size});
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
    if (how.commits) w.parent.copies.commit(how.kind, thread_of(w, lane));
    if (how.waits)
      w.parent.copies.wait(how.kind, thread_of(w, lane), w.values<uint32_t>(o.arg[0])[lane], how.for_reads_only);
  }
  return &o + 1;
}

enum class action : std::uint8_t { init, inval, expect_tx, complete_tx, arrive, arrive_drop, copies_arrive };

// arg: the token, an arrival count and a transaction count. mode[0]: the action.
const op* update_mbarrier(warp& w, const op& o, lane_mask lanes) {
  const auto what = static_cast<action>(o.mode[0]);
  const lane_addresses addresses = addresses_of(w, o);
  for (const unsigned lane : lanes_of{lanes}) {
    mbarrier_reference barrier(w, o, lane, o.space, addresses[lane], what > action::inval);
    const std::int64_t count = w.values<uint32_t>(o.arg[1])[lane];
    const std::int64_t transactions = w.values<uint32_t>(o.arg[2])[lane];
    w.values<uint64_t>(o.arg[0])[lane] = std::bit_cast<uint64_t>(barrier.state);
    switch (what) {
      case action::init:
        if (count == 0 || count > max_count) barrier.fail("needs a count from 1 to 2^20 - 1");
        barrier.state = {0, 1, static_cast<uint64_t>(count), static_cast<uint64_t>(count), 0};
        break;
      case action::inval:
        barrier.state = {};
        break;
      case action::copies_arrive:
        barrier.change(count, 0);
        w.parent.copies.arrive_after_copies(barrier.bytes, thread_of(w, lane));
        break;
      case action::arrive_drop:
        barrier.state.expected -= count;
        [[fallthrough]];
      default:
        barrier.change(-count, what == action::complete_tx ? -transactions : transactions);
    }
  }
  return &o + 1;
}

// arg: the result, and a token or a parity, whose lowest bit is the phase either way.
const op* test_mbarrier(warp& w, const op& o, lane_mask lanes) {
  const lane_addresses addresses = addresses_of(w, o);
  lane_mask complete = 0;
  for (const unsigned lane : lanes_of{lanes}) {
    mbarrier_reference barrier(w, o, lane, o.space, addresses[lane]);
    const uint64_t phase = read_lane(w, o.arg[1], lane, o.mode[0] != 0) & 1;
    while (barrier.state.phase == phase) {
      const async_copies::mbarrier_signal signal = w.parent.copies.complete_next(barrier.bytes);
      if (signal.bytes == 0 && signal.arrivals == 0) break;
      barrier.change(-std::int64_t{signal.arrivals}, -std::int64_t{signal.bytes});
    }
    if (barrier.state.phase != phase) complete |= lane_bits[lane];
  }
  write_predicate(w, o.arg[0], complete, lanes);
  if (complete != lanes) w.stall();
  return &o + 1;
}

uint32_t pending_count(uint64_t token) { return std::bit_cast<mbarrier>(token).pending; }

void emit_update(builder& b, action what, slot token, std::size_t address, slot count, slot transactions) {
  b.emit(update_mbarrier, {token, count, transactions}, b.address(address, b.space())).mode[0] =
      static_cast<std::uint8_t>(what);
}

}  // namespace

void lower_async_copy(builder& b) {
  const std::int64_t size = b.operand(2).value;
  if (size != 4 && size != 8 && size != 16) builder::refuse();
  const std::size_t hints = b.has("L2::cache_hint") ? 1 : 0;
  slot source_size = b.constant(size, u32);
  if (b.operand_count() > 3 + hints) {
    const auto found = b.registers.find(b.operand(3).name);
    source_size = found && found->bits == 1 ? b.compute(size_unless_ignored, u32, {b.in(3, pred)}, size) : b.in(3, u32);
  }
  if (hints != 0) b.operand(b.operand_count() - 1);
  const slot source = address_in_register(b, 1, state_space::global);
  b.emit(async_copy, {source, source_size}, b.address(0, state_space::shared)).mode[0] = size;
}

void lower_bulk_copy(builder& b) {
  const bool to_shared = b.space() == state_space::shared;
  if (!b.has("global") || to_shared == b.has("bulk_group")) builder::refuse();
  const slot source = address_in_register(b, 1, to_shared ? state_space::global : state_space::shared);
  const slot size = b.in(2, u32);
  const slot barrier = to_shared ? address_in_register(b, 3, state_space::shared) : source;
  if (b.has("L2::cache_hint")) b.operand(to_shared ? 4 : 3);
  const address_operand target = b.address(0, b.space());
  if (target.space != (to_shared ? state_space::shared : state_space::global)) builder::refuse();
  b.emit(bulk_copy, {source, size, barrier}, target);
}

void lower_copy_group(builder& b) {
  const group_settings how{b.has("bulk") ? family::bulk : family::plain, !b.has("wait_group"), !b.has("commit_group"),
                           b.has("read")};
  b.emit(copy_group, {b.has("wait_group") ? b.in(0, u32) : b.constant(0, u32)}, pack(how));
}

void lower_copy_arrive(builder& b) {
  emit_update(b, action::copies_arrive, b.temporary(u64), 0, b.constant(b.has("noinc") ? 0 : 1, u32),
              b.constant(0, u32));
}

void lower_mbarrier(builder& b) {
  const slot zero = b.constant(0, u32), one = b.constant(1, u32);
  if (b.has("arrive") || b.has("arrive_drop")) {
    const bool expects = b.has("expect_tx");
    const slot given = b.operand_count() > 2 ? b.in(2, u32) : one;
    return emit_update(b, b.has("arrive") ? action::arrive : action::arrive_drop, b.out(0, u64), 1,
                       expects ? one : given, expects ? given : zero);
  }
  const auto what = static_cast<action>(b.which({"init", "inval", "expect_tx", "complete_tx"}));
  const slot given = what == action::inval ? zero : b.in(1, u32);
  emit_update(b, what, b.temporary(u64), 0, what == action::init ? given : zero, given);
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
