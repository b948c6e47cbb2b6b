#include "executor/machine/mbarriers.hpp"

#include "executor/machine/lanes.hpp"
#include "executor/machine/report.hpp"

namespace warpmem::executor {
namespace {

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
      notify_use(mbarrier_use::end_phase, lane_bits[lane_]);
    }
    w_.parent.note_progress();
  }

  void notify_use(mbarrier_use use, lane_mask lanes) const {
    for (execution_listener* each : w_.runner.launch.observers.listeners()) {
      each->use_mbarrier(w_.event(o_, lanes), bytes - w_.parent.shared_memory.data(), use);
    }
  }

  [[noreturn]] void fail(const std::string& problem) const { raise_fault(w_, o_, lane_, "an mbarrier " + problem, {}); }

  std::byte* bytes;
  mbarrier state{};

 private:
  warp& w_;
  const op& o_;
  unsigned lane_;
};

mbarrier_use use_of(mbarrier_action what) {
  if (what == mbarrier_action::init || what == mbarrier_action::inval) return mbarrier_use::write;
  return what == mbarrier_action::arrive || what == mbarrier_action::arrive_drop ? mbarrier_use::arrive
                                                                                 : mbarrier_use::count;
}

}  // namespace

const op* update_mbarrier(warp& w, const op& o, lane_mask lanes) {
  const auto what = static_cast<mbarrier_action>(o.mode[0]);
  const lane_addresses addresses = addresses_of(w, o);
  for (const unsigned lane : lanes_of{lanes}) {
    mbarrier_reference barrier(w, o, lane, o.space, addresses[lane], what > mbarrier_action::inval);
    const std::int64_t count = w.values<uint32_t>(o.arg[1])[lane];
    const std::int64_t transactions = w.values<uint32_t>(o.arg[2])[lane];
    w.values<uint64_t>(o.arg[0])[lane] = std::bit_cast<uint64_t>(barrier.state);
    barrier.notify_use(use_of(what), lane_bits[lane]);
    switch (what) {
      case mbarrier_action::init:
        if (count == 0 || count > max_count) barrier.fail("needs a count from 1 to 2^20 - 1");
        barrier.state = {0, 1, static_cast<uint64_t>(count), static_cast<uint64_t>(count), 0};
        break;
      case mbarrier_action::inval:
        barrier.state = {};
        break;
      case mbarrier_action::copies_arrive:
        barrier.change(count, 0);
        w.parent.copies.arrive_after_copies(barrier.bytes, w.thread_of(lane));
        break;
      case mbarrier_action::arrive_drop:
        barrier.state.expected -= count;
        [[fallthrough]];
      default:
        barrier.change(-count, what == mbarrier_action::complete_tx ? -transactions : transactions);
    }
  }
  return &o + 1;
}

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
  if (!w.runner.launch.observers.listeners().empty()) {
    for_each_distinct(addresses.data(), complete, [&](uint64_t address, lane_mask same) {
      mbarrier_reference(w, o, *lanes_of{same}, o.space, address).notify_use(mbarrier_use::pass, same);
    });
  }
  write_predicate(w, o.arg[0], complete, lanes);
  if (complete != lanes) w.stall();
  return &o + 1;
}

std::byte* locate_mbarrier(warp& w, const op& o, unsigned lane, uint64_t shared_address) {
  return mbarrier_reference(w, o, lane, state_space::shared, shared_address).bytes;
}

uint32_t pending_count(uint64_t token) { return std::bit_cast<mbarrier>(token).pending; }

}  // namespace warpmem::executor
