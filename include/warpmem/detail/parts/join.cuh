// Joins the summaries of each cut row, in an order that depends only on its length. That finishes a fold, and gives a
// transduce the state at the start of each part.
#pragma once

#include <warpmem/detail/parts/queue.cuh>
#include <warpmem/detail/parts/segment.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

template <class Rows, class Ends>
class row_joiner {
  using algebra_type = decltype(Ends::algebra);
  using segment_type = segment<algebra_type>;
  using state = uninitialized<typename Ends::state_type>;
  static constexpr bool writes = Rows::writes;
  static constexpr unsigned threads = parts_tuning::join_threads, warps = threads / 32;

 public:
  WARPMEM_DEVICE row_joiner(const Rows& rows, const Ends& ends, cut_row row)
      : ends_(ends),
        row_(row),
        length_(rows.open(row.row).bytes / Rows::walker::in_size),
        part_length_(ends.queue.counters->sizes.part),
        parts_(ends.queue.parts_of(length_)) {}

  WARPMEM_DEVICE unsigned parts() const { return parts_; }

  WARPMEM_DEVICE void run_by_thread() const {
    state now;
    now.set(ends_.start(row_.row));
    advance(now, 0, parts_);
    if constexpr (!writes) ends_.finish(row_.row, now.value, length_);
  }

  // Each thread takes adjacent parts.
  WARPMEM_DEVICE void run_by_block() const {
    __shared__ uninitialized<segment_type> through_warp[warps];
    const unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32, each = ceil_div(parts_, threads);
    const unsigned begin = min(threadIdx.x * each, parts_), end = min(begin + each, parts_);
    auto own = segment_type::empty(algebra());
#pragma unroll 4
    for (unsigned index = begin; index < end; ++index) own.append(algebra(), part(index));
    own.scan(algebra(), lane);
    if (lane == 31) through_warp[warp].set(own);
    __syncthreads();
    if (warp == 0) {
      segment_type all = lane < warps ? through_warp[lane].value : segment_type::empty(algebra());
      all.scan(algebra(), lane, warps);
      if (lane < warps) through_warp[lane].set(all);
    }
    __syncthreads();
    const segment_type before = own.from_below(lane, 1);
    if (writes ? begin < end : threadIdx.x == 0) {
      state now;
      now.set(ends_.start(row_.row));
      if constexpr (writes) {
        if (warp != 0) through_warp[warp - 1].value.advance(algebra(), now);
        before.advance(algebra(), now);
        advance(now, begin, end);
      } else {
        through_warp[warps - 1].value.advance(algebra(), now);
        ends_.finish(row_.row, now.value, length_);
      }
    }
    __syncthreads();
  }

 private:
  WARPMEM_DEVICE const algebra_type& algebra() const { return ends_.algebra; }

  // A transduce has no summary of a row's last part.
  WARPMEM_DEVICE segment_type part(unsigned index) const {
    auto found = segment_type::empty(algebra());
    if (writes && index + 1 == parts_) return found;
    found.summary.set(ends_.summaries[row_.first_part + index].value);
    found.length = min(part_length_, length_ - index * part_length_);
    return found;
  }

  WARPMEM_DEVICE void advance(state& now, unsigned begin, unsigned end) const {
#pragma unroll 4
    for (unsigned index = begin; index < end; ++index) {
      if constexpr (writes) ends_.starts[row_.first_part + index].set(now.value);
      part(index).advance(algebra(), now);
    }
  }

  const Ends& ends_;
  cut_row row_;
  size_t length_, part_length_;
  unsigned parts_;
};

// `Step` is only there to be checked.
template <class Rows, class Ends, class Step>
__global__ void __launch_bounds__(parts_tuning::join_threads) join_kernel(Rows rows, Ends ends) {
  if constexpr (Ends::template check<typename Rows::walker, Step>()) {
    const unsigned cut_rows = ends.queue.cut_count(), large_rows = ends.queue.counters->large_rows;
    for (unsigned place = threadIdx.x * gridDim.x + blockIdx.x; place < cut_rows; place += blockDim.x * gridDim.x) {
      const row_joiner joiner(rows, ends, ends.queue.cut_row_at(rows, place));
      if (joiner.parts() <= parts_tuning::max_thread_parts) joiner.run_by_thread();
    }
    for (unsigned place = blockIdx.x; place < large_rows; place += gridDim.x) {
      row_joiner(rows, ends, ends.queue.large_row_at(rows, place)).run_by_block();
    }
  }
}

}  // namespace detail
WARPMEM_NAMESPACE_END
