// The kernel of `fold` and `transduce` for long rows, and for ragged rows that may be long.
//
// If a sample shows that the rows suit tiles, each block takes the next rows as one. Otherwise, and in a block whose
// tile turns out too large, each warp takes a run of rows. It walks them in tiles of its own where they fit, and else
// in rounds: a part of each lane's row at a time, where a lane that ends its row takes the next.
#pragma once

#include <warpmem/detail/sequence/plan.cuh>
#include <warpmem/detail/sequence/tile.cuh>
#include <warpmem/detail/table/stage.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// `Ends` gives each row its first state and takes its last.
template <class Tile, class Ends>
struct sequencer {
  using rows_type = typename Tile::rows_type;
  using walker = typename Tile::walker;
  using engine = typename Tile::engine;
  using state_type = typename Ends::state_type;
  static constexpr unsigned in_size = walker::in_size;

  // Takes rounds from row `next` on until all lanes are idle where a tile suits, and returns the first row left.
  template <class Step>
  static WARPMEM_DEVICE size_t run_rounds(const rows_type& rows, const Ends& ends, Step& step, workspace shared,
                                          unsigned lane, size_t next, size_t last) {
    const auto after_next = [&](unsigned turn) { return min(next + turn, last); };
    // Lane l holds the bounds of the l-th row to come, loaded a round before they are needed.
    const auto look_ahead = [&] { return rows.bounds(after_next(lane), after_next(lane + 1)); };
    row_bounds ahead = look_ahead();
    row_rest rest{rows.values.begin, rows.out, 0};
    uninitialized<state_type> state;
    size_t row = 0, length = 0;
    bool open = false;
    while (true) {
      const unsigned idle = __ballot_sync(all_lanes, !open);
      if (idle != 0 && next < last) {
        const unsigned turn = __popc(idle & ((1u << lane) - 1));
        const row_bounds bounds{__shfl_sync(all_lanes, ahead.begin, turn), __shfl_sync(all_lanes, ahead.end, turn)};
        if (!open && after_next(turn) < last) {
          open = true;
          row = after_next(turn);
          rest = rows.open(bounds);
          length = rest.bytes / in_size;
          state.set(ends.start(row));
        }
        next = after_next(__popc(idle));
        ahead = look_ahead();
      }
      if (__any_sync(all_lanes, rest.bytes != 0)) engine::run({lane, 32}, shared, rows.values, rest, step, state);
      if (open && rest.bytes == 0) {
        ends.finish(row, state.value, length);
        open = false;
      }
      if (__any_sync(all_lanes, open)) continue;
      if (next == last) return next;
      if constexpr (rows_type::is_ragged) {
        const row_bounds batch{__shfl_sync(all_lanes, ahead.begin, 0), __shfl_sync(all_lanes, ahead.end, 31)};
        if (Tile::suits(rows, engine::shared_bytes(shared.part_words), batch, 32)) return next;
      }
    }
  }

  // The rows for a warp's next tile, in whole batches, given that the last `count` spanned `bounds`.
  static WARPMEM_DEVICE unsigned rows_to_fill(const rows_type& rows, const tile_crew& crew, row_bounds bounds,
                                              unsigned count) {
    const float fill =
        __fdividef(static_cast<float>(crew.room), static_cast<float>(Tile::footprint(rows.bytes(bounds), count)));
    const unsigned batches = static_cast<unsigned>(static_cast<float>(count) * fill * (0.9f / 32));
    return 32 * min(max(batches, 1u), rows.bytes(bounds) < count * least_sorted_mean ? 32 : most_sorted_per_thread);
  }

  template <class Step>
  static WARPMEM_DEVICE void run(const rows_type& rows, const sequence_grid& grid, const Ends& ends, Step& step,
                                 unsigned memory) {
    __shared__ unsigned long long arrivals;
    bulk_barrier barrier(&arrivals);
    if (threadIdx.x == 0) barrier.create();
    const unsigned lane = threadIdx.x % 32, local_warp = threadIdx.x / 32;
    tile_crew crew{{threadIdx.x, blockDim.x}, memory, grid.tiles.room, grid.tiles.bulk};
    const size_t first = size_t{blockIdx.x} * grid.tiles.block_rows;
    row_bounds own{min(first, rows.count), min(first + grid.tiles.block_rows, rows.count)};
    grid.tiles.prefetch_bounds(rows);
    unsigned wanted = grid.tiles.tile_rows, part_words = grid.tiles.part_words;
    const auto next_count = [&] { return static_cast<unsigned>(min<size_t>(wanted, own.end - own.begin)); };
    row_bounds bounds = rows.bounds(own.begin, own.begin + next_count());  // arrives while the block judges
    bool together = rows_type::is_ragged && wanted != 0 && suit_tiles<Tile>(rows, grid);
    const auto go_alone = [&](row_bounds share) {
      const unsigned room = engine::shared_bytes(part_words);
      crew = {{lane, 32}, crew.base + local_warp * room, room, false};
      together = false;
      own = share;
      wanted = 32;
    };
    if (!together) {
      const row_bounds whole = rows.bounds(0, rows.count);
      rows_type::require_offsets(rows.in_range(whole));
      const sequence_plan plan = choose_plan(rows, grid, whole, lane);
      const unsigned warp = blockIdx.x * plan.block_warps + local_warp;
      if (local_warp >= plan.block_warps || warp >= plan.warps) return;
      if (plan.block_warps != blockDim.x / 32) part_words *= 2;
      go_alone(share_of(rows, whole, plan, warp, lane));
      rows_type::require_offsets(own.begin <= own.end);
      bounds = rows.bounds(own.begin, own.begin + next_count());
    }

    while (own.begin < own.end) {
      const unsigned count = next_count();
      if (rows_type::is_ragged && Tile::suits(rows, crew.room, bounds, count)) {
        if (!together) wanted = rows_to_fill(rows, crew, bounds, count);
        if constexpr (rows_type::is_ragged) Tile::run(rows, ends, step, crew, barrier, own.begin, count, bounds);
        own.begin += count;
        if (own.begin == own.end) return;
        Tile::release(crew);
      } else if (together) {
        const size_t each = ceil_div(static_cast<unsigned>(own.end - own.begin), blockDim.x / 32);
        go_alone({min(own.begin + each * local_warp, own.end), min(own.begin + each * (local_warp + 1), own.end)});
      } else if (count > 32) {
        wanted = round_up(count / 2, 32);
      } else {
        own.begin = run_rounds(rows, ends, step, {crew.base, part_words}, lane, own.begin, own.end);
      }
      bounds = rows.bounds(own.begin, own.begin + next_count());
    }
  }

  // Elements too large to stage go straight from and to global memory, a row a thread.
  template <class Step>
  static WARPMEM_DEVICE void run_direct(const rows_type& rows, const Ends& ends, Step& step) {
    const size_t row = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (row >= rows.count) return;
    const row_rest rest = rows.open(rows.bounds(row, row + 1));
    const auto* in = reinterpret_cast<const typename walker::input*>(rest.in);
    uninitialized<state_type> state;
    state.set(ends.start(row));
    for (size_t i = 0; i < rest.bytes / in_size && !walker::done(step, state.value); ++i) {
      if constexpr (walker::writes) {
        reinterpret_cast<uninitialized<typename walker::output>*>(rest.out)[i].set(walker::advance(step, state, in[i]));
      } else {
        walker::advance(step, state, in[i]);
      }
    }
    ends.finish(row, state.value, rest.bytes / in_size);
  }
};

template <class Tile, class Ends, class Step>
__global__ void __launch_bounds__(sequence_threads, lean<Tile, Ends> ? 6 : 1)
    sequence_kernel(typename Tile::rows_type rows, const __grid_constant__ sequence_grid grid, Ends ends, Step given) {
  auto step = staged_step<typename Ends::state_type>(given);
  if constexpr (Tile::engine::fits) {
    sequencer<Tile, Ends>::run(rows, grid, ends, step, tile_memory<Step>());
  } else {
    sequencer<Tile, Ends>::run_direct(rows, ends, step);
  }
}

}  // namespace detail
WARPMEM_NAMESPACE_END
