// The aligned 16-byte words of a copy's output, each put together from the rows that cross it.
#pragma once

#include <warpmem/detail/memory/unaligned.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// Replaces the bytes of `word` from `begin` on.
WARPMEM_DEVICE void overlay(words<4>& word, const words<4>& later, int begin) {
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const unsigned kept = __funnelshift_lc(~0u, 0, max(begin * 8 - i * 32, 0));
    word.at[i] = (word.at[i] & kept) | (later.at[i] & ~kept);
  }
}

// Bytes `begin` up to `end` of the sixteen at `from`, in their places. Its other bytes may be anything.
//
// Where rows come `InOrder`, their neighbours' bytes are needed too, so it is cheapest to load all sixteen.
template <cache_mark Mark, bool InOrder>
class word_piece {
 public:
  WARPMEM_DEVICE word_piece() {}  // NOLINT(modernize-use-equals-default): nothing needs a value yet

  // Starts the loads. There may be no bytes.
  WARPMEM_DEVICE void load(const char* from, int begin, int end, byte_range readable) {
    const access<Mark, load_path::readonly> reader;
    shift_ = misalignment(from, width);
    const char* const first = from - shift_;
    if (begin >= end) return;
    if (first >= readable.begin && first + 16 + width <= readable.end) {
#pragma unroll
      for (int at = 0; at <= 16; at += width) {
        if (InOrder || (static_cast<int>(shift_) + begin<at + width&& static_cast<int>(shift_) + end> at))
          set_words(loaded_, at / 4, reader.template load<width>(first + at));
      }
    } else {
      shift_ = 0;
#pragma unroll 1
      for (int at = 0; at < 16; ++at) {
        const unsigned next = at >= begin && at < end ? reader.template load<1>(from + at).at[0] : 0;
#pragma unroll
        for (int i = 0; i < 4; ++i)
          loaded_.at[i] = __funnelshift_r(loaded_.at[i], i == 3 ? next : loaded_.at[i + 1], 8);
      }
    }
  }

  WARPMEM_DEVICE words<4> bytes() {
    shift_down<width, 1>(loaded_, shift_);
    return sub_words<4>(loaded_);
  }

 private:
  static constexpr int width = InOrder ? 4 : 8;

  words<4 + width / 4> loaded_{};
  unsigned shift_;
};

template <cache_mark Mark>
WARPMEM_DEVICE void store_word(char* to, const words<4>& word, int begin, int end) {
  if (end - begin == 16) {
    access<Mark>{}.template store<16>(to, word);
  } else if (begin < end) {
    store_partial(to, word, begin, end, access<Mark>{});
  }
}

// The fill of a `copy`.
struct no_fill {
  static constexpr bool pads = false;
  WARPMEM_DEVICE void stage() const {}
};

// The fill of a `pad`, repeated.
template <class T>
struct repeated_fill {
  static constexpr bool pads = true;
  static constexpr unsigned size = sizeof(T);

  words_for<sizeof(T)> value;

  // The whole block calls this, and synchronises before it asks for a word.
  WARPMEM_DEVICE void stage() const {
    if constexpr (!is_constant) {
      for (unsigned at = threadIdx.x; at < pattern_bytes; at += blockDim.x)
        pattern()[at] = reinterpret_cast<const char*>(&value)[at % size];
    }
  }

  // The aligned word at `to`, in rows of which one starts at `row` and all have whole elements.
  WARPMEM_DEVICE words<4> word(const char* to, const char* row) const {
    if constexpr (is_constant) {
      words<4> all;
#pragma unroll
      for (int i = 0; i < 4; ++i)
        all.at[i] = value.at[i % ceil_div(size, 4)] * (size == 1 ? 0x01010101 : (size == 2 ? 0x10001 : 1));
      return all;
    } else {
      return read_window<16, 4, 1>(pattern() + static_cast<size_t>(to - row + 16 * size) % size);
    }
  }

 private:
  static constexpr bool is_constant = size <= 16 && alignof(T) == size;
  static constexpr unsigned pattern_bytes = round_up(size + 16, 4);

  static WARPMEM_DEVICE char* pattern() {
    __shared__ unsigned bytes[pattern_bytes / 4];
    return reinterpret_cast<char*>(bytes);
  }
};

}  // namespace detail
WARPMEM_NAMESPACE_END
