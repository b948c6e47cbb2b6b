// The kernel of `fold` and `transduce` for rows that the host knows to be short, or short on average. Each block takes
// the next rows as one tile, so that the GPU sweeps memory in order. It plans nothing, which keeps its registers few:
// short rows need many warps.
#pragma once

#include <warpmem/detail/sequence/tile.cuh>
#include <warpmem/detail/table/stage.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// Walks rows that are too long for a tile in rounds, 32 at a time for each warp.
template <class Tile, class Rows, class Ends, class Step>
WARPMEM_DEVICE void walk_in_batches(const Rows& rows, const Ends& ends, Step& step, workspace shared, size_t first,
                                    unsigned count) {
  const unsigned lane = threadIdx.x % 32;
#pragma unroll 1
  for (unsigned row = threadIdx.x; row - lane < count; row += blockDim.x) {
    row_rest rest{rows.values.begin, rows.out, 0};
    uninitialized<typename Ends::state_type> state;
    if (row < count) {
      rest = rows.open(rows.bounds(first + row, first + row + 1));
      state.set(ends.start(first + row));
    }
    const size_t length = rest.bytes / Rows::walker::in_size;
    while (__any_sync(all_lanes, rest.bytes != 0))
      Tile::frugal_engine::run({lane, 32}, shared, rows.values, rest, step, state);
    if (row < count) ends.finish(first + row, state.value, length);
  }
}

template <class Tile, class Ends, class Step>
__global__ void __launch_bounds__(sequence_threads, lean<Tile, Ends> ? (Tile::walker::writes ? 9 : 10) : 1)
    short_rows_kernel(typename Tile::rows_type rows, tile_grid grid, Ends ends, Step given) {
  __shared__ unsigned long long arrivals;
  bulk_barrier barrier(&arrivals);
  if (threadIdx.x == 0) barrier.create();
  grid.prefetch_bounds(rows);
  auto step = staged_step<typename Ends::state_type>(given);
  const tile_crew crew{{threadIdx.x, blockDim.x}, tile_memory<Step>(), grid.room, grid.bulk};
  size_t next = size_t{blockIdx.x} * grid.block_rows;
  auto left = static_cast<unsigned>(min<size_t>(grid.block_rows, rows.count - next));
  unsigned wanted = grid.tile_rows;
  while (true) {
    const unsigned count = min(wanted, left);
    const row_bounds bounds = rows.bounds(next, next + count);
    if (!Tile::rows_type::is_ragged || Tile::suits(rows, crew.room, bounds, count)) {
      Tile::run(rows, ends, step, crew, barrier, next, count, bounds);
      if (count == left) return;
      next += count;
      left -= count;
      Tile::release(crew);
    } else if (count > 64) {
      wanted = round_up(count / 2, 32);
    } else {
      break;
    }
  }
  if constexpr (Tile::rows_type::is_ragged) {
    const workspace shared{crew.base + threadIdx.x / 32 * Tile::engine::shared_bytes(grid.part_words), grid.part_words};
    walk_in_batches<Tile>(rows, ends, step, shared, next, left);
  }
}

}  // namespace detail
WARPMEM_NAMESPACE_END
