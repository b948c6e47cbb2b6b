// The rows and the step of a `fold` or `transduce`, as its kernels see them.
#pragma once

#include <warpmem/detail/table/stage.cuh>
#include <warpmem/detail/walk/rounds.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

struct row_bounds {
  size_t begin, end;
};

// `Offset` is void for rows of equal length.
template <class Walker, class Offset>
struct sequence_rows {
  using walker = Walker;
  using offset = Offset;
  static constexpr bool is_ragged = !cuda::std::is_void_v<Offset>;
  static constexpr unsigned offset_size = is_ragged ? sizeof(cuda::std::conditional_t<is_ragged, Offset, char>) : 0;

  byte_range values;
  char* out;
  size_t count;
  const Offset* offsets;
  size_t length;  // of one equal row, or of all ragged values
  size_t in_pitch, out_pitch;

  // Where row `row` starts: in elements if ragged, and else in rows.
  WARPMEM_DEVICE size_t start(size_t row) const {
    if constexpr (is_ragged) {
      // Searching and sampling cannot coalesce, but all warps read much the same few sectors.
      // warpmem: allow(strided-access, scattered-access, sequential-per-thread, struct-access)
      return to_index(offsets[row]);
    } else {
      return row;
    }
  }

  WARPMEM_DEVICE row_bounds bounds(size_t first, size_t last) const { return {start(first), start(last)}; }

  // The input bytes between two starts.
  WARPMEM_HOST_DEVICE size_t bytes(row_bounds range) const {
    return (range.end - range.begin) * (is_ragged ? Walker::in_size : in_pitch);
  }

  WARPMEM_HOST_DEVICE bool in_range(row_bounds range) const {
    return !is_ragged || (range.begin <= range.end && range.end <= length);
  }

  // The row that has these bounds.
  WARPMEM_DEVICE row_rest open(row_bounds row) const {
    require_offsets(in_range(row));
    return {values.begin + bytes({0, row.begin}), out + row.begin * (is_ragged ? Walker::out_size : out_pitch),
            is_ragged ? bytes(row) : length * Walker::in_size};
  }

  static WARPMEM_DEVICE void require_offsets(bool in_order) {
    WARPMEM_REQUIRE(in_order, Walker::writes ? "warpmem::transduce" : "warpmem::fold",
                    "the offsets decrease or pass the end of the values");
  }
};

template <class State, class Step>
WARPMEM_DEVICE auto staged_step(const Step& step) {
  static_assert(!has_done<Step, State> || has_done<decltype(staged(step)), State>,
                "fold: a step whose stage() returns another step must declare done() on that one");
  return staged(step);
}

}  // namespace detail
WARPMEM_NAMESPACE_END
