// The constants of `transform`, measured on an H100. They change speed, and no result.
#pragma once

#include <warpmem/detail/base/config.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

struct transform_tuning {
  // Sizes of an item, which is one record of each array. Larger ones than `max_tiled_item` would spill from registers,
  // and leave shared memory for too few threads. A thread takes small ones in groups of up to `max_group_bytes`.
  size_t max_tiled_item = 1280, max_group_bytes = 128;

  // Small arrays go straight between global memory and registers, since a tile's latency would cost more than its
  // coalescing saves. These are the most bytes of all arrays, where a thread's records are one 16-byte word, or two.
  size_t max_one_word_call = size_t{40} << 20, max_two_word_call = size_t{2} << 20;
  // Kernels this short would wait longer to read their block's size, so it is a constant.
  static constexpr unsigned register_threads = 256;
  unsigned direct_threads = 64, tile_threads = 128;

  // A tile's bytes. Small arrays get smaller tiles, so that there are still `min_tiles`. So do rows of less than
  // `short_row` bytes that begin or end in a sector that holds padding.
  size_t tile_bytes = 24576, min_tile_bytes = 2048, min_tiles = 512;
  size_t partial_tile_bytes = 16384, short_row = 4096;

  // Rows of fewer 16-byte words than these are copied by eight threads or by two, and not in bulk.
  size_t min_bulk_words = 16, min_eight_thread_words = 4;

  // A block takes one more tile for every `table_per_tile` bytes that it stages, while that leaves `min_blocks`.
  size_t table_per_tile = 4096, min_blocks = 2048;
};

}  // namespace detail
WARPMEM_NAMESPACE_END
