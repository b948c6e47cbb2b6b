// The kernels of `copy`, `gather` and `scatter`, which move rows of bytes. Adjacent lanes move adjacent words of a row,
// and each thread keeps several words in flight.
#pragma once

#include <warpmem/detail/memory/unaligned.cuh>
#include <warpmem/detail/move/plan.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// How the kernels of a scatter learn whether it runs in passes.
struct scatter_route {
  static constexpr unsigned no_row = 0xffffffff;

  const unsigned* pages;
  unsigned min_pages;
  const unsigned* inverse;  // the row for each target, if the passes end in a gather
  size_t rows;

  WARPMEM_DEVICE bool in_passes() const { return __ldg(pages) >= min_pages; }
};

struct move_arguments {
  raw_rows in, out;
  byte_range readable;
  const void* indices;
  size_t index_limit;
  size_t row_bytes;
  move_schedule schedule;
  scatter_route route;
};

template <move_kind Kind>
WARPMEM_DEVICE void require_index(bool in_range) {
  if constexpr (Kind == move_kind::gather) {
    WARPMEM_REQUIRE(in_range, "warpmem::gather", "an index is outside the input");
  } else if constexpr (Kind != move_kind::copy) {
    WARPMEM_REQUIRE(in_range, "warpmem::scatter", "an index is outside the output");
  }
}

template <move_kind Kind, class Index, cache_mark InMark, cache_mark IndexMark, cache_mark OutMark>
struct mover {
  static constexpr move_kind kind = Kind;
  using reader = access<InMark, load_path::readonly>;
  using writer = access<OutMark>;

  struct word {
    const char* from;  // the rows' starts
    char* to;
    size_t column;
    bool real;
  };

  // Whether the passes have done all the work.
  static WARPMEM_DEVICE bool is_idle(const move_arguments& args) {
    return Kind == move_kind::routed && args.route.inverse == nullptr && args.route.in_passes();
  }

  // Finds the thread's words, and checks their indices before anything is moved.
  template <int Count>
  static WARPMEM_DEVICE void locate(const move_arguments& args, word (&found)[Count]) {
    if (Kind == move_kind::routed && args.route.in_passes()) {
      return locate_rows(args, found, [&](size_t& from, size_t to, bool& real) {
        from = __ldg(args.route.inverse + min(to, args.index_limit - 1));
        real = real && to < args.index_limit && from != scatter_route::no_row;
      });
    }
    bool in_range = true;
    locate_rows(args, found, [&](size_t& from, size_t& to, bool& real) {
      if constexpr (Kind != move_kind::copy) {
        if (Kind == move_kind::routed) {
          // The grid also covers the targets, which may be more.
          real = real && from < args.route.rows;
          from = real ? from : 0;
        }
        const char* at = static_cast<const char*>(args.indices) + from * sizeof(Index);
        const size_t index =
            to_index(extract<Index>(access<IndexMark, load_path::readonly>{}.template load<sizeof(Index)>(at)));
        in_range &= index < args.index_limit;
        (Kind == move_kind::gather ? from : to) = index;
      }
    });
    require_index<Kind>(in_range);
  }

 private:
  // `choose(from, to, real)` may change a word's rows, which start out as the tile's, or leave the word out.
  template <int Count, class Choose>
  static WARPMEM_DEVICE void locate_rows(const move_arguments& args, word (&found)[Count], Choose choose) {
    const tile part = args.schedule.tiles.at(blockIdx.x);
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      const unsigned item = threadIdx.x + i * move_tuning::threads;
      const unsigned row = args.schedule.words_per_row.divide(item), column = item - row * args.schedule.tiles.width;
      bool real = row < part.rows && column < part.width;
      size_t from = part.row + (real ? row : 0), to = from;
      choose(from, to, real);
      found[i] = {args.in.data + from * args.in.pitch, args.out.data + to * args.out.pitch, part.column + column, real};
    }
  }
};

// For rows whose starts and size are multiples of `Width`.
template <class Mover, int Width, int Count>
__global__ void __launch_bounds__(move_tuning::threads) move_aligned_kernel(move_arguments args) {
  if (Mover::is_idle(args)) return;
  typename Mover::word found[Count];
  Mover::locate(args, found);
  words_for<Width> loaded[Count];
#pragma unroll
  for (int i = 0; i < Count; ++i) {
    if (found[i].real)
      loaded[i] = typename Mover::reader{}.template load<Width>(found[i].from + found[i].column * Width);
  }
#pragma unroll
  for (int i = 0; i < Count; ++i) {
    if (found[i].real) typename Mover::writer{}.template store<Width>(found[i].to + found[i].column * Width, loaded[i]);
  }
}

// For any rows of 16 bytes or more. A thread fills aligned 16-byte words of the output, each from two of the input.
template <class Mover, int Count>
__global__ void __launch_bounds__(move_tuning::threads) move_unaligned_kernel(move_arguments args) {
  const typename Mover::reader reader;
  const typename Mover::writer writer;
  if (Mover::is_idle(args)) return;
  typename Mover::word found[Count];
  Mover::locate(args, found);
  words<8> loaded[Count];
  unsigned begin[Count], end[Count];  // the bytes of the word that belong to the row
  bool clipped[Count];
#pragma unroll
  for (int i = 0; i < Count; ++i) {
    const auto at = static_cast<long long>(found[i].column * 16 - misalignment(found[i].to, args.schedule.line));
    begin[i] = static_cast<unsigned>(max(-at, 0ll));
    end[i] =
        found[i].real ? static_cast<unsigned>(min(max(static_cast<long long>(args.row_bytes) - at, 0ll), 16ll)) : 0;
    found[i].from += at;
    found[i].to += at;
    const unsigned shift = misalignment(found[i].from, 16);
    const char* first = found[i].from - shift;
    clipped[i] = first < args.readable.begin || first + 32 > args.readable.end;
    if (begin[i] < end[i] && !clipped[i]) {
      if (shift + begin[i] < 16) set_words(loaded[i], 0, reader.template load<16>(first));
      if (shift + end[i] > 16) set_words(loaded[i], 4, reader.template load<16>(first + 16));
    }
  }
#pragma unroll
  for (int i = 0; i < Count; ++i) {
    if (begin[i] >= end[i]) continue;
    const unsigned shift = misalignment(found[i].from, 16);
    if (clipped[i]) {
#pragma unroll 1
      for (int half = 0; half < 2; ++half) {
        set_words(loaded[i], 0, sub_words<4>(loaded[i], 4));
        set_words(loaded[i], 4, load_partial<16>(found[i].from - shift + 16 * half, args.readable, reader));
      }
    }
    shift_down<16, 1>(loaded[i], shift);
    const words<4> word = sub_words<4>(loaded[i]);
    if (end[i] - begin[i] == 16) {
      writer.template store<16>(found[i].to, word);
    } else {
      store_partial(found[i].to, word, begin[i], end[i], writer);
    }
  }
}

}  // namespace detail
WARPMEM_NAMESPACE_END
