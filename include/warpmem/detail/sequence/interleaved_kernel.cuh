// The kernel of `fold` and `transduce` for interleaved rows, where word w of row r is word w * count + r of the array.
#pragma once

#include <warpmem/detail/table/stage_block.cuh>
#include <warpmem/detail/walk/walker.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

struct interleaved_arguments {
  byte_range values;
  char* out;
  size_t length, count;
};

inline constexpr unsigned interleaved_threads = 128;

// `Word` is the elements in a word. `Aligned` says that both arrays start on 16-byte boundaries.
template <class Walker, int Word, bool Aligned, cache_mark InMark, cache_mark OutMark, class Ends, class Step>
WARPMEM_DEVICE void walk_interleaved(const interleaved_arguments& args, const Ends& ends, Step& step, size_t row) {
  constexpr int bytes = Word * Walker::in_size, made = Word * Walker::out_size;
  constexpr int width = Aligned ? widest_word(bytes) : Walker::in_align;
  constexpr int made_align = Aligned ? widest_word(made) : Walker::out_align;
  constexpr int depth = max(1, min(128 / bytes, 16));
  const access<InMark> reader;
  const access<OutMark> writer;
  const char* in = args.values.begin + row * bytes;
  char* out = args.out + row * made;
  uninitialized<typename Ends::state_type> state;
  state.set(ends.start(row));

  const auto load_word = [&](const char* from) {
    if constexpr (width >= 4)
      return read_window<bytes, width, width>(from, reader);
    else if constexpr (width == bytes)
      return reader.template load<bytes>(from);
    else
      return read_bounded<bytes>(from, args.values, reader);
  };
  const auto run_words = [&](auto count) {
    words_for<bytes> loaded[decltype(count)::value];
#pragma unroll
    for (auto& word : loaded) {
      word = load_word(in);
      in += args.count * bytes;
    }
#pragma unroll
    for (const auto& word : loaded) {
      [[maybe_unused]] const auto result = Walker::template run<bytes>(step, state, word);
      if constexpr (Walker::writes) write_exact<made, max(4, widest_word(made)), made_align>(out, result, writer);
      out += args.count * made;
    }
  };
  size_t words = args.length / Word;
  const auto going = [&] { return !Walker::done(step, state.value); };
#pragma unroll 1
  for (; words >= depth && going(); words -= depth) run_words(cuda::std::integral_constant<int, depth>{});
#pragma unroll 1
  for (; words != 0 && going(); --words) run_words(cuda::std::integral_constant<int, 1>{});

  Walker::walk_global(step, state, in, out, args.length % Word * Walker::in_size);
  ends.finish(row, state.value, args.length);
}

// A thread walks one row.
template <class Walker, int Word, bool Aligned, cache_mark InMark, cache_mark OutMark, class Ends, class Step>
__global__ void __launch_bounds__(interleaved_threads)
    interleaved_kernel(interleaved_arguments args, Ends ends, const __grid_constant__ Step given) {
  if constexpr (Ends::template check<Walker, Step>()) {
    held<Step> kept = given;
    auto&& step = staged(kept);
    const size_t row = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (row < args.count) walk_interleaved<Walker, Word, Aligned, InMark, OutMark>(args, ends, step, row);
  }
}

}  // namespace detail
WARPMEM_NAMESPACE_END
