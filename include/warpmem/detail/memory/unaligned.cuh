// Values at any address, moved in aligned words and shifted in registers.
//
// Throughout, `Width` is the word's size (4, 8 or 16) and `Align` is what is proven of the address.
#pragma once

#include <warpmem/detail/memory/partial_word.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// Moves the bytes of `v` toward its start by `shift`, which is below `Width`.
template <int Width, int Align, int Count>
WARPMEM_DEVICE void shift_down(words<Count>& v, unsigned shift) {
#pragma unroll
  for (int step = 2; step >= 1; --step) {
    if (step * 4 >= Width) continue;
    if (step * 4 < Align) continue;
#pragma unroll
    for (int i = 0; i < Count; ++i) v.at[i] = select(shift & (step * 4), v.at[min(i + step, Count - 1)], v.at[i]);
  }
  if constexpr (Align < 4) {
#pragma unroll
    for (int i = 0; i < Count; ++i) v.at[i] = __funnelshift_r(v.at[i], v.at[min(i + 1, Count - 1)], shift * 8);
  }
}

// Moves the bytes of `v` toward its end by `shift`, which is below `Width`.
template <int Width, int Align, int Count>
WARPMEM_DEVICE void shift_up(words<Count>& v, unsigned shift) {
  if constexpr (Align < 4) {
#pragma unroll
    for (int i = Count - 1; i >= 0; --i) v.at[i] = __funnelshift_l(v.at[max(i - 1, 0)], v.at[i], shift * 8);
  }
#pragma unroll
  for (int step = 1; step <= 2; ++step) {
    if (step * 4 >= Width) continue;
    if (step * 4 < Align) continue;
#pragma unroll
    for (int i = Count - 1; i > 0; --i) v.at[i] = select(shift & (step * 4), v.at[max(i - step, 0)], v.at[i]);
  }
}

// Words [first, first + Count) of `v`, with zeros past its end.
template <int Count, int From>
WARPMEM_DEVICE words<Count> sub_words(const words<From>& v, int first = 0) {
  words<Count> part;
#pragma unroll
  for (int i = 0; i < Count; ++i) part.at[i] = first + i < From ? v.at[min(first + i, From - 1)] : 0;
  return part;
}

template <int Count, int From>
WARPMEM_DEVICE void set_words(words<Count>& v, int first, const words<From>& part) {
#pragma unroll
  for (int i = 0; i < From; ++i) v.at[first + i] = part.at[i];
}

// Lanes that hold adjacent records of a multiple of 64 bytes would meet in the same shared-memory banks. So a lane
// visits 16-byte word `j ^ turn` at step j, and sorts its registers out afterwards. This leaves a two-way conflict,
// which costs less than the selects that would remove it.
template <int Bytes>
inline constexpr int bank_turns = Bytes % 128 == 0 ? 4 : (Bytes % 64 == 0 ? 2 : 1);

template <int Turns>
WARPMEM_DEVICE unsigned bank_turn(unsigned lane) {
  return (Turns == 2 ? lane / 2 : lane) % Turns;
}

// Exchanges 16-byte words j and j ^ turn, among the first `Whole`.
template <int Turns, int Whole, int Count>
WARPMEM_DEVICE void exchange_words(words<Count>& v, unsigned turn) {
#pragma unroll
  for (int bit = 1; bit < Turns; bit *= 2) {
#pragma unroll
    for (int i = 0; i < Whole * 4; ++i) {
      if (i & (bit * 4)) continue;
      const unsigned a = v.at[i], b = v.at[i + bit * 4];
      v.at[i] = turn & bit ? b : a;
      v.at[i + bit * 4] = turn & bit ? a : b;
    }
  }
}

// The `Bytes` bytes at `from`. It reads every aligned word that holds one of them, whole.
template <int Bytes, int Width, int Align, int Turns = 1, class Access = access<>>
WARPMEM_DEVICE words_for<Bytes> read_window(const char* from, Access memory = {}, unsigned turn = 0) {
  constexpr int always = ceil_div(Bytes, Width);
  constexpr int at_most = ceil_div(Bytes + max(Width - Align, 0), Width);
  const unsigned shift = Align >= Width ? 0 : misalignment(from, Width);
  const char* first = from - shift;
  words<at_most * Width / 4> v{};
#pragma unroll
  for (int j = 0; j < always; ++j) {
    set_words(v, j * Width / 4,
              memory.template load<Width>(first + j / Turns * Turns * Width + (j % Turns ^ turn) * Width));
  }
  if constexpr (at_most > always) {
    if (shift + Bytes > always * Width)
      set_words(v, always * Width / 4, memory.template load<Width>(first + always * Width));
  }
  exchange_words<Turns, always>(v, turn);
  if (Width == 4 || shift != 0) shift_down<Width, Align>(v, shift);
  return sub_words<ceil_div(Bytes, 4)>(v);
}

// Stores the first `Bytes` bytes of `value` at `to`, and no others.
template <int Bytes, int Width, int Align, int Turns = 1, class Access = access<>>
WARPMEM_DEVICE void write_exact(char* to, const words_for<Bytes>& value, Access memory = {}, unsigned turn = 0) {
  constexpr int grain = min(Align, widest_word(Bytes));
  if constexpr (Bytes < 4) {
#pragma unroll
    for (int at = 0; at < Bytes; at += grain) memory.template store<grain>(to + at, {{value.at[0] >> (8 * at)}});
  } else if constexpr (Bytes < Width) {
    write_exact<Bytes, Width / 2, Align>(to, value, memory);
  } else {
    constexpr int whole = Bytes / Width, count = Width / 4;
    const unsigned shift = Align >= Width ? 0 : misalignment(to, Width);
    char* first = to - shift;
    auto v = sub_words<(whole + 2) * count>(value);
    if (shift != 0) {
      shift_up<Width, Align>(v, shift);
      store_rising<min(Align, Width)>(first, sub_words<count>(v), shift, Width, memory);
    }
    exchange_words<Turns, whole>(v, turn);
#pragma unroll
    for (int j = 0; j < whole; ++j) {
      const unsigned at = j / Turns * Turns * Width + (j % Turns ^ turn) * Width;
      if (j >= Turns || at != 0 || shift == 0) memory.template store<Width>(first + at, sub_words<count>(v, j * count));
    }
    char* last = first + whole * Width;
    auto rest = sub_words<count>(v, whole * count);
    unsigned left = shift + Bytes % Width;
    if (Bytes % Width != 0 && left >= Width) {
      memory.template store<Width>(last, rest);
      rest = sub_words<count>(v, (whole + 1) * count);
      last += Width;
      left -= Width;
    }
    if (left != 0) store_falling<grain>(last, rest, 0, left, memory);
  }
}

// Record `index` of an array of `Bytes`-byte records in shared memory, where adjacent lanes take adjacent records.
// The array needs room up to 16-byte boundaries.
template <int Bytes, int Align>
WARPMEM_DEVICE words_for<Bytes> read_record(const char* array, unsigned index) {
  constexpr int turns = bank_turns<Bytes>;
  if constexpr (Bytes < 4 && Align >= Bytes) {
    return access<>{}.load<Bytes>(array + index * Bytes);
  } else {
    return read_window<Bytes, max(4, widest_word(Bytes)), Align, turns>(array + index * Bytes, access<>{},
                                                                        bank_turn<turns>(index));
  }
}

template <int Bytes, int Align>
WARPMEM_DEVICE void write_record(char* array, unsigned index, const words_for<Bytes>& value) {
  constexpr int turns = bank_turns<Bytes>;
  write_exact<Bytes, max(4, widest_word(Bytes)), Align, turns>(array + index * Bytes, value, access<>{},
                                                               bank_turn<turns>(index));
}

}  // namespace detail
WARPMEM_NAMESPACE_END
