// transform: out[i] = op(in[i]), over one or several inputs and outputs.
#pragma once

#include <warpmem/detail/host/launch.cuh>
#include <warpmem/detail/host/layout.cuh>
#include <warpmem/detail/transform/kernels.cuh>

WARPMEM_NAMESPACE_BEGIN

using cuda::std::tuple;

namespace detail {

template <class Transformer, class Op>
cudaError_t launch_tiles(const layout (&arrays)[Transformer::arrays], Op op, cudaStream_t stream) {
  constexpr size_t item_bytes = Transformer::item_bytes, group = Transformer::group;
  const size_t length = arrays[0].length, count = arrays[0].count;
  typename Transformer::arguments args{};
  for (int a = 0; a < Transformer::arrays; ++a) args.arrays[a] = arrays[a].raw();
  const auto kernel = transform_kernel<Transformer, Op>;

  constexpr size_t share = Transformer::small_group * Transformer::largest;
  if constexpr (share <= 32 && !Transformer::pitched && stage_bytes<Op> == 0) {
    size_t addresses = 0;
    for (const layout& array : arrays) addresses |= address_of(array.data);
    if (addresses % 16 == 0 && length * item_bytes <= size_t{share <= 16 ? 40 : 2} << 20) {
      args.tiles.length = length;
      const size_t threads = length / Transformer::small_group + length % Transformer::small_group;
      return launch(small_transform_kernel<Transformer, Op>, {ceil_div(threads, transform_threads), transform_threads},
                    stream, op, args);
    }
  }
  if constexpr (!Transformer::tiled) {
    args.tiles = tiling::cut(length, count, 1, 1);
    return launch(kernel, {ceil_div(length * count, 64), 64, stage_bytes<Op>}, stream, op, args);
  } else {
    // Small arrays get smaller tiles, so that they still spread over the whole GPU.
    // So do short rows that begin or end in a sector that holds padding.
    bool partial = false;
    for (int a = Transformer::inputs; a < Transformer::arrays; ++a) {
      const layout& out = arrays[a];
      partial = partial || (!out.dense() && out.row_bytes() < 4096 &&
                            (address_of(out.data) | out.pitch | out.row_bytes()) % 32 != 0);
    }
    size_t budget = min<size_t>(partial ? 16384 : 24576, max<size_t>(length * count * item_bytes / 512, 2048));
    if constexpr (stage_bytes<Op> > 16384) {
      // Beside a large table, a tile takes what is left. Rounding to whole turns may enlarge it by half.
      int limit = 0;
      WARPMEM_TRY(device_attribute(limit, cudaDevAttrMaxSharedMemoryPerBlockOptin));
      budget = min(budget, (max<size_t>(limit, stage_bytes<Op> + 4096) - stage_bytes<Op>) / 2);
    }
    const size_t groups = max<size_t>(budget / (group * item_bytes), 1);
    const auto threads = static_cast<unsigned>(min<size_t>(round_up(groups, 32), 128));
    const size_t items = max<size_t>((groups + threads / 2) / threads, 1) * threads * group;

    args.bulk = !under_window(arrays, stream);
    args.group_shift = 5;
    unsigned width = static_cast<unsigned>(items), rows = 1;
    if (Transformer::pitched && count > 1) {
      // Equal parts, so that no block is left with a sliver of a row.
      width = static_cast<unsigned>(min(length, round_up(ceil_div(length, ceil_div(length, items)), 16 * group)));
      if (width == length) {
        rows = static_cast<unsigned>(max<size_t>(items * item_bytes / Transformer::row_shared_bytes(width), 1));
      }
      const size_t row_words = width * item_bytes / Transformer::arrays / 16;
      if (row_words < 16) {
        args.bulk = false;
        args.group_shift = row_words < 4 ? 1 : 3;
      }
    }
    args.fills = partial && args.bulk;
    args.tiles = tiling::cut(length, count, width, rows);
    args.groups_per_row = small_divisor(max<unsigned>(width / group, 1));

    // A block with a table takes enough tiles to repay staging it.
    const size_t tiles_per_block = min<size_t>(1 + stage_bytes<Op> / 4096, ceil_div(args.tiles.tiles, 2048));
    const size_t shared = stage_bytes<Op> + size_t{rows} * Transformer::row_shared_bytes(width);
    return launch(kernel, {ceil_div(args.tiles.tiles, tiles_per_block), threads, shared}, stream, op, args);
  }
}

template <bool Tupled, class... In, class... Out, class Op, size_t... I, size_t... O>
cudaError_t transform_tuples(tuple<In...> in, tuple<Out...> out, Op op, cudaStream_t stream,
                             cuda::std::index_sequence<I...>, cuda::std::index_sequence<O...>) {
  static_assert(sizeof...(In) > 0 && sizeof...(Out) > 0, "transform needs at least one input and one output");
  layout arrays[] = {describe(cuda::std::get<I>(in))..., describe_output(cuda::std::get<O>(out))...};
  if (!conform(arrays)) return cudaErrorInvalidValue;
  flatten(arrays);
  for (size_t o = sizeof...(In); o < sizeof...(In) + sizeof...(Out); ++o) {
    for (size_t other = 0; other < o; ++other) {
      const bool in_place = other < sizeof...(In) && coincide(arrays[o], arrays[other]);
      if (!in_place && overlap(arrays[o], arrays[other])) return cudaErrorInvalidValue;
    }
  }
  if (arrays[0].size() == 0) return cudaSuccess;
  constexpr bool pitched = (operand_of<In>::is_pitched || ...) || (operand_of<Out>::is_pitched || ...);
  return launch_tiles<transformer<operand_list<typename operand_of<In>::for_kernel...>,
                                  operand_list<typename operand_of<Out>::for_kernel...>, Tupled, pitched>>(arrays, op,
                                                                                                           stream);
}

template <class Array>
struct side {
  static constexpr bool is_tuple = false;
  using indices = cuda::std::index_sequence<0>;
  using type = tuple<Array>;
};

template <class... Arrays>
struct side<tuple<Arrays...>> {
  static constexpr bool is_tuple = true;
  using indices = cuda::std::index_sequence_for<Arrays...>;
  using type = tuple<cuda::std::decay_t<Arrays>...>;
};

struct transform_function {
  template <class In, class Out, class Op>
  [[nodiscard]] cudaError_t operator()(In in, Out out, Op op, cudaStream_t stream = nullptr) const {
    return transform_tuples<side<Out>::is_tuple>(typename side<In>::type(in), typename side<Out>::type(out), op, stream,
                                                 typename side<In>::indices{}, typename side<Out>::indices{});
  }
};

}  // namespace detail

// transform(in, out, op): out[i] = op(in[i]).
// transform(tuple{a, b}, tuple{x, y}, op): tie(x[i], y[i]) = op(a[i], b[i]).
//
// Each array is a span, or uniform or pitched rows. An output may be exactly an input with elements of its size.
inline constexpr detail::transform_function transform{};

WARPMEM_NAMESPACE_END
