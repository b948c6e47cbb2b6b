// Ranges of bytes between global and shared memory.
//
// A range's buffer in shared memory keeps the range's offset from a 16-byte boundary, so that all but its edges move as
// whole words. It takes the memory from the boundary before it to the boundary after it.
#pragma once

#include <warpmem/detail/memory/async.cuh>
#include <warpmem/detail/memory/unaligned.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// The size of a buffer for `bytes` bytes, wherever they start.
WARPMEM_HOST_DEVICE constexpr size_t buffer_bytes(size_t bytes) { return round_up(bytes, 16) + 16; }

// Whole 16-byte words, as byte offsets from the start of a range.
struct word_range {
  int first, last;
};

// The caller's first word, which may lie before the range. Members count from a 128-byte line of `global`, so that no
// two of their requests share a line.
WARPMEM_DEVICE int first_word(thread_group group, const char* global, word_range whole) {
  return whole.first - (group.size >= 8 ? misalignment(global + whole.first, 128) : 0) + group.rank * 16;
}

// Copies a few bytes in little code and few registers, for a path that is seldom taken.
WARPMEM_DEVICE void copy_bytes(char* to, const char* from, int count) {
  constexpr int in_flight = 4;
#pragma unroll 1
  for (; count > 0; count -= in_flight, to += in_flight, from += in_flight) {
    char loaded[in_flight] = {};
#pragma unroll
    for (int i = 0; i < in_flight; ++i) {
      if (i < count) loaded[i] = from[i];
    }
#pragma unroll
    for (int i = 0; i < in_flight; ++i) {
      if (i < count) to[i] = loaded[i];
    }
  }
}

// Copies a range's bytes in edge words that stick out of `readable`, and returns the words that are left to copy.
WARPMEM_DEVICE word_range load_edges(thread_group group, char* buffer, const char* from, unsigned bytes,
                                     byte_range readable) {
  if (bytes == 0) return {0, 0};
  const int lead = misalignment(from, 16);
  word_range whole{-lead, round_up(lead + static_cast<int>(bytes), 16) - lead};
  const bool head = from + whole.first < readable.begin;
  if (head) whole.first += 16;
  const bool tail = whole.first < whole.last && from + whole.last > readable.end;
  if (tail) whole.last -= 16;
  if (head || tail) {
#pragma unroll 1
    for (unsigned edge = group.rank; edge < 2; edge += group.size) {
      const int begin = edge == 0 ? 0 : max(whole.last, 0), end = min<int>(edge == 0 ? whole.first : bytes, bytes);
      if (edge == 0 ? head : tail) copy_bytes(buffer + begin, from + begin, end - begin);
    }
  }
  return whole;
}

// Starts to copy a range to its buffer. Each member must then call `wait_for_words` and synchronise.
template <cache_mark Mark>
WARPMEM_DEVICE void load_range(thread_group group, char* buffer, const char* from, unsigned bytes,
                               byte_range readable) {
  const word_range whole = load_edges(group, buffer, from, bytes, readable);
  const int stride = group.size * 16;
  int at = first_word(group, from, whole);
  if (at >= whole.first && at < whole.last) copy_word_async<Mark>(buffer + at, from + at);
  at += stride;
  if constexpr (!has_async_copy) {
    // The compiler will not move a load above a store that might alias it, so keep several in flight by hand.
    for (; at + 3 * stride < whole.last; at += 4 * stride) {
      words<4> held[4];
#pragma unroll
      for (int i = 0; i < 4; ++i) held[i] = access<>{}.load<16>(from + at + i * stride);
#pragma unroll
      for (int i = 0; i < 4; ++i) access<>{}.store<16>(buffer + at + i * stride, held[i]);
    }
  }
#pragma unroll 2
  for (; at < whole.last; at += stride) copy_word_async<Mark>(buffer + at, from + at);
}

// L2 must read a sector that is only partly written. That costs less while the inputs load than when it is evicted.
WARPMEM_DEVICE void prefetch_partial_sectors(const char* to, unsigned bytes) {
  if (misalignment(to, 32) != 0) prefetch(to);
  if (misalignment(to + bytes, 32) != 0) prefetch(to + bytes - 1);
}

// Stores the partial words at the edges of a range, and returns the whole words between them. `buffer` may be at any
// alignment unless `Congruent`; it then needs a further 16 bytes on each side.
template <cache_mark Mark, bool Congruent>
WARPMEM_DEVICE word_range store_edges(thread_group group, char* to, const char* buffer, unsigned bytes) {
  if (bytes == 0) return {0, 0};
  const int lead = misalignment(to, 16), end = lead + bytes;
  const word_range whole{lead == 0 ? 0 : 16 - lead, end / 16 * 16 - lead};
  const bool head = lead != 0, tail = end % 16 != 0 && whole.first <= whole.last;
  constexpr int align = Congruent ? 16 : 1;
  if (head && group.rank == 0) {
    const auto word = read_window<16, 16, align>(buffer - lead);
    const unsigned from = store_rising<1>(to - lead, word, lead, min(end, 16), access<Mark>{});
    if (end < 16) store_falling<1>(to - lead, word, from, end, access<Mark>{});
  }
  if (tail && group.rank == 0) {
    store_falling<1>(to + whole.last, read_window<16, 16, align>(buffer + whole.last), 0, end % 16, access<Mark>{});
  }
  return whole;
}

// Copies a buffer to its range.
template <cache_mark Mark, bool Congruent = true>
WARPMEM_DEVICE void store_range(thread_group group, char* to, const char* buffer, unsigned bytes) {
  const word_range whole = store_edges<Mark, Congruent>(group, to, buffer, bytes);
  const auto move = [&](int at) {
    access<Mark>{}.template store<16>(to + at, read_window<16, 16, (Congruent ? 16 : 1)>(buffer + at));
  };
  const int first = first_word(group, to, whole), stride = group.size * 16;
  if (first >= whole.first && first < whole.last) move(first);
#pragma unroll 2
  for (int at = first + stride; at < whole.last; at += stride) move(at);
}

}  // namespace detail
WARPMEM_NAMESPACE_END
