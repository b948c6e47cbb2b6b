// A tile of short rows in shared memory: its buffers, its copies, and the walk of a row a thread.
#pragma once

#include <warpmem/detail/sequence/rows.cuh>
#include <warpmem/detail/sequence/worker.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// The buffers of a tile's inputs and outputs, by address. They are one where the walk is in place.
template <class Rows>
struct tile_buffers {
  using walker = typename Rows::walker;

  // A buffer keeps its offset from a 128-byte line, which is fastest to copy. A walk may read a word on each side.
  static constexpr unsigned margin = 128 + 48;
  static constexpr unsigned overhead = walker::separate_output ? 2 * margin : margin;
  static constexpr unsigned element_bytes = walker::in_size + (walker::separate_output ? walker::out_size : 0);

  unsigned in, out;

  // Places them from `address` on, for `bytes` bytes at `source` whose outputs go to `target`.
  WARPMEM_DEVICE tile_buffers(unsigned address, const char* source, const char* target, unsigned bytes)
      : in(place(address, misalignment(source, 128))),
        out(walker::separate_output ? place(in + bytes + 16, output_phase(source, target)) : in) {}

  // For inputs alone, which start `phase` bytes into a line.
  WARPMEM_DEVICE tile_buffers(unsigned address, unsigned phase) : in(place(address, phase)), out(in) {}

  // Whether outputs can move as they lie. If not, the threads that store them must shift them.
  WARPMEM_DEVICE bool is_congruent(const char* target) const { return out % 16 == misalignment(target, 16); }

  // Stores the outputs of the `bytes` input bytes from `at` on.
  WARPMEM_DEVICE void store(const tile_copier& copier, thread_group group, char* target, unsigned at,
                            unsigned bytes) const {
    const unsigned from = out + walker::out_bytes(at);
    if (from % 16 == misalignment(target, 16)) {
      copier.store<Rows::out_mark>(group, target, shared_pointer(from), walker::out_bytes(bytes));
    } else {
      store_range<Rows::out_mark, false>(group, target, shared_pointer(from), walker::out_bytes(bytes));
    }
  }

 private:
  static WARPMEM_DEVICE unsigned place(unsigned used, unsigned phase) {
    const unsigned free = round_up(used, 16) + 16;
    return free + (phase - free) % 128;
  }

  // A walk of aligned words decides where in a word its output starts.
  static WARPMEM_DEVICE unsigned output_phase(const char* source, const char* target) {
    const unsigned wanted = misalignment(target, 128);
    return walker::natural ? wanted / 16 * 16 + walker::out_bytes(misalignment(source, 16)) % 16 : wanted;
  }
};

// A row of a tile: its number from the tile's first, its first input byte there, and its elements.
struct tile_row {
  unsigned number, at, length;
};

// Rows that are `scattered` over the banks may be read in narrow words. Others could all meet in one.
template <class Walker>
WARPMEM_DEVICE unroll unroll_for(unsigned rows, unsigned bytes, bool scattered = false) {
  if (bytes < rows * tile_tuning::by_16_mean) return unroll::by_4;
  if (Walker::writes) return unroll::by_16;  // it has time to spare, and no registers
  if (bytes >= rows * tile_tuning::by_32_mean) return unroll::by_32;
  return scattered ? unroll::by_4x4 : unroll::by_16;
}

// Walks rows `locate(0)` to `locate(count - 1)` of the tile that starts at row `first`. Where some may be far
// longer than the rest, `Queued` has the warps take them as they come free, from a counter that starts at
// `worker_threads`.
template <bool Queued, class Worker, class Rows, class Ends, class Step, class Locate>
WARPMEM_DEVICE void walk_tile(const Worker& team, const tile_buffers<Rows>& buffers, const Ends& ends, Step& step,
                              size_t first, unsigned count, unroll width, Locate locate) {
  using walker = typename Rows::walker;
#pragma unroll 1
  for (unsigned batch = team.warp() * 32; batch < count;) {
    if (batch + team.lane() < count) {
      const tile_row row = locate(batch + team.lane());
      if (!ends.defer(first + row.number, row.length)) {
        uninitialized<typename Ends::state_type> state;
        state.set(ends.start(first + row.number));
        walker::walk(step, state, buffers.in + row.at, buffers.out + walker::out_bytes(row.at),
                     row.length * walker::in_size, width);
        ends.finish(first + row.number, state.value, row.length);
      }
    }
    if constexpr (Queued) {
      batch = __shfl_sync(all_lanes, team.lane() == 0 ? atomicAdd(&team.header().counter, 32) : 0, 0);
    } else {
      // Warps swap ends after each turn, so that those with the longest sorted rows then get the shortest.
      batch = (batch + worker_threads) ^ (worker_threads - 32);
      __syncwarp();
    }
  }
}

// Runs equal rows that fit one tile.
template <class Worker, class Rows, class Ends, class Step>
WARPMEM_DEVICE void run_equal_tile(Worker& team, const Rows& rows, const Ends& ends, Step& step, index_range own) {
  const row_rest first = rows.open(own.begin);
  const auto count = static_cast<unsigned>(own.size()), pitch = static_cast<unsigned>(rows.in_pitch);
  const unsigned bytes = (count - 1) * pitch + static_cast<unsigned>(first.bytes);
  const tile_buffers<Rows> buffers(team.free_begin(), first.in, first.out, bytes);
  const thread_group everyone{team.rank, worker_threads};
  team.copier.template load<Rows::in_mark>(everyone, shared_pointer(buffers.in), first.in, bytes, rows.values);
  team.copier.wait_for_loads(team);
  walk_tile<false>(team, buffers, ends, step, own.begin, count, unroll_for<typename Rows::walker>(count, bytes),
                   [&](unsigned row) { return tile_row{row, row * pitch, static_cast<unsigned>(rows.length)}; });
  if constexpr (Rows::walker::writes) {
    team.copier.release(team);
    buffers.store(team.copier, everyone, first.out, 0, bytes);
    if (team.is_leader()) team.copier.wait_for_buffers();
  }
}

}  // namespace detail
WARPMEM_NAMESPACE_END
