// A look at 32 places of a ragged column, to tell whether it can take the shortcut for even ones. Every task reads the
// same offsets, so all agree. A wrong answer costs time, and never a result.
#pragma once

#include <warpmem/detail/memory/warp.cuh>
#include <warpmem/detail/sequence/plan.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

struct column_sample {
  bool even;
  bool mixed;  // whether all parts of the column hold about as many elements
};

// Each lane of a warp looks at one chunk, from the first to the last. The whole warp makes each call.
template <class Rows>
class column_probe {
  using offset = cuda::std::make_unsigned_t<typename Rows::offset>;

 public:
  WARPMEM_DEVICE column_probe(const Rows& rows, unsigned chunk_rows, unsigned lane)
      : all_(reinterpret_cast<const offset*>(rows.offsets)),
        count_(static_cast<unsigned>(min<size_t>(chunk_rows, rows.count))),
        spacing_((rows.count - count_) / 32),
        own_(all_ + (lane == 31 ? rows.count - count_ : spacing_ * lane)),
        lane_(lane) {
    start_ = own_[0];
    second_ = own_[1];
    third_ = own_[min(count_, 2u)];
    end_ = own_[count_];
  }

  // Judges by the chunks' sizes and their first rows. `elements` is what the column covers.
  WARPMEM_DEVICE column_sample judge(const chunking& chunks, size_t elements) const {
    const unsigned max_short = chunks.max_usual;
    const offset length = max<offset>(second_ - start_, third_ - second_);
    // The last chunk lies two places on.
    const offset to_next = (__shfl_down_sync(all_lanes, start_, 1) - start_) >> (lane_ == 30);
    const bool has_next = lane_ != 31 && spacing_ >= 2 * count_;
    const bool mixed = __all_sync(all_lanes, !has_next || is_near(to_next, elements / 32, 2)) != 0;
    bool even;
    if (chunks.tiled) {
      // A task runs a chunk of a few tiles as well as one.
      const bool too_dense =
          (has_next && to_next > elements / 32 * tile_tuning::max_density) || size() / 16 > chunks.elements;
      even = __any_sync(all_lanes, too_dense || length > max_short) == 0 && !has_rare_row(chunks.elements, max_short);
    } else {
      const bool alike = is_near(size(), chunks.elements, 16) && is_near(size_t{length} * count_, chunks.elements, 8);
      even = __all_sync(all_lanes, mixed && alike) != 0;
    }
    return {even, mixed};
  }

  // A closer look than `judge` has time for, at the first rows of each chunk.
  WARPMEM_DEVICE bool finds_long_row(unsigned max_short) const {
    constexpr unsigned rows = tile_tuning::probed_rows;
    bool found = false;
    // Rows that are short together hold no long one.
    if (count_ >= rows && own_[rows] - start_ > max_short) {
#pragma unroll
      for (unsigned row = 0; row < rows; ++row) found |= own_[row + 1] - own_[row] > max_short;
    }
    return __any_sync(all_lanes, found) != 0;
  }

 private:
  // Sizes share a word with a lane's number.
  static constexpr unsigned max_size = 1u << 26;

  static WARPMEM_DEVICE unsigned clamped(offset size) { return static_cast<unsigned>(min<offset>(size, max_size)); }

  // Whether `value` is within one `part`th of `mean`.
  static WARPMEM_DEVICE bool is_near(size_t value, size_t mean, unsigned part) {
    return value - (mean - mean / part) <= mean / part * 2;
  }

  WARPMEM_DEVICE unsigned size() const { return clamped(end_ - start_); }

  // Looks into the largest chunk, and into its largest part, to tell a run of longer rows from one rare long row.
  WARPMEM_DEVICE bool has_rare_row(unsigned mean_size, unsigned max_short) const {
    unsigned best = warp_max(all_lanes, size() * 32 + lane_);
    if (best / 32 <= mean_size + mean_size / 8) return false;
    const offset* inside = all_ + __shfl_sync(all_lanes, own_ - all_, best);
    for (unsigned rows = count_;;) {
      const unsigned each = ceil_div(rows, 32), from = min(each * lane_, rows), usual = best / 32 / 32;
      best = warp_max(all_lanes, clamped(inside[min(from + each, rows)] - inside[from]) * 32 + lane_);
      if (each == 1) return best / 32 > max_short;
      if (best / 32 <= max_short + usual) return false;
      inside += min(each * (best % 32), rows - each);
      rows = each;
    }
  }

  const offset* all_;
  unsigned count_;
  size_t spacing_;
  const offset* own_;
  unsigned lane_;
  offset start_, second_, third_, end_;
};

}  // namespace detail
WARPMEM_NAMESPACE_END
