// What `split` and `filter` share. A block marks the chosen elements of a tile with a bit each, learns how many earlier
// tiles chose, and lists the places of its own.
#pragma once

#include <warpmem/detail/memory/access.cuh>
#include <warpmem/detail/scan/block_sum.cuh>
#include <warpmem/detail/scan/look_back.cuh>
#include <warpmem/detail/select/tuning.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// Small elements are read as aligned 16-byte words.
template <class T>
inline constexpr bool marked_by_words = sizeof(T) <= 2 && sizeof(T) == alignof(T);

// Tiles of `size` places. The first `lead` places come before the first element, so that tiles start on whole words.
struct marked_tiles {
  size_t count;  // of elements
  unsigned lead, size;

  WARPMEM_HOST_DEVICE size_t tiles() const { return ceil_div(count + lead, size); }
};

struct marked_tile {
  unsigned index;
  size_t first;         // the element at place 0, which wraps below zero in a tile with a lead
  unsigned begin, end;  // the places that hold elements
  bool is_last;

  WARPMEM_DEVICE marked_tile(const marked_tiles& all, unsigned number)
      : index(number),
        first(size_t{number} * all.size - all.lead),
        begin(number == 0 ? all.lead : 0),
        end(static_cast<unsigned>(min<size_t>(all.count - first, all.size))),
        is_last(first + end == all.count) {}

  WARPMEM_DEVICE unsigned mark_words() const { return ceil_div(end, 32); }
};

// The marks of a tile of `Places`, in whole 16-byte words.
template <unsigned Places>
struct alignas(16) tile_marks {
  unsigned words[ceil_div(Places, 128) * 4];
};

// Marks the places at which `chosen(place)` holds, a place a thread.
template <class Chosen>
WARPMEM_DEVICE void mark_each(const marked_tile& tile, unsigned* marks, Chosen chosen) {
  constexpr unsigned warps = select_tuning::threads / 32, together = 4;
  const unsigned lane = threadIdx.x % 32;
  // A warp takes adjacent words of marks, and stores them at once.
#pragma unroll 1
  for (unsigned first = threadIdx.x / 32 * together; first < tile.mark_words(); first += warps * together) {
    bool is_chosen[together];
    if ((first + together) * 32 <= tile.end) {
#pragma unroll
      for (unsigned i = 0; i < together; ++i) is_chosen[i] = chosen((first + i) * 32 + lane);
    } else {
#pragma unroll
      for (unsigned i = 0; i < together; ++i)
        is_chosen[i] = (first + i) * 32 + lane < tile.end && chosen((first + i) * 32 + lane);
    }
    words<together> bits;
#pragma unroll
    for (unsigned i = 0; i < together; ++i) bits.at[i] = __ballot_sync(all_lanes, is_chosen[i]);
    if (lane == 0) access<>{}.store<16>(reinterpret_cast<char*>(marks + first), bits);
  }
}

// Marks the elements for which `holds` is true. Place 0 is at `values`.
template <class T, class Access, class Predicate>
WARPMEM_DEVICE void mark_values(const marked_tile& tile, const char* values, Access memory, unsigned* marks,
                                Predicate& holds) {
  const auto chosen = [&](unsigned place) {
    return static_cast<bool>(holds(reinterpret_cast<const T*>(values)[place]));
  };
  if constexpr (marked_by_words<T>) {
    constexpr unsigned threads = select_tuning::threads, in_flight = select_tuning::in_flight, each = 16 / sizeof(T);
    auto* const word_marks = reinterpret_cast<word_type<each / 8>*>(marks);
    const unsigned first_whole = ceil_div(tile.begin, each), end_whole = max(tile.end / each, first_whole);
#pragma unroll 1
    for (unsigned first = first_whole + threadIdx.x; first < end_whole; first += in_flight * threads) {
      words<4> loaded[in_flight];
#pragma unroll
      for (unsigned i = 0; i < in_flight; ++i)
        loaded[i] = memory.template load<16>(values + min(first + i * threads, end_whole - 1) * 16);
#pragma unroll
      for (unsigned i = 0; i < in_flight; ++i) {
        if (first + i * threads >= end_whole) break;
        unsigned bits = 0;
#pragma unroll
        for (unsigned k = 0; k < each; ++k) {
          const T value = extract<T>(loaded[i], k * sizeof(T));
          if (holds(value)) bits |= 1u << k;
        }
        word_marks[first + i * threads] = static_cast<word_type<each / 8>>(bits);
      }
    }
    // The word before those, and the words after them that share a word of marks.
    const unsigned word = threadIdx.x < first_whole ? threadIdx.x : end_whole + threadIdx.x - first_whole;
    if (word * each < tile.mark_words() * 32) {
      unsigned bits = 0;
#pragma unroll 1
      for (unsigned place = max(word * each, tile.begin); place < min(word * each + each, tile.end); ++place)
        bits |= unsigned{chosen(place)} << place % each;
      word_marks[word] = static_cast<word_type<each / 8>>(bits);
    }
  } else {
    mark_each(tile, marks, chosen);
  }
}

// Lists the marked places, `capacity` at a time, and calls `emit(how many were chosen before those, how many they
// are)` for each list. Returns how many were chosen through this tile. The whole block calls this, and has
// synchronised since it marked. `OneList` says that the list has room for every place.
template <unsigned Threads, bool OneList, class Emit>
WARPMEM_DEVICE size_t list_marks(const marked_tile& tile, const unsigned* marks, tile_sums tiles, unsigned short* list,
                                 unsigned capacity, Emit emit) {
  __shared__ size_t before_tile;
  const unsigned each = ceil_div(tile.mark_words(), Threads);
  const unsigned begin = threadIdx.x * each, end = min(begin + each, tile.mark_words());
  unsigned count = 0;
  for (unsigned word = begin; word < end; ++word) count += __popc(marks[word]);
  const block_sums<unsigned> sums = block_sum<Threads>(count);
  // The last warp has the least to list.
  if (threadIdx.x >= Threads - 32) {
    const size_t before = tiles.before(tile.index, sums.total);
    if (threadIdx.x % 32 == 0) before_tile = before;
  }
  for (unsigned first = 0;; first += capacity) {
    if (OneList || (sums.before < first + capacity && sums.before + count > first)) {
      unsigned slot = sums.before - first;  // wraps for those of an earlier list
      for (unsigned word = begin; word < end; ++word) {
        for (unsigned bits = marks[word]; bits != 0; bits &= bits - 1, ++slot) {
          if (OneList || slot < capacity) list[slot] = static_cast<unsigned short>(word * 32 + __ffs(bits) - 1);
        }
      }
    }
    __syncthreads();
    emit(before_tile + first, min(sums.total - first, capacity));
    if (OneList || sums.total - first <= capacity) return before_tile + sums.total;
    __syncthreads();
  }
}

// How many of `count` outputs from `first` on fit an array of `size`.
WARPMEM_DEVICE unsigned fitting(size_t first, unsigned count, size_t size) {
  return static_cast<unsigned>(min<size_t>(count, size - min(first, size)));
}

}  // namespace detail
WARPMEM_NAMESPACE_END
