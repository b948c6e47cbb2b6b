// The holes of a tile: the places where long rows lie, which it does not copy.
#pragma once

#include <warpmem/detail/sequence/worker.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// Adjacent long rows. A later row lies in the tile at the low bits of its offset, less `shift`.
struct alignas(8) tile_hole {
  unsigned short first_row, end_row;
  unsigned shift;
};

// Each thread looks for holes in a group of adjacent rows. Rows that are short together hold no long one, so of most
// groups it reads only the ends.
struct alignas(16) hole_table {
  static constexpr unsigned max_group = 16;
  static_assert(tile_tuning::max_rows <= max_group * worker_threads);

  tile_hole holes[tile_tuning::max_holes + 2];  // after one that ends at the first row, before one at the end
  unsigned groups[worker_threads];              // a bit for each long row, and above them the holes before the group
  unsigned rows, elements, count;               // of the tile

  // Takes as many of the `window` rows at `offsets` as `fits(rows, elements)`, which may be none. Shifts are multiples
  // of `Period`. The whole worker calls this, and synchronises before it reads the table.
  template <unsigned Period, class Rows, class Worker, class Offset, class Fits>
  WARPMEM_DEVICE void fill(const Worker& team, const Rows& column, const Offset* offsets, unsigned window,
                           unsigned max_short, Fits fits) {
    const unsigned size = 1u << group_shift(window);
    const unsigned begin = min(team.rank * size, window), end = min(begin + size, window);
    const Offset first = offsets[begin], last = offsets[end];
    bool in_order = first <= last && to_index(static_cast<typename Rows::offset>(last)) <= column.length;
    unsigned is_long = 0, kept = static_cast<unsigned>(last - first);
    if (last - first > max_short) {
      Offset from = first;
#pragma unroll 2
      for (unsigned row = begin, bit = 1; row < end; ++row, bit *= 2) {
        const Offset to = offsets[row + 1];
        if (to - from > max_short) is_long |= bit;
        in_order &= from <= to;
        from = to;
      }
    }
    Rows::require_offsets(in_order);
    for_holes<Period>(offsets, begin, is_long, [&](tile_hole hole) { kept -= hole.shift; });

    // Both sums fit one word, at least up to the thread whose rows do not fit.
    constexpr unsigned one_hole = 1u << 22;
    static_assert(tile_tuning::max_rows * (tile_tuning::max_short_row + 32) < one_hole);
    const unsigned own = __popc(first_of_each(is_long)) * one_hole + kept,
                   before = team.exclusive_sum(own, team.header().by_warp);
    const auto has_room = [&](unsigned rows_taken, unsigned sums) {
      return sums / one_hole <= tile_tuning::max_holes && fits(rows_taken, sums % one_hole);
    };
    if (!has_room(begin, before)) return;
    const bool taken = has_room(end, before + own);
    if (team.is_leader()) holes[0] = {0, 0, static_cast<unsigned>(first)};
    if (taken) {
      unsigned index = before / one_hole, shift = static_cast<unsigned>(first) - before % one_hole;
      groups[team.rank] = index << max_group | is_long;
      for_holes<Period>(offsets, begin, is_long,
                        [&](tile_hole hole) { holes[++index] = {hole.first_row, hole.end_row, shift += hole.shift}; });
    }
    if (!taken || team.rank == worker_threads - 1) {
      const unsigned sums = taken ? before + own : before;
      rows = taken ? end : begin;
      elements = sums % one_hole;
      count = sums / one_hole;
      holes[count + 1].first_row = static_cast<unsigned short>(rows);
    }
  }

  static WARPMEM_DEVICE unsigned group_shift(unsigned window) { return 32 - __clz((window - 1) / worker_threads); }

  WARPMEM_DEVICE bool is_hole(unsigned row, unsigned group_shift) const {
    return (groups[row >> group_shift] >> (row & ((1u << group_shift) - 1)) & 1) != 0;
  }

  WARPMEM_DEVICE unsigned shift_of(unsigned row, unsigned group_shift) const {
    const unsigned group = groups[row >> group_shift], earlier = (1u << (row & ((1u << group_shift) - 1))) - 1;
    return holes[(group >> max_group) + __popc(first_of_each(group) & earlier)].shift;
  }

 private:
  // The lowest of each run of set bits.
  static WARPMEM_DEVICE unsigned first_of_each(unsigned bits) { return bits & ~(bits << 1); }

  // Visits each hole of a group, with its own shift. What stays of it keeps the rows on either side in different words.
  template <unsigned Period, class Offset, class Visit>
  static WARPMEM_DEVICE void for_holes(const Offset* offsets, unsigned begin, unsigned is_long, Visit visit) {
#pragma unroll 1
    while (is_long != 0) {
      const unsigned carried = is_long + (is_long & (0 - is_long));
      const auto first = static_cast<unsigned short>(begin + __ffs(is_long) - 1);
      const auto end = static_cast<unsigned short>(begin + __ffs(carried) - 1);
      visit(tile_hole{first, end, static_cast<unsigned>(offsets[end] - offsets[first]) / Period * Period - Period});
      is_long &= carried;
    }
  }
};

}  // namespace detail
WARPMEM_NAMESPACE_END
