// The rows that go to warps, in scratch memory. The kernel that walks short rows lists them, in any order; their cuts
// depend only on their lengths. Equal rows need no list.
#pragma once

#include <warpmem/detail/parts/plan.cuh>
#include <warpmem/detail/sequence/rows.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

struct queue_counters {
  cut_sizes sizes;
  unsigned long long cut;      // rows of several parts in the high half, and their parts in the low
  unsigned single_rows;        // rows of one part
  unsigned large_rows;         // cut rows of more parts than a thread joins
  unsigned taken[2];           // in each pass, the parts that warps have taken after their first
  unsigned long long covered;  // the elements of rows that are found one by one, until the queue is cleared
};

struct cut_row {
  size_t row, first_part;
};

// A part of a row, or all of it.
struct row_part {
  size_t row, row_length;
  row_rest range;
  bool is_last;
};

template <class Rows>
struct part_queue {
  queue_counters* counters;
  size_t* single_rows;
  cut_row* cut_rows;  // in the order of their parts
  unsigned* large_rows;
  size_t max_single_rows, max_cut_rows, max_parts;
  size_t min_thread_row = ~size_t{0};

  // One thread calls this, before anything else.
  WARPMEM_DEVICE void clear(const Rows& rows, const cut_rule& rule) const {
    if constexpr (Rows::is_placed) {
      *counters = {rule.sizes_for(counters->covered)};
    } else if constexpr (Rows::is_ragged) {
      *counters = {rule.sizes_for(rows.elements({0, rows.count}).size())};
    } else {
      const cut_sizes sizes = rule.sizes_for(rows.length * rows.count);
      const size_t each = ceil_div(rows.length, sizes.part);
      const auto count = static_cast<unsigned>(rows.count);
      *counters = {sizes, each == 1 ? 0 : (rows.count << 32) + count * each, each == 1 ? count : 0,
                   each > parts_tuning::max_thread_parts ? count : 0};
    }
  }

  // Lists the row, if it is long enough. Only rows that overlap can overfill a list.
  WARPMEM_DEVICE bool take(size_t row, size_t length) const {
    if (length <= min_thread_row || length <= counters->sizes.thread_row) return false;
    if (length <= counters->sizes.part) {
      const unsigned place = atomicAdd(&counters->single_rows, 1);
      Rows::require_offsets(place < max_single_rows);
      single_rows[place] = row;
    } else {
      const unsigned parts = parts_of(length);
      const unsigned long long before = atomicAdd(&counters->cut, (1ull << 32) + parts);
      const size_t place = before >> 32, first = static_cast<unsigned>(before);
      Rows::require_offsets(place < max_cut_rows && first + parts <= max_parts);
      cut_rows[place] = {row, first};
      if (parts > parts_tuning::max_thread_parts)
        large_rows[atomicAdd(&counters->large_rows, 1)] = static_cast<unsigned>(place);
    }
    return true;
  }

  WARPMEM_DEVICE unsigned cut_count() const { return static_cast<unsigned>(counters->cut >> 32); }
  WARPMEM_DEVICE unsigned part_count() const { return static_cast<unsigned>(counters->cut); }

  // A row has few parts, so floats divide well enough to be corrected, and spare the registers of a 64-bit division.
  WARPMEM_DEVICE unsigned parts_of(size_t length) const {
    const size_t part = counters->sizes.part;
    const unsigned nearest = __float2uint_rn(__fdividef(static_cast<float>(length), static_cast<float>(part)));
    return nearest + (nearest * part < length);
  }

  WARPMEM_DEVICE cut_row cut_row_at(const Rows& rows, unsigned place) const {
    return Rows::is_listed ? cut_rows[place] : cut_row{place, size_t{place} * parts_of(rows.length)};
  }

  WARPMEM_DEVICE cut_row large_row_at(const Rows& rows, unsigned place) const {
    return cut_row_at(rows, Rows::is_listed ? large_rows[place] : place);
  }

  WARPMEM_DEVICE row_part single_row_at(const Rows& rows, unsigned place) const {
    const size_t row = Rows::is_listed ? single_rows[place] : place;
    const row_rest all = rows.open(row);
    return {row, all.bytes / Rows::walker::in_size, all, true};
  }

  // A warp calls this.
  WARPMEM_DEVICE row_part part_at(const Rows& rows, unsigned part, unsigned lane) const {
    using walker = typename Rows::walker;
    const cut_row owner = cut_row_at(rows, Rows::is_listed ? owner_of(part, lane) : part / parts_of(rows.length));
    const row_rest all = rows.open(owner.row);
    const size_t size = counters->sizes.part * walker::in_size, before = (part - owner.first_part) * size;
    return {owner.row,
            all.bytes / walker::in_size,
            {all.in + before, all.out + walker::out_bytes(before), min(size, all.bytes - before)},
            all.bytes - before <= size};
  }

 private:
  WARPMEM_DEVICE unsigned owner_of(unsigned part, unsigned lane) const {
    unsigned first = 0;
    for (unsigned count = cut_count(); count > 1;) {
      const unsigned stride = ceil_div(count, 32), probe = lane * stride;
      const unsigned skipped =
          (__popc(__ballot_sync(all_lanes, probe < count && cut_rows[first + probe].first_part <= part)) - 1) * stride;
      first += skipped;
      count = min(stride, count - skipped);
    }
    return first;
  }
};

}  // namespace detail
WARPMEM_NAMESPACE_END
