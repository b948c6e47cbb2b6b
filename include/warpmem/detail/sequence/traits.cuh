// What a plan needs to know of the types.
#pragma once

#include <warpmem/detail/sequence/placed_tile.cuh>
#include <warpmem/detail/sequence/ragged_tile.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// `table` is the bytes that the step stages.
template <class Rows>
WARPMEM_HOST_DEVICE constexpr sequence_traits traits_of(size_t table = 0) {
  using walker = typename Rows::walker;
  sequence_traits traits{Rows::is_ragged, walker::writes, walker::reads_wide, walker::in_size,
                         tile_buffers<Rows>::element_bytes};
  traits.tile_overhead = sizeof(worker_header) + tile_buffers<Rows>::overhead;
  traits.table = table;
  if constexpr (Rows::streamer::fits) {
    unsigned least = sizeof(worker_header) + round_up(Rows::streamer::min_bytes(), 16);
    if constexpr (Rows::is_ragged) {
      traits.row_bytes = ragged_tile<Rows, false>::row_bytes;
      traits.tile_overhead = ragged_tile<Rows, false>::overhead;
      least = max(least + long_row_list::bytes + long_row_list::order_bytes, ragged_tile<Rows, false>::min_capacity);
    } else if constexpr (Rows::is_placed) {
      traits.placed = true;
      traits.row_bytes = placed_tile<Rows>::row_bytes;
      traits.tile_overhead = placed_tile<Rows>::overhead;
      least = max(least + long_row_list::bytes + long_row_list::order_bytes, placed_tile<Rows>::min_capacity);
    }
    // A quarter more lets a tile hold its longest row.
    traits.min_capacity = round_up(least + least / 4, 128);
  }
  return traits;
}

}  // namespace detail
WARPMEM_NAMESPACE_END
