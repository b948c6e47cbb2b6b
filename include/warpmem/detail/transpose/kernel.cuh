// The kernel of `interleave` and `deinterleave`, and of a `transpose` of large elements.
#pragma once

#include <warpmem/detail/transpose/plan.cuh>
#include <warpmem/thread/load_store.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

struct transpose_arguments {
  char* plain;
  char* interleaved;
  byte_range readable;
  size_t pitch, row_bytes, count;
  size_t interleaved_pitch;  // from one word of a row to its next
  transpose_schedule schedule;
};

// Transposes a tile of `Bytes`-byte words through shared memory, to the interleaved layout if `Interleave` and else
// from it.
template <int Bytes, bool Interleave, cache_mark InMark, cache_mark OutMark>
__global__ void __launch_bounds__(transpose_tuning::threads) transpose_kernel(transpose_arguments args) {
  constexpr unsigned side = transpose_side(Bytes), each = ceil_div(side * side, transpose_tuning::threads);
  constexpr unsigned max_rows = side == transpose_tuning::small_side ? side * side / transpose_tuning::min_width : side;
  const transpose_schedule& tiles = args.schedule;
  struct alignas(max(4, widest_word(Bytes))) word {
    words_for<Bytes> value;
  };
  __shared__ word slots[side * side + max_rows];  // each row is padded by a word
  const size_t first_row = size_t{blockIdx.x / tiles.tiles_per_row} << tiles.row_shift;
  const size_t first_word = size_t{blockIdx.x % tiles.tiles_per_row} << tiles.column_shift;

  // Calls `visit(address, real bytes, slot)`, with adjacent threads on words that are adjacent in that layout.
  const auto for_words = [&](bool interleaved, auto visit) {
#pragma unroll
    for (unsigned i = 0; i < each; ++i) {
      const unsigned item = threadIdx.x + i * transpose_tuning::threads;
      const unsigned shift = interleaved ? tiles.row_shift : tiles.column_shift, slow = item >> shift,
                     fast = item - (slow << shift);
      const unsigned r = interleaved ? fast : slow, w = interleaved ? slow : fast;
      const size_t row = first_row + r, at = (first_word + w) * Bytes;
      if (item >= side * side || row >= args.count || at >= args.row_bytes) continue;
      visit(interleaved ? args.interleaved + (first_word + w) * args.interleaved_pitch + row * Bytes
                        : args.plain + row * args.pitch + at,
            static_cast<unsigned>(min<size_t>(args.row_bytes - at, Bytes)), slots[(r << tiles.column_shift) + r + w]);
    }
  };
  for_words(!Interleave, [&](const char* from, unsigned, word& slot) {
    slot = {read_bounded<Bytes>(from, args.readable, access<InMark, load_path::readonly>{})};
  });
  __syncthreads();
  for_words(Interleave, [&](char* to, unsigned real, word slot) {
    if (real == Bytes) {
      write_exact<Bytes, 16, 1>(to, slot.value, access<OutMark>{});
    } else {
      write_first(to, slot.value, real, access<OutMark>{});
    }
  });
}

}  // namespace detail
WARPMEM_NAMESPACE_END
