// Adjacent elements of a row, as their summary, and scans of them across a warp.
#pragma once

#include <warpmem/detail/base/words.cuh>
#include <warpmem/detail/memory/warp.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// Applies a warp's shuffle to each word of `value`.
template <class T, class Shuffle>
WARPMEM_DEVICE T shuffle_words(const T& value, Shuffle shuffle) {
  auto all = to_words(value);
#pragma unroll
  for (auto& word : all.at) word = shuffle(word);
  return extract<T>(all);
}

template <class Algebra>
struct segment {
  uninitialized<typename Algebra::summary> summary;
  size_t length;  // if it is 0, the summary means nothing

  segment() = default;
  // A union is not copied for a summary that has a copy constructor of its own, as __half2 does.
  WARPMEM_DEVICE segment(const segment& other) : length(other.length) { summary.set(other.summary.value); }

  static WARPMEM_DEVICE segment empty(const Algebra& algebra) {
    segment none;
    none.summary.set(algebra.identity());
    none.length = 0;
    return none;
  }

  WARPMEM_DEVICE void append(const Algebra& algebra, const segment& right) {
    if (right.length == 0) return;
    summary.set(length == 0 ? right.summary.value : algebra.join(summary.value, right.summary.value, right.length));
    length += right.length;
  }

  template <class State>
  WARPMEM_DEVICE void advance(const Algebra& algebra, uninitialized<State>& state) const {
    if (length != 0) state.set(algebra.apply(state.value, summary.value, length));
  }

  // The segment of the lane `reach` below, and an empty one where there is no such lane. A warp calls this.
  WARPMEM_DEVICE segment from_below(unsigned lane, unsigned reach) const {
    segment below;
    below.summary.set(
        shuffle_words(summary.value, [&](unsigned word) { return __shfl_up_sync(all_lanes, word, reach); }));
    below.length = __shfl_up_sync(all_lanes, length, reach);
    if (lane < reach) below.length = 0;
    return below;
  }

  // Makes each of the first `lanes` lanes' segments reach back to the first lane's. A warp calls this.
  WARPMEM_DEVICE void scan(const Algebra& algebra, unsigned lane, unsigned lanes = 32) {
#pragma unroll 1
    for (unsigned reach = 1; reach < lanes; reach *= 2) {
      segment joined = from_below(lane, reach);
      joined.append(algebra, *this);
      summary.set(joined.summary.value);
      length = joined.length;
    }
  }
};

}  // namespace detail
WARPMEM_NAMESPACE_END
