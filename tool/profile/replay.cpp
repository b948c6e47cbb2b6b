#include "profile/replay.hpp"

#include <utility>

namespace warpmem::profile {

replay::replay(model::hierarchy& caches, std::uint64_t& clock, const settings& chosen)
    : level(caches.level()), caches_(caches), clock_(clock), settings_(chosen) {
  result_.accounts.resize(chosen.accounts);
  ++clock_;
}

// The executor spreads a sample evenly over the grid, but runs every block of a kernel whose blocks wait for each
// other.
bool replay::is_next(std::uint64_t block) const {
  __extension__ using wide = unsigned __int128;
  if (started_ == 0) return block == 0;
  return block == last_block_ + 1 ||
         (settings_.samples() && block == wide{started_} * settings_.grid_blocks / settings_.sample_blocks);
}

void replay::add(std::uint64_t block, block_trace trace) {
  const std::scoped_lock held(lock_);
  early_.emplace(block, std::move(trace));
  while (!early_.empty() && is_next(early_.begin()->first)) {
    auto next = early_.extract(early_.begin());
    last_block_ = next.key();
    start(std::move(next.mapped()));
  }
  level = caches_.level();
}

void replay::start(block_trace trace) {
  ++started_;
  most_trips_ += trace.most_trips;
  all_trips_ += trace.all_trips;
  all_clocks_ += trace.longest_clock;
  longest_clock_ = std::max(longest_clock_, trace.longest_clock);
  caches_.raise_level(trace.level);
  const bool has_room = slots_.size() < std::size_t{settings_.multiprocessors} * settings_.resident_blocks;
  const auto slot = static_cast<std::uint32_t>(has_room ? slots_.size() : run_until_one_ends());
  if (has_room) slots_.emplace_back();
  slots_[slot] = {std::move(trace), clock_, 0};
  schedule(slot);
}

// A request that has dropped out of the sample must not be an event, or the order would depend on when it was dropped.
void replay::schedule(std::uint32_t slot) {
  resident& block = slots_[slot];
  const std::vector<model::line_request>& requests = block.trace.requests;
  while (block.next < requests.size() && !model::is_sampled(requests[block.next].number, caches_.level())) ++block.next;
  const std::uint64_t step = block.next < requests.size() ? requests[block.next].step : block.trace.steps + 1;
  events_.push({block.start + step, slot});
}

std::uint32_t replay::run_until_one_ends() {
  while (true) {
    const event now = events_.top();
    events_.pop();
    clock_ = now.time;
    resident& block = slots_[now.slot];
    const std::vector<model::line_request>& requests = block.trace.requests;
    if (block.next == requests.size()) return now.slot;
    // The few blocks of a sample must share an L1 as those of the whole grid would.
    const unsigned multiprocessor =
        settings_.samples() ? now.slot / settings_.resident_blocks : now.slot % settings_.multiprocessors;
    // On a GPU the blocks do not end in step, so the same block of the next launch may well run on the other side.
    const model::origin from{multiprocessor,
                             static_cast<unsigned>(model::mix(block.start << 16 | multiprocessor) >> 20) % 2};
    for (; block.next < requests.size() && block.start + requests[block.next].step == now.time; ++block.next) {
      const model::line_request& each = requests[block.next];
      if (model::is_sampled(each.number, caches_.level()))
        caches_.serve(each, from, now.time, result_.accounts[each.account]);
    }
    schedule(now.slot);
  }
}

replayed replay::finish() {
  // A launch that faulted leaves gaps.
  for (auto& [block, trace] : std::exchange(early_, {})) start(std::move(trace));
  while (!events_.empty()) run_until_one_ends();
  result_.written_back = caches_.take_write_backs();
  const auto ratio = [](double part, double whole) { return whole > 0 ? part / whole : 1; };
  result_.slowest_warp =
      ratio(static_cast<double>(most_trips_) * settings_.block_warps, static_cast<double>(all_trips_));
  result_.slowest_block =
      ratio(static_cast<double>(longest_clock_) * static_cast<double>(started_), static_cast<double>(all_clocks_));
  return std::move(result_);
}

}  // namespace warpmem::profile
