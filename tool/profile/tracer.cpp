#include "profile/tracer.hpp"

#include <algorithm>
#include <utility>

namespace warpmem::profile {
namespace {

using model::line_use;

constexpr unsigned sectors_a_line = model::line_bytes / model::sector_bytes;
constexpr unsigned tags_a_cycle = 4;
// Lines at random meet in the tags' banks, so 32 of them take 11 cycles.
constexpr unsigned cycles_of_32_irregular_tags = 11;
constexpr unsigned sectors_a_slice = 16;  // adjacent ones, before the next slice of L2 takes over

constexpr unsigned ticks_a_trip = 16, ticks_a_store = 1, ticks_a_copy = 4;
// The traces of all the blocks that the GPU holds at once have about so many requests at most.
constexpr std::uint64_t request_budget = 1 << 19, least_requests_a_block = 128;
constexpr unsigned highest_level = 30;
constexpr std::uint64_t first_local_line = std::uint64_t{1} << (model::line_request::number_bits - 1);

// Libraries such as CUTLASS pass these constants where others call createpolicy.
constexpr std::uint64_t constant_evict_first = 0x12f0000000000000, constant_evict_last = 0x14f0000000000000;

// A fixed number for each line, from 0 to 1, for the hints that apply to a fraction of the lines.
double lot_of(std::uint64_t line) { return static_cast<double>(model::mix(~line) % 4096) / 4096; }

model::priority rank_by(executor::cache_policy policy, std::uint64_t line) {
  using executor::cache_policy;
  if (policy.is_made == 0) {
    const auto bits = std::bit_cast<std::uint64_t>(policy);
    return bits == constant_evict_first  ? model::priority::first
           : bits == constant_evict_last ? model::priority::last
                                         : model::priority::normal;
  }
  const auto page = static_cast<std::uint32_t>(line * model::line_bytes / cache_policy::page_bytes);
  const bool is_primary = policy.is_range != 0 ? page - policy.first_page < policy.extent
                                               : lot_of(line) * cache_policy::whole < policy.extent;
  static_assert(static_cast<int>(model::priority::last) == cache_policy::last);
  return static_cast<model::priority>(is_primary ? policy.primary : policy.secondary);
}

void add_each(std::vector<std::uint64_t>& to, const std::vector<std::uint64_t>& from) {
  to.resize(std::max(to.size(), from.size()));
  for (std::size_t i = 0; i < from.size(); ++i) to[i] += from[i];
}

}  // namespace

void traced_counts::merge(const traced_counts& other) {
  asked.add(other.asked);
  lines += other.lines;
  repeats += other.repeats;
  add_each(sector_turns, other.sector_turns);
  add_each(slice_turns, other.slice_turns);
}

inline void tracer::line_list::add(std::uint64_t number, std::uint32_t words) {
  if (count != 0 && parts[count - 1].number == number) {
    parts[count - 1].words |= words;
  } else {
    parts[count++] = {number, words};
  }
}

void tracer::line_list::merge(std::uint64_t number, std::uint32_t words) {
  line_part* const earlier = std::ranges::find(parts.data(), parts.data() + count, number, &line_part::number);
  if (earlier == parts.data() + count) parts[count++] = {number, 0};
  earlier->words |= words;
}

inline tracer::warp_state& tracer::enter(warp_id from) {
  if (current_ == nullptr || current_id_ != from.block) {
    current_id_ = from.block;
    current_ = &open_[from.block];
    current_->warps.resize(settings_.block_warps);
  }
  return current_->warps[from.warp];
}

void tracer::advance(std::uint32_t site, line_use use, warp_state& warp) const {
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): it is never negative, and lround would be a call for each request
  const auto ticks = static_cast<unsigned>(settings_.plan->sites[site].trips * ticks_a_trip + 0.5F);
  warp.trips += ticks;
  const bool is_store = use == line_use::store || use == line_use::atomic;
  warp.clock += ticks != 0 ? ticks : is_store ? ticks_a_store : 0;
}

void tracer::add_global(std::uint32_t site, operation kind, warp_id from, std::uint64_t first, const footprint& shape,
                        traced_counts& counts) {
  warp_state& warp = enter(from);
  const std::uint64_t first_sector = first / model::sector_bytes;
  const bool writes = is_write(kind);
  line_list lines;
  for (unsigned i = 0; i < shape.sectors.count; ++i) {
    const std::uint64_t sector = first_sector + shape.sectors.values[i];
    const std::uint32_t words = (writes ? shape.words[i] : 0xffU) << sector % sectors_a_line * 8;
    shape.revisits_lines ? lines.merge(sector / sectors_a_line, words) : lines.add(sector / sectors_a_line, words);
  }
  const unsigned tag_cycles = shape.is_irregular ? (lines.count * cycles_of_32_irregular_tags + 31) / 32
                                                 : (lines.count + tags_a_cycle - 1) / tags_a_cycle;
  counts.lines += lines.count;
  counts.asked.l1_cycles += std::max(shape.wavefronts, tag_cycles);

  const std::uint64_t digest = model::mix(first * 2 + (writes ? 1 : 0) + shape.digest);
  std::uint32_t& recent = warp.recent[(digest >> 32) % warp.recent.size()];
  counts.repeats +=
      std::exchange(recent, static_cast<std::uint32_t>(digest)) == static_cast<std::uint32_t>(digest) ? 1 : 0;

  line_use use = settings_.plan->sites[site].passes_l1 ? line_use::load_past_l1 : line_use::load;
  if (kind == operation::atomic) {
    use = line_use::atomic;
    count_atomic(first_sector, shape, counts);
    counts.asked.l2_atomic_lines += std::max<unsigned>(lines.count, std::ranges::max(shape.turns));
  } else if (writes) {
    use = line_use::store;
    if (settings_.plan->sites[site].follows_load) warp.stores.lines[0] = {};
    count_store(lines, warp, counts);
  } else {
    warp.stores.lines[0] = {};
    if (kind == operation::async_load) warp.clock += ticks_a_copy;
    if (use == line_use::load_past_l1) {
      counts.asked.l2_read_lines += lines.count;
      counts.asked.l2_read_sectors += shape.sectors.count;
    }
  }
  advance(site, use, warp);
  record(site, memory_space::global, use, warp, lines);
}

void tracer::store_counts::add(std::uint32_t words) {
  const int touched = std::popcount(model::sectors_in(words));
  ++lines;
  sectors += touched;
  partial_sectors += touched - std::popcount(model::whole_sectors_in(words));
}

void tracer::count_store(const line_list& lines, warp_state& warp, traced_counts& counts) {
  store_run& run = warp.stores;
  const bool fits = lines.count <= most_merged;
  if (!fits || run.lines[0].number != lines.parts[0].number) run = {};
  store_counts merged;
  for (unsigned i = 0; i < lines.count; ++i) {
    run.apart.add(lines.parts[i].words);
    if (!fits) continue;
    const bool is_held = run.lines[i].number == lines.parts[i].number;
    run.lines[i] = {lines.parts[i].number, lines.parts[i].words | (is_held ? run.lines[i].words : 0)};
    merged.add(run.lines[i].words);
  }
  const store_counts due = fits && ++run.length <= most_merged ? merged : run.apart;
  const store_counts paid = std::exchange(run.charged, due);
  counts.asked.l2_write_lines += due.lines - paid.lines;
  counts.asked.l2_write_sectors += due.sectors - paid.sectors;
  counts.asked.l2_partial_sectors += due.partial_sectors - paid.partial_sectors;
}

void tracer::count_atomic(std::uint64_t first_sector, const footprint& shape, traced_counts& counts) {
  counts.sector_turns.resize(traced_counts::buckets);
  counts.slice_turns.resize(traced_counts::buckets);
  for (unsigned i = 0; i < shape.sectors.count; ++i) {
    const std::uint64_t sector = first_sector + shape.sectors.values[i];
    // Neighbours must not share a bucket, so the hash is of the high bits alone.
    const auto bucket = [](std::uint64_t n) {
      return (n + model::mix(n / traced_counts::buckets)) % traced_counts::buckets;
    };
    counts.sector_turns[bucket(sector)] += shape.turns[i];
    counts.slice_turns[bucket(sector / sectors_a_slice)] += shape.turns[i];
    counts.asked.l2_atomic_sectors += shape.turns[i];
  }
}

// The stacks of a warp are interleaved, so that one word of all its lanes is a line.
void tracer::add_local(std::uint32_t site, bool is_store, warp_id from, const model::request& request,
                       traced_counts& counts) {
  warp_state& warp = enter(from);
  const std::uint64_t stack_words = settings_.stack_bytes / model::bank_bytes + 1;
  const std::uint64_t stack = from.block % settings_.resident_blocks * settings_.block_warps + from.warp;
  line_list first_words;
  model::for_each_lane(request.active, [&](unsigned lane) {
    const std::uint64_t number =
        first_local_line + stack * stack_words + request.addresses[lane] / model::bank_bytes % stack_words;
    first_words.merge(number, 1U << lane);
  });
  const line_use use = is_store ? line_use::store : line_use::load;
  advance(site, use, warp);
  for (std::uint32_t word = 0; word * model::bank_bytes < request.width; ++word) {
    counts.lines += first_words.count;
    const unsigned cycles = (first_words.count + tags_a_cycle - 1) / tags_a_cycle;
    counts.asked.l1_cycles += cycles;
    if (is_store) count_store(first_words, warp, counts);
    record(site, memory_space::local, use, warp, first_words);
    for (unsigned i = 0; i < first_words.count; ++i) ++first_words.parts[i].number;
  }
}

void tracer::add_range(std::uint32_t site, line_use use, warp_id from, std::uint64_t address, std::uint32_t bytes,
                       traced_counts& counts) {
  warp_state& warp = enter(from);
  const bool writes = use == line_use::store_past_l1;
  if (writes || use == line_use::load_past_l1) warp.clock += ticks_a_copy;
  for (std::uint64_t at = address, end = address + bytes; at < end;) {
    line_list lines;
    for (; at < end && lines.count < lines.parts.size(); at = (at / model::line_bytes + 1) * model::line_bytes) {
      const std::uint64_t past = std::min<std::uint64_t>(at % model::line_bytes + (end - at), model::line_bytes);
      const auto words = static_cast<std::uint32_t>((std::uint64_t{1} << (past + 3) / 4) -
                                                    (std::uint64_t{1} << at % model::line_bytes / 4));
      lines.add(at / model::line_bytes, words);
      (writes ? counts.asked.l2_write_sectors : counts.asked.l2_read_sectors) +=
          std::popcount(model::sectors_in(words));
    }
    (writes ? counts.asked.l2_write_lines : counts.asked.l2_read_lines) += lines.count;
    counts.lines += lines.count;
    record(site, memory_space::global, use, warp, lines, true);
  }
}

model::priority tracer::rank_of(std::uint32_t site, std::uint64_t line, bool is_bulk) const {
  const site_timing& timing = settings_.plan->sites[site];
  if (timing.has_policy) return rank_by(policies_.at(site), line);
  const l2_window& window = settings_.window;
  // Bulk copies ignore a window.
  if (timing.rank != model::priority::normal || is_bulk || line * model::line_bytes - window.address >= window.bytes) {
    return timing.rank;
  }
  return lot_of(line) < window.hit_ratio ? window.hit : window.miss;
}

void tracer::record(std::uint32_t site, memory_space space, line_use use, const warp_state& warp,
                    const line_list& lines, bool is_bulk) {
  block_trace& trace = current_->trace;
  // The level follows from the block's own count, so the result does not depend on how far the replay has come.
  const std::uint64_t most = std::max(request_budget / settings_.resident_blocks, least_requests_a_block);
  current_->requests += lines.count;
  while (current_->requests >> trace.level > most && trace.level < highest_level) {
    std::erase_if(trace.requests,
                  [level = ++trace.level](const auto& each) { return !model::is_sampled(each.number, level); });
  }
  const unsigned level = std::max(trace.level, settings_.least_level->load(std::memory_order_relaxed));
  const std::uint64_t step =
      std::min<std::uint64_t>(warp.clock / ticks_a_trip, (1 << model::line_request::step_bits) - 1);
  // First as a mask, since a branch for each line would be mispredicted.
  model::lane_mask sampled = 0;
  for (unsigned i = 0; i < lines.count; ++i)
    sampled |= model::lane_mask{model::is_sampled(lines.parts[i].number, level)} << i;
  for (const unsigned i : executor::lanes_of{sampled}) {
    const auto& [number, words] = lines.parts[i];
    const auto is_beside = [&](unsigned other) {
      return other < lines.count && lines.parts[other].number - number + 1 <= 2;
    };
    // With one line a request, it is the neighbouring warps that have the lines beside it.
    const bool is_alone = lines.count > 2 && !is_beside(i - 1) && !is_beside(i + 1) && space == memory_space::global;
    trace.requests.push_back(model::line_request{number, step, words, account_of(site, space), use,
                                                 rank_of(site, number, is_bulk), is_alone,
                                                 settings_.plan->sites[site].fetches_line});
  }
}

block_trace tracer::end_block(std::uint64_t block) {
  current_ = nullptr;
  const auto found = open_.extract(block);
  if (found.empty()) return {};
  block_trace trace = std::move(found.mapped().trace);
  for (const warp_state& each : found.mapped().warps) {
    trace.most_trips = std::max(trace.most_trips, each.trips);
    trace.all_trips += each.trips;
    trace.longest_clock = std::max(trace.longest_clock, each.clock);
  }
  trace.steps = std::min<std::uint64_t>(trace.longest_clock / ticks_a_trip, 1 << model::line_request::step_bits);
  std::ranges::stable_sort(trace.requests, {}, [](const model::line_request& each) { return each.step; });
  return trace;
}

}  // namespace warpmem::profile
