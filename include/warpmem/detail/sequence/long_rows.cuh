// Long rows. A worker lists those of its task and sorts them by length. Its warps then take 32 at a time, longest
// first, and walk them in rounds.
#pragma once

#include <warpmem/detail/sequence/plan.cuh>
#include <warpmem/detail/sequence/shares.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// Walks rows `row_at(0)` to `row_at(count - 1)`, with the worker's memory up to `memory_end`. The whole worker calls
// this.
template <class Worker, class Rows, class Ends, class Step, class RowAt>
WARPMEM_DEVICE void stream_rows(Worker& team, const Rows& rows, const Ends& ends, Step& step, unsigned max_warps,
                                unsigned memory_end, unsigned count, RowAt row_at) {
  using streamer = typename Rows::streamer;
  const unsigned address = team.free_begin(), memory = memory_end - address;
  const unsigned warps = min(min(max_warps, ceil_div(count, 32)), memory / round_up(streamer::min_bytes(), 16));
  if (team.is_leader()) team.header().counter = 0;
  team.sync();
  if (team.warp() >= warps) return;
  const unsigned bytes = memory / 16 / warps * 16;
  const workspace shared{address + team.warp() * bytes, streamer::words_within(bytes)};
  for (unsigned batch = team.warp(); batch * 32 < count;) {
    const unsigned turn = batch * 32 + team.lane();
    row_rest rest{rows.values.begin, nullptr, 0};
    uninitialized<typename Ends::state_type> state;
    const bool is_mine =
        turn < count && !ends.defer(row_at(turn), rows.open(row_at(turn)).bytes / Rows::walker::in_size);
    if (is_mine) {
      rest = rows.open(row_at(turn));
      state.set(ends.start(row_at(turn)));
    }
    streamer::run({team.lane(), 32}, team.warp_copier, shared, rows.values, rest, step, state);
    // Looking the row up again spares the registers that would hold it.
    if (is_mine) ends.finish(row_at(turn), state.value, rows.open(row_at(turn)).bytes / Rows::walker::in_size);
    if (team.lane() == 0) batch = warps + atomicAdd(&team.header().counter, 1);
    batch = __shfl_sync(all_lanes, batch, 0);
  }
}

// The long rows of a task, at the end of its worker's shared memory. Rows count from the task's first.
class long_row_list {
 public:
  static constexpr unsigned capacity = tile_tuning::max_long_rows;
  static constexpr unsigned bytes = capacity * sizeof(unsigned), order_bytes = capacity * sizeof(unsigned short);
  // An entry is a row's number, above its class of length.
  static_assert(max_task_rows <= ~0u / length_classes);

  template <class Worker>
  WARPMEM_DEVICE explicit long_row_list(const Worker& team) : address_(team.free_end() - bytes) {}

  WARPMEM_DEVICE unsigned count() const { return count_; }
  WARPMEM_DEVICE void resize(unsigned count) { count_ = count; }

  WARPMEM_DEVICE unsigned row(unsigned place) const { return entries()[place] / length_classes; }
  WARPMEM_DEVICE void set(unsigned place, unsigned row, size_t bytes) const {
    entries()[place] = row * length_classes + length_class<256>(max<size_t>(bytes, 256));
  }

  // Lists the long rows among the first of the `count` from `first` on, and returns how many it looked at. The whole
  // worker calls this.
  template <class Worker, class Rows>
  WARPMEM_DEVICE unsigned scan(const Worker& team, const Rows& rows, unsigned first, unsigned count,
                               unsigned max_short) {
    unsigned& found = team.header().counter;
    for (;;) {
      if (team.is_leader()) found = 0;
      team.sync();
      find(team.rank, rows, team.header().task.rows.begin + first, count, max_short, [&](unsigned row, size_t length) {
        const unsigned place = atomicAdd(&found, 1);
        if (place < capacity) set(place, first + row, length * Rows::walker::in_size);
      });
      team.sync();
      count_ = found;
      team.sync();
      if (count_ <= capacity) return count;
      count = max(count / ceil_div(count_ + count_ / 8, capacity), capacity);
    }
  }

  // Orders the rows, longest first, and returns where the worker's free memory then ends. The whole worker calls this.
  template <class Worker>
  WARPMEM_DEVICE unsigned sort(const Worker& team) const {
    team.clear_classes();
    team.sync();
    team.sort(count_, order(), [&](unsigned item, auto place) { place(entries()[item] % length_classes); });
    return shared_address(order());
  }

  WARPMEM_DEVICE unsigned sorted_row(unsigned place) const { return row(order()[place]); }

 private:
  WARPMEM_DEVICE unsigned* entries() const { return reinterpret_cast<unsigned*>(shared_pointer(address_)); }

  WARPMEM_DEVICE unsigned short* order() const {
    return reinterpret_cast<unsigned short*>(entries()) - round_up(count_, 8);
  }

  // Calls `visit(row, length)` for each long row. Rows that are short together hold no long one, so this looks only
  // at the ends of groups, and inside the few that are long. That spares reading most offsets of very short rows.
  template <class Rows, class Visit>
  WARPMEM_DEVICE void find(unsigned rank, const Rows& rows, size_t first, unsigned count, unsigned max_short,
                           Visit visit) const {
    constexpr unsigned in_flight = 4, max_group = 32;
    using offset = cuda::std::make_unsigned_t<typename Rows::offset>;
    const auto* const offsets = reinterpret_cast<const offset*>(rows.offsets) + first;
    const float mean = __fdividef(static_cast<float>(offsets[count] - offsets[0] + 1), static_cast<float>(count));
    const unsigned group = min(max(static_cast<unsigned>(__fdividef(0.6f * max_short, mean)), 1u), max_group);
#pragma unroll 1
    for (unsigned start = rank * group; start < count; start += in_flight * worker_threads * group) {
      const auto group_begin = [&](unsigned i) { return min(start + i * worker_threads * group, count); };
      unsigned suspects = 0;
#pragma unroll
      for (unsigned i = 0; i < in_flight; ++i) {
        suspects |= (offsets[min(group_begin(i) + group, count)] - offsets[group_begin(i)] > max_short) << i;
      }
      for (; suspects != 0; suspects &= suspects - 1) {
        const unsigned begin = group_begin(__ffs(suspects) - 1), end = min(begin + group, count);
        unsigned is_long = 0;
#pragma unroll 4
        for (unsigned row = begin; row < end; ++row)
          is_long |= (offsets[row + 1] - offsets[row] > max_short) << (row - begin);
        for (; is_long != 0; is_long &= is_long - 1) {
          const unsigned row = begin + __ffs(is_long) - 1;
          visit(row, offsets[row + 1] - offsets[row]);
        }
      }
    }
  }

  unsigned address_, count_ = 0;
};

}  // namespace detail
WARPMEM_NAMESPACE_END
