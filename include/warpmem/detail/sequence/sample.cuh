// A look at a few rows of a ragged column, to tell whether it can take the shortcut for even ones. Every task reads the
// same offsets, so all agree. A wrong answer costs time, and never a result.
#pragma once

#include <warpmem/detail/memory/warp.cuh>
#include <warpmem/detail/sequence/plan.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

struct column_sample {
  bool even;
  bool mixed;        // whether all parts of the column hold about as many elements
  unsigned longest;  // of the rows that it saw, if the column is even
};

// Each lane of a warp looks at one chunk, and at the first two rows of it.
template <class Rows>
class column_probe {
  using offset = cuda::std::make_unsigned_t<typename Rows::offset>;

 public:
  WARPMEM_DEVICE column_probe(const Rows& rows, unsigned chunk_rows, unsigned lane)
      : all_(reinterpret_cast<const offset*>(rows.offsets)),
        count_(static_cast<unsigned>(min<size_t>(chunk_rows, rows.count))),
        spacing_((rows.count - count_) / 32) {
    const offset* const own = all_ + spacing_ * lane;
    start_ = own[0];
    second_ = own[1];
    third_ = own[min(count_, 2u)];
    end_ = own[count_];
  }

  // `elements` is what the rows cover. The whole warp calls this.
  WARPMEM_DEVICE column_sample judge(const chunking& chunks, size_t elements, unsigned max_short, unsigned lane) const {
    const offset length = max<offset>(second_ - start_, third_ - second_);
    const offset to_next = __shfl_down_sync(all_lanes, start_, 1) - start_;
    const unsigned size = clamped(end_ - start_);
    const bool has_next = lane != 31 && spacing_ >= 2 * count_;
    const bool mixed = __all_sync(all_lanes, !has_next || is_near(to_next, elements / 32, 2)) != 0;
    if (!chunks.tiled) {
      const bool alike = is_near(size, chunks.elements, 16) && is_near(size_t{length} * count_, chunks.elements, 8);
      return {__all_sync(all_lanes, mixed && alike) != 0, mixed, 0};
    }

    // A task runs a chunk of a few tiles as well as one, but the tiles of thin chunks keep too few bytes in flight.
    const bool too_dense = has_next && to_next > elements / 32 * tile_tuning::max_density;
    const unsigned longest = warp_max(all_lanes, too_dense ? max_size : clamped(length));
    const unsigned thin = __popc(__ballot_sync(all_lanes, size < chunks.elements / 2));
    const unsigned best = warp_max(all_lanes, size * 32 + lane), largest = best / 32;
    if (longest > max_short || thin > tile_tuning::max_thin_chunks || largest / 16 > chunks.elements)
      return {false, mixed, 0};
    return {largest <= chunks.elements + chunks.elements / 8 || !holds_long_row(best % 32, largest, max_short, lane),
            mixed, longest};
  }

 private:
  // Sizes share a word with a lane's number.
  static constexpr unsigned max_size = 1u << 26;

  static WARPMEM_DEVICE unsigned clamped(offset size) { return static_cast<unsigned>(min<offset>(size, max_size)); }

  // Whether `value` is within one `part`th of `mean`.
  static WARPMEM_DEVICE bool is_near(size_t value, size_t mean, unsigned part) {
    return value - (mean - mean / part) <= mean / part * 2;
  }

  // Looks into a chunk of `size`, and into its largest part, to tell a run of longer rows from one long row.
  WARPMEM_DEVICE bool holds_long_row(unsigned chunk, unsigned size, unsigned max_short, unsigned lane) const {
    const offset* inside = all_ + spacing_ * chunk;
    for (unsigned rows = count_;;) {
      const unsigned each = ceil_div(rows, 32), from = min(each * lane, rows);
      const unsigned best = warp_max(all_lanes, clamped(inside[min(from + each, rows)] - inside[from]) * 32 + lane);
      if (each == 1) return best / 32 > max_short;
      if (best / 32 <= max_short + size / 32) return false;
      inside += min(each * (best % 32), rows - each);
      rows = each;
      size = best / 32;
    }
  }

  const offset* all_;
  unsigned count_;
  size_t spacing_;
  offset start_, second_, third_, end_;
};

}  // namespace detail
WARPMEM_NAMESPACE_END
