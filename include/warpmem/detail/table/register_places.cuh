// The table placements that live in registers.
#pragma once

#include <warpmem/detail/memory/warp.cuh>
#include <warpmem/detail/table/memory_places.cuh>
#include <warpmem/thread/bytes.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

template <class Shape, size_t Budget>
struct table_place<Shape, placement::permute, Budget> {
  static_assert(Shape::entries * Shape::size <= 16,
                "this table exceeds a permute's 16 bytes: placement::shared would do");
  using storage = no_storage;
  using value = typename Shape::value;
  bytes16 held;

  WARPMEM_DEVICE void fill(storage&, const value* source) {
    words<4> all{};
#pragma unroll
    for (unsigned i = 0; i < Shape::entries; ++i) append(all, i * Shape::size, value(source[i]));
    held = {all.at[0], all.at[1], all.at[2], all.at[3]};
  }

  WARPMEM_DEVICE value entry(unsigned row, unsigned column) const {
    const unsigned at = (row * Shape::columns + column) * Shape::size;
    words_for<Shape::size> found;
    if constexpr (4 % Shape::size == 0) {
      // Such an entry lies within one half of the table.
      found.at[0] =
          __byte_perm(select(at & 8, held.words[2], held.words[0]), select(at & 8, held.words[3], held.words[1]),
                      Shape::size == 1 ? at % 8 : at % 8 * 0x1111 + 0x3210);
    } else {
#pragma unroll
      for (int i = 0; i * 4 < Shape::size; ++i)
        found.at[i] = permute_four(held, (at + 4 * i) * 0x01010101 + 0x03020100);
    }
    return extract<value>(found);
  }

  WARPMEM_DEVICE void row(unsigned row, value* out) const { row_by_entries<Shape>(*this, row, out); }
};

// Lane l holds items l, l + 32 and so on. The table is held both as entries and as rows, and the compiler drops
// whichever the kernel does not read.
template <class Shape, size_t Budget>
struct table_place<Shape, placement::shuffle, Budget> {
  using storage = no_storage;
  using value = typename Shape::value;
  static constexpr unsigned entry_turns = ceil_div(Shape::entries, 32), row_turns = ceil_div(Shape::rows, 32);
  using row_words = words_for<Shape::row_bytes>;
  static_assert(row_turns * sizeof(row_words) <= 128 && entry_turns * sizeof(typename Shape::entry_words) <= 128,
                "this table exceeds 32 registers a lane: placement::replicated or placement::global would do");

  typename Shape::entry_words by_entry[entry_turns];
  row_words by_row[row_turns];
  // A short warp lacks the lanes to hold the table, so it reads the source.
  const value* fallback;
  bool short_warp;

  WARPMEM_DEVICE void fill(storage&, const value* source) {
    const thread_group warp = this_warp();
    fallback = source;
    short_warp = warp.size < 32;
#pragma unroll
    for (unsigned turn = 0; turn < entry_turns; ++turn) {
      by_entry[turn] = Shape::pad(value(source[min(turn * 32 + warp.rank, Shape::entries - 1)]));
    }
#pragma unroll
    for (unsigned turn = 0; turn < row_turns; ++turn)
      by_row[turn] = read_row(min(turn * 32 + warp.rank, Shape::rows - 1));
  }

  WARPMEM_DEVICE value entry(unsigned row, unsigned column) const {
    const unsigned index = row * Shape::columns + column;
    return short_warp ? fallback[index] : extract<value>(shuffle(by_entry, index));
  }

  WARPMEM_DEVICE void row(unsigned row, value* out) const {
    const row_words all = short_warp ? read_row(row) : shuffle(by_row, row);
#pragma unroll
    for (unsigned c = 0; c < Shape::columns; ++c) {
      reinterpret_cast<uninitialized<value>*>(out + c)->set(extract<value>(all, c * Shape::entry_bytes));
    }
  }

 private:
  WARPMEM_DEVICE row_words read_row(unsigned row) const {
    row_words all{};
#pragma unroll
    for (unsigned c = 0; c < Shape::columns; ++c)
      append(all, c * Shape::entry_bytes, value(fallback[row * Shape::columns + c]));
    return all;
  }

  template <int Count, unsigned Turns>
  static WARPMEM_DEVICE words<Count> shuffle(const words<Count> (&held)[Turns], unsigned index) {
    words<Count> found{};
#pragma unroll
    for (unsigned turn = 0; turn < Turns; ++turn) {
#pragma unroll
      for (int i = 0; i < Count; ++i) {
        found.at[i] =
            select(turn == 0 || turn == index / 32, __shfl_sync(0xffffffff, held[turn].at[i], index), found.at[i]);
      }
    }
    return found;
  }
};

}  // namespace detail
WARPMEM_NAMESPACE_END
