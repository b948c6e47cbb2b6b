// Exact access to bytes [from, to) of one aligned word. The range splits into naturally aligned parts whose widths
// first rise and then fall, so no byte outside it is touched and nothing is written by read-modify-write.
#pragma once

#include <warpmem/detail/memory/access.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// The bytes that may be read.
struct byte_range {
  const char* begin;
  const char* end;
};

// Word `index` of at most four, chosen by selects so that they stay in registers.
template <int Count>
WARPMEM_DEVICE unsigned select_word(const words<Count>& v, unsigned index) {
  if constexpr (Count == 1) {
    return v.at[0];
  } else if constexpr (Count == 2) {
    return select(index & 1, v.at[1], v.at[0]);
  } else {
    return select(index & 2, select(index & 1, v.at[3], v.at[2]), select(index & 1, v.at[1], v.at[0]));
  }
}

template <int Part, int Count, class Access>
WARPMEM_DEVICE void store_one_part(char* word, const words<Count>& v, unsigned at, Access memory) {
  if constexpr (Part == 8) {
    memory.template store<8>(word + at, {{select(at, v.at[2], v.at[0]), select(at, v.at[3], v.at[1])}});
  } else {
    memory.template store<Part>(word + at, {{select_word(v, at / 4) >> (at % 4 * 8)}});
  }
}

// Stores parts of `Part` bytes and wider while they make `from` more aligned. Returns the first byte left.
template <int Part, int Count, class Access>
WARPMEM_DEVICE unsigned store_rising(char* word, const words<Count>& v, unsigned from, unsigned to, Access memory) {
  if constexpr (Part < Count * 4) {
    if ((from & Part) && from + Part <= to) {
      store_one_part<Part>(word, v, from, memory);
      from += Part;
    }
    return store_rising<Part * 2>(word, v, from, to, memory);
  } else {
    return from;
  }
}

// Stores what is left, in parts down to `Narrowest` bytes.
template <int Narrowest, int Count, class Access, int Part = Count * 2>
WARPMEM_DEVICE void store_falling(char* word, const words<Count>& v, unsigned from, unsigned to, Access memory) {
  if constexpr (Part >= Narrowest) {
    if (from + Part <= to) {
      store_one_part<Part>(word, v, from, memory);
      from += Part;
    }
    store_falling<Narrowest, Count, Access, Part / 2>(word, v, from, to, memory);
  }
}

// Stores bytes [from, to) of `v`, which must be fewer than the whole word.
template <int Count, class Access>
WARPMEM_DEVICE void store_partial(char* word, const words<Count>& v, unsigned from, unsigned to, Access memory) {
  store_falling<1>(word, v, store_rising<1>(word, v, from, to, memory), to, memory);
}

// The word at `word`, with zeros for its bytes outside `readable`. The loads are independent, so an edge costs one
// trip to memory.
template <int Width, class Access>
WARPMEM_DEVICE words_for<Width> load_partial(const char* word, byte_range readable, Access memory) {
  const auto clamp = [word](const char* limit) {
    return static_cast<int>(min<long long>(max<long long>(limit - word, 0), Width));
  };
  const int from = clamp(readable.begin), to = clamp(readable.end);
  words_for<Width> v{};
#pragma unroll
  for (int at = 0; at < Width; at += 4) {
    if (at >= from && at + 4 <= to) v.at[at / 4] = memory.template load<4>(word + at).at[0];
  }
  // At most three loose bytes lead up to the whole 4-byte words, and at most three follow them.
  const int lead_end = min(to, (from + 3) & ~3), trail = max(lead_end, to & ~3);
  unsigned leading = 0, trailing = 0;
#pragma unroll
  for (int i = 0; i < 3; ++i) {
    if (from + i < lead_end) leading |= memory.template load<1>(word + from + i).at[0] << (8 * i);
    if (trail + i < to) trailing |= memory.template load<1>(word + trail + i).at[0] << (8 * i);
  }
#pragma unroll
  for (int i = 0; i < Width / 4; ++i) {
    v.at[i] |= select(i == from / 4, leading << (from % 4 * 8), 0) | select(i == trail / 4, trailing, 0);
  }
  return v;
}

// Loads like `Access`, but never outside `readable`.
template <class Access>
struct clipped_access {
  byte_range readable;

  template <int Width>
  WARPMEM_DEVICE words_for<Width> load(const char* word) const {
    if (word >= readable.begin && word + Width <= readable.end) return Access{}.template load<Width>(word);
    return load_partial<Width>(word, readable, Access{});
  }
};

}  // namespace detail
WARPMEM_NAMESPACE_END
