// The rows of a `fold` or `transduce`, as its kernels see them.
#pragma once

#include <warpmem/detail/walk/rounds.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// Rows, or the elements of a ragged row, from `begin` up to `end`.
struct index_range {
  size_t begin, end;

  WARPMEM_DEVICE size_t size() const { return end - begin; }
};

// `Offset` is void for rows of equal length.
template <class Walker, class Offset, cache_mark InMark, cache_mark OutMark>
struct sequence_rows {
  using walker = Walker;
  using offset = Offset;
  using streamer = rounds<Walker, InMark, OutMark>;
  static constexpr cache_mark in_mark = InMark, out_mark = OutMark;
  static constexpr bool is_ragged = !cuda::std::is_void_v<Offset>, is_placed = false;
  static constexpr bool is_listed = is_ragged;  // whether only the GPU can tell which rows are long
  static constexpr bool writes = Walker::writes;

  byte_range values;
  char* out;
  size_t count;
  const Offset* offsets;
  size_t length;  // of one equal row, or of all ragged values
  size_t in_pitch, out_pitch;

  // The element at which a ragged row starts. Nothing has checked it.
  WARPMEM_DEVICE size_t start(size_t row) const { return to_index(offsets[row]); }

  // The checked elements of ragged rows.
  WARPMEM_DEVICE index_range elements(index_range rows) const {
    const index_range found{start(rows.begin), start(rows.end)};
    require_offsets(found.begin <= found.end && found.end <= length);
    return found;
  }

  WARPMEM_DEVICE void prefetch_offsets(size_t first, unsigned rows) const {
    if (rows != 0) prefetch(bytes_of(offsets + first), round_up(rows * sizeof(Offset), 16));
  }

  WARPMEM_DEVICE row_rest open(size_t row) const {
    if constexpr (is_ragged) {
      const index_range found = elements({row, row + 1});
      return {values.begin + found.begin * Walker::in_size, out + found.begin * Walker::out_size,
              found.size() * Walker::in_size};
    } else {
      return {values.begin + row * in_pitch, out + row * out_pitch, length * Walker::in_size};
    }
  }

  static WARPMEM_DEVICE void require_offsets(bool in_order) {
    require_row<Walker::caller>(in_order, row_faults::offsets);
  }
};

}  // namespace detail
WARPMEM_NAMESPACE_END
