// The launch of an `interleave` or `deinterleave`, as a pure function, and the constants of all transposes.
#pragma once

#include <warpmem/detail/base/limits.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// Measured on an H100. They change speed, and no result.
struct transpose_tuning {
  static constexpr unsigned threads = 256;
  // The words on a side of a square tile, for words of up to `small_word` bytes and up to `medium_word`.
  static constexpr unsigned small_side = 32, medium_side = 8;
  static constexpr size_t small_word = 32, medium_word = 512;
  // Short rows of small words get a tile of the same area, down to this many words wide.
  static constexpr unsigned min_width = 4;

  // A `transpose` takes elements of up to this size through two tiles of about this many bytes each.
  static constexpr size_t max_element = 16, tile_bytes = 16 * 1024;
  // Both together have at most this many, which any GPU can give.
  static constexpr size_t max_shared = 62 * 1024;
  // The tiles that blocks go down before they move across.
  static constexpr unsigned band = 16;
  static constexpr unsigned sector = 32;
};

WARPMEM_HOST_DEVICE constexpr unsigned transpose_side(size_t word_bytes) {
  if (word_bytes <= transpose_tuning::small_word) return transpose_tuning::small_side;
  return word_bytes <= transpose_tuning::medium_word ? transpose_tuning::medium_side : 1;
}

// What the kernel is told.
struct transpose_schedule {
  unsigned tiles_per_row;
  unsigned column_shift, row_shift;  // log2 of a tile's sides, in words
};

struct transpose_plan {
  launch_shape shape;
  transpose_schedule schedule;
};

// There is at least one byte.
inline transpose_plan plan_transpose(size_t word_bytes, size_t row_bytes, size_t rows) {
  const size_t row_words = ceil_div(row_bytes, word_bytes);
  const unsigned side = transpose_side(word_bytes);
  unsigned column_shift = 0;
  while (1u << column_shift < side) ++column_shift;
  unsigned row_shift = column_shift;
  const size_t needed =
      side == transpose_tuning::small_side ? max<size_t>(row_words, transpose_tuning::min_width) : side;
  for (; (1u << column_shift) / 2 >= needed; --column_shift) ++row_shift;
  const size_t per_row = ceil_div(row_words, 1u << column_shift);
  return {{per_row * ceil_div(rows, 1u << row_shift), transpose_tuning::threads},
          {static_cast<unsigned>(per_row), column_shift, row_shift}};
}

}  // namespace detail
WARPMEM_NAMESPACE_END
