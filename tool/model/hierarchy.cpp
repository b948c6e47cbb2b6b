#include "model/hierarchy.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "model/request.hpp"

namespace warpmem::model {
namespace {

// A launch is followed exactly for so many requests. The sample then halves after each as many more, down to a 16th.
constexpr std::uint64_t requests_at_a_level = 1 << 16;
constexpr unsigned usual_level = 4;
// A sparser sample would say too little of later launches, so they start from empty caches.
constexpr unsigned sparsest_kept_level = 8;
// Written lines may fill half of L2, and only this part of the ways that are not set aside.
constexpr double dirty_part_of_all = 0.5, dirty_part_of_free = 0.6, room_of_partial_line = 1.6;

unsigned home_of(std::uint64_t line) { return (line / page_lines + (mix(~(line / (2 * page_lines))) >> 20)) % 2; }

// DRAM gives the other sector of each 64 bytes too.
unsigned in_bursts(unsigned sectors) { return sectors | (sectors & 5) << 1 | (sectors & 10) >> 1; }

double bytes_in(unsigned sectors) { return sector_bytes * std::popcount(sectors); }

unsigned sectors_to_fill(const cached_line& line) {
  return sectors_in(line.written) & ~whole_sectors_in(line.written) & ~line.valid;
}

double seek_time(double bytes, bool is_alone, double byte_rate, double scattered_rate) {
  const double least = is_alone ? 1 / scattered_rate : burst_bytes / byte_rate;
  return bytes == 0 ? 0 : std::max(least - bytes / byte_rate, 0.0);
}

}  // namespace

demand dram_read_of(double bytes, bool is_alone, const card& gpu) {
  return {.dram_read_bytes = bytes,
          .dram_seek_time = seek_time(bytes, is_alone, gpu.dram_read_bytes, gpu.dram_scattered_reads)};
}

demand write_back_of(const cached_line& line, const card& gpu) {
  const unsigned dirty = sectors_in(line.written);
  demand cost = dram_read_of(bytes_in(sectors_to_fill(line)), line.is_alone, gpu);
  cost.dram_write_bytes = bytes_in(dirty);
  cost.dram_seek_time += seek_time(bytes_in(dirty), line.is_alone, gpu.dram_write_bytes, gpu.dram_scattered_writes);
  return cost;
}

hierarchy::hierarchy(const card& gpu) : gpu_(gpu), l1_(gpu.multiprocessors), is_l1_in_use_(gpu.multiprocessors) {
  clear();
}

void hierarchy::clear() {
  level_ = 0;
  for (cache& half : l2_) half.reset(std::uint64_t{gpu_.l2_kib} * 1024 / line_bytes / l2_.size(), 0);
}

void hierarchy::demote_persisting() {
  for (cache& half : l2_) half.demote_all();
}

void hierarchy::begin_launch(std::uint32_t l1_bytes, unsigned set_aside_ways) {
  if (level_ > sparsest_kept_level) clear();
  l1_lines_ = l1_bytes / line_bytes;
  set_aside_ways_ = set_aside_ways;
  is_l1_in_use_.assign(l1_.size(), false);
  served_ = 0;
  written_back_ = {};
}

void hierarchy::raise_level(unsigned level) {
  if (level <= level_) return;
  level_ = level;
  served_ = 0;
  for (cache& half : l2_) half.raise_level(level);
  for (std::size_t i = 0; i < l1_.size(); ++i) {
    if (is_l1_in_use_[i]) l1_[i].raise_level(level);
  }
}

demand hierarchy::take_write_backs() { return std::exchange(written_back_, {}); }

void hierarchy::transfer(std::uint64_t address, std::uint64_t bytes, bool is_write) {
  // What comes before the last stretch has left the cache by the end.
  const std::uint64_t end = (address + bytes + line_bytes - 1) / line_bytes;
  const std::uint64_t lines = std::min(end - address / line_bytes, std::uint64_t{gpu_.l2_kib} * 2048 / line_bytes);
  if (lines > requests_at_a_level) raise_level(usual_level);
  cache_account nobody;
  line_request request{0, 0, UINT32_MAX, 0, line_use::store, priority::normal, false, false};
  for (std::uint64_t line = end - lines; line < end; ++line) {
    if (!is_sampled(line, level_)) continue;
    request.number = line;
    is_write ? write_home(request, nobody) : static_cast<void>(read_home(request, 15, nobody));
  }
}

void hierarchy::serve(const line_request& request, origin from, std::uint64_t now, cache_account& account) {
  now_ = static_cast<std::uint16_t>(now);
  const unsigned sectors = sectors_in(request.words);
  source found = source::l1;
  switch (request.use) {
    case line_use::load:
      found = load(request, from, account);
      break;
    case line_use::load_past_l1:
      found = read_l2(request, sectors, from.side, account);
      break;
    case line_use::store:
      place(l1_of(from.multiprocessor), request.number).valid |= whole_sectors_in(request.words);
      [[fallthrough]];
    case line_use::store_past_l1:
      if (from.side != home_of(request.number)) place_copy(request, from.side).valid |= whole_sectors_in(request.words);
      write_home(request, account);
      break;
    case line_use::atomic:
      found = read_home(request, sectors, account);
      write_home(request, account);
      break;
    case line_use::prefetch:
      read_home(request, sectors, account);
      break;
    case line_use::demote:
    case line_use::discard:
      if (cached_line* line = l2_[home_of(request.number)].find(request.number)) {
        if (request.use == line_use::discard) line->written = line->valid = 0;
        if (line->rank == priority::last) line->rank = priority::normal;
      }
  }
  if (found >= source::l2) account.lines_waiting_for_l2 += weight();
  if (found == source::dram) account.lines_waiting_for_dram += weight();
  if (++served_ >= requests_at_a_level && level_ < usual_level) raise_level(level_ + 1);
}

cache& hierarchy::l1_of(unsigned multiprocessor) {
  if (!is_l1_in_use_[multiprocessor]) l1_[multiprocessor].reset(l1_lines_, level_);
  is_l1_in_use_[multiprocessor] = true;
  return l1_[multiprocessor];
}

cached_line& hierarchy::place(cache& in, std::uint64_t number) {
  if (cached_line* found = in.find(number)) return *found;
  cached_line evicted;
  cached_line& line = in.insert(number, evicted);
  write_back(evicted);
  line.arrival = now_ - 1;
  return line;
}

hierarchy::source hierarchy::load(const line_request& request, origin from, cache_account& account) {
  cached_line& line = place(l1_of(from.multiprocessor), request.number);
  line.rank = request.rank == priority::first ? priority::first : priority::normal;
  if (const unsigned missing = sectors_in(request.words) & ~line.valid; missing != 0) {
    account.asked.l2_read_lines += weight();
    account.asked.l2_read_sectors += weight() * std::popcount(missing);
    line.is_from_dram = read_l2(request, missing, from.side, account) == source::dram;
    line.valid |= missing;
    line.arrival = now_;
  }
  // A hit on a line that is still on its way waits as the miss does.
  return line.arrival != now_ ? source::l1 : line.is_from_dram ? source::dram : source::l2;
}

hierarchy::source hierarchy::read_l2(const line_request& request, unsigned sectors, unsigned side,
                                     cache_account& account) {
  if (side == home_of(request.number)) return read_home(request, sectors, account);
  cached_line& copy = place_copy(request, side);
  if ((sectors & ~copy.valid) != 0) {
    copy.is_from_dram = read_home(request, sectors & ~copy.valid, account) == source::dram;
    copy.valid |= in_bursts(sectors);
    copy.arrival = now_;
  }
  return copy.arrival == now_ && copy.is_from_dram ? source::dram : source::l2;
}

// A copy never persists.
cached_line& hierarchy::place_copy(const line_request& request, unsigned side) {
  cached_line& copy = place(l2_[side], request.number);
  copy.rank = request.rank == priority::first ? priority::first : priority::normal;
  return copy;
}

// A persisting line stays so until it is demoted, or is the oldest of too many for the set-aside.
cached_line& hierarchy::place_at_home(const line_request& request) {
  cache& home = l2_[home_of(request.number)];
  cached_line& line = place(home, request.number);
  if (line.rank == priority::last) return line;
  line.rank = request.rank;
  if (request.rank != priority::last) return line;
  unsigned persisting = 0;
  for (cached_line& each : home.set_of(request.number)) {
    if (each.rank == priority::last && ++persisting > set_aside_ways_) each.rank = priority::normal;
  }
  return line;
}

hierarchy::source hierarchy::read_home(const line_request& request, unsigned sectors, cache_account& account) {
  cached_line& line = place_at_home(request);
  const unsigned present = line.valid | whole_sectors_in(line.written);
  if ((sectors & ~present) != 0) {
    const unsigned wanted = request.fetches_line ? 15 : in_bursts(sectors);
    account.asked.add(dram_read_of(bytes_in(wanted & ~present), request.is_alone, gpu_), weight());
    line.valid |= wanted;
    line.arrival = now_;
  }
  return line.arrival == now_ ? source::dram : source::l2;
}

void hierarchy::write_home(const line_request& request, cache_account& account) {
  cached_line& line = place_at_home(request);
  if ((request.words & ~line.written) == 0) return;
  const bool was_clean = line.written == 0;
  if (!was_clean) account.owed.add(write_back_of(line, gpu_), -weight());
  line.written |= request.words;
  line.is_alone = request.is_alone;
  account.owed.add(write_back_of(line, gpu_), weight());
  if (!was_clean) return;
  const double most = std::min(dirty_part_of_all * l2_ways, dirty_part_of_free * (l2_ways - set_aside_ways_));
  double dirty = 0;
  for (cached_line& each : l2_[home_of(request.number)].set_of(request.number)) {
    if (each.written == 0 || each.rank == priority::last) continue;
    // A line with a sector to fill leaves sooner.
    dirty += sectors_to_fill(each) != 0 ? room_of_partial_line : 1;
    if (dirty > most + 0.5) write_back(each);
  }
}

void hierarchy::write_back(cached_line& line) {
  if (line.written == 0) return;
  written_back_.add(write_back_of(line, gpu_), weight());
  line.valid |= sectors_in(std::exchange(line.written, 0));
}

}  // namespace warpmem::model
