// The kernels of `transform`. A block copies a tile of each input to shared memory, its threads turn records into
// records there, and it copies a tile of each output back.
#pragma once

#include <cuda/std/tuple>

#include <warpmem/detail/base/tiling.cuh>
#include <warpmem/detail/memory/staging.cuh>
#include <warpmem/detail/table/stage.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

template <int Count>
struct transform_arguments {
  raw_rows arrays[Count];  // inputs, then outputs
  tiling tiles;
  small_divisor groups_per_row{1};
  unsigned group_shift;  // log2 of the threads that copy one row
  bool fills;            // whether output rows begin or end in a sector that holds padding
  bool bulk;             // whether to use bulk copies, where there are any
};

// `Ins` and `Outs` are lists of operands. `Tupled` says that the op returns a tuple.
template <class Ins, class Outs, bool Tupled, bool Pitched, class = cuda::std::make_integer_sequence<int, Ins::count>,
          class = cuda::std::make_integer_sequence<int, Outs::count>>
struct transformer;

template <class... Sizes>
WARPMEM_HOST_DEVICE constexpr size_t largest_of(Sizes... sizes) {
  size_t largest = 0;
  ((largest = max(largest, sizes)), ...);
  return largest;
}

template <class... Operands>
struct operand_list {
  static constexpr int count = sizeof...(Operands);
};

template <class... In, class... Out, bool Tupled, bool Pitched, int... I, int... O>
struct transformer<operand_list<In...>, operand_list<Out...>, Tupled, Pitched, cuda::std::integer_sequence<int, I...>,
                   cuda::std::integer_sequence<int, O...>> {
  static constexpr int inputs = sizeof...(In), arrays = inputs + sizeof...(Out);
  static constexpr bool pitched = Pitched;
  static constexpr size_t item_bytes = (sizeof(typename In::value) + ...) + (sizeof(typename Out::value) + ...);
  using arguments = transform_arguments<arrays>;

  // Larger records would spill from registers, and leave room for too few threads.
  static constexpr bool tiled = item_bytes <= 1280;

  // A thread takes a group of adjacent small records at once, so that it moves whole and wide words.
  static WARPMEM_HOST_DEVICE constexpr int choose_group() {
    const size_t sizes[] = {sizeof(typename In::value)..., sizeof(typename Out::value)...};
    for (size_t group = 1;; group *= 2) {
      bool wide = true;
      for (const size_t size : sizes) wide = wide && group * size >= 16 && group * size % 4 == 0;
      if (wide || 2 * group * item_bytes > 128) return static_cast<int>(group);
    }
  }
  static constexpr int group = choose_group();

  // The same choice for records that skip shared memory, where a thread's share should be at most one wide word.
  static constexpr size_t largest = largest_of(sizeof(typename In::value)..., sizeof(typename Out::value)...);
  static constexpr int small_group = widest_word(largest) == largest ? 16 / largest : max(4 / widest_word(largest), 1);

  // A buffer keeps its offset from a boundary of this size. Bulk stores are faster when that is a whole line, but rows
  // would waste too much room on it.
  static constexpr unsigned phase = Pitched ? 16 : 128;

  // The shared memory for one row of one array.
  static WARPMEM_HOST_DEVICE unsigned slot_bytes(unsigned width, unsigned size) {
    return round_up(width * size, phase) + phase;
  }

  static WARPMEM_HOST_DEVICE unsigned row_shared_bytes(unsigned width) {
    return (slot_bytes(width, sizeof(typename In::value)) + ...) +
           (slot_bytes(width, sizeof(typename Out::value)) + ...);
  }

  template <int Index, class T, class Result>
  static WARPMEM_DEVICE T output(Result& result) {
    if constexpr (Tupled) {
      using cuda::std::get;
      static_assert(cuda::std::tuple_size<cuda::std::remove_cv_t<Result>>::value == sizeof...(Out),
                    "transform: op must return a tuple with one value for each output");
      return convert<T>(get<Index>(result));
    } else {
      return convert<T>(result);
    }
  }

  template <class T, class Value>
  static WARPMEM_DEVICE T convert(Value& value) {
    static_assert(cuda::std::is_convertible_v<Value&, T>, "transform: op must return the output's element type");
    return static_cast<T>(value);
  }

  template <class Op>
  static WARPMEM_DEVICE auto call(Op& op, const typename In::value&... values) {
    static_assert(cuda::std::is_invocable_v<Op&, const typename In::value&...>,
                  "transform: op must take one element of each input, by value or by const reference");
    return op(values...);
  }

  // Applies `op` to the `Count` records from `Count * index` on, of the rows at `buffers`.
  template <int Count, class Op>
  static WARPMEM_DEVICE void apply(Op& op, char* const (&buffers)[arrays], unsigned index) {
    const auto write = [&](auto operand, int a, const auto& value) {
      using type = typename decltype(operand)::value;
      write_record<Count * sizeof(type), alignof(type)>(buffers[a], index, value);
    };
    apply_to<Count>(op, write,
                    read_record<Count * sizeof(typename In::value), alignof(typename In::value)>(buffers[I], index)...,
                    words_for<Count * sizeof(typename Out::value)>{}...);
  }

  template <int Count, class Op, class Write>
  static WARPMEM_DEVICE void apply_to(Op& op, Write write, const words_for<Count * sizeof(typename In::value)>&... in,
                                      words_for<Count * sizeof(typename Out::value)>... out) {
#pragma unroll
    for (int k = 0; k < Count; ++k) {
      auto result = call(op, extract<typename In::value>(in, k * sizeof(typename In::value))...);
      (append(out, k * sizeof(typename Out::value), output<O, typename Out::value>(result)), ...);
    }
    (write(Out{}, inputs + O, out), ...);
  }

  // Where one row of a tile lies in global memory, and its buffers in shared memory.
  struct row_view {
    char* global[arrays];
    char* buffers[arrays];
  };

  static WARPMEM_DEVICE row_view view(const arguments& args, const tile& part, unsigned row, char* shared) {
    constexpr unsigned sizes[] = {sizeof(typename In::value)..., sizeof(typename Out::value)...};
    row_view result;
#pragma unroll
    for (int a = 0; a < arrays; ++a) {
      const unsigned slot = slot_bytes(args.tiles.width, sizes[a]);
      result.global[a] = args.arrays[a].data + part.column * sizes[a];
      if constexpr (Pitched) result.global[a] += (part.row + row) * args.arrays[a].pitch;
      result.buffers[a] = shared + row * slot + misalignment(result.global[a], phase);
      shared += Pitched ? args.tiles.rows * slot : slot;
    }
    return result;
  }

  template <class Operand>
  static WARPMEM_DEVICE void load_row(thread_group copiers, const arguments& args, int a, const row_view& row,
                                      unsigned width, const bulk_barrier& barrier) {
    constexpr unsigned size = sizeof(typename Operand::value);
    const raw_rows rows = args.arrays[a];
    const size_t last_row = Pitched ? (args.tiles.count - 1) * rows.pitch : 0;
    const byte_range readable{rows.data, rows.data + last_row + args.tiles.length * size};
    if (!args.bulk) {
      load_range<Operand::mark>(copiers, row.buffers[a], row.global[a], width * size, readable);
    } else {
      fetch_bulk<Operand::mark>(copiers, row.buffers[a], row.global[a], width * size, readable, barrier);
    }
  }

  template <class Operand>
  static WARPMEM_DEVICE void store_row(thread_group copiers, const arguments& args, int a, const row_view& row,
                                       unsigned width) {
    const unsigned bytes = width * sizeof(typename Operand::value);
    if (!args.bulk) {
      store_range<Operand::mark>(copiers, row.global[a], row.buffers[a], bytes);
    } else {
      flush_bulk<Operand::mark>(copiers, row.global[a], row.buffers[a], bytes);
    }
  }

  // Calls `visit(copiers, row)` for each row of the tile that this thread helps to copy.
  template <class Visit>
  static WARPMEM_DEVICE void for_rows(const arguments& args, const tile& part, char* shared, Visit visit) {
    if constexpr (Pitched) {
      const unsigned shift = has_bulk_copy && args.bulk ? 0 : args.group_shift;
      const thread_group copiers{threadIdx.x & ((1u << shift) - 1), 1u << shift};
#pragma unroll 1
      for (unsigned row = threadIdx.x >> shift; row < part.rows; row += blockDim.x >> shift) {
        visit(copiers, view(args, part, row, shared));
      }
    } else {
      visit(thread_group{threadIdx.x, blockDim.x}, view(args, part, 0, shared));
    }
  }

  template <class Op>
  static WARPMEM_DEVICE void compute(Op& op, const arguments& args, const tile& part, char* shared) {
    const unsigned groups = part.width / group, rows = Pitched ? part.rows : 1;
#pragma unroll 1
    for (unsigned item = threadIdx.x; item < groups * rows; item += blockDim.x) {
      const unsigned row = rows == 1 ? 0 : args.groups_per_row.divide(item);
      apply<group>(op, view(args, part, row, shared).buffers, item - row * groups);
    }
    if constexpr (group > 1) {
      const unsigned loose = part.width % group;
#pragma unroll 1
      for (unsigned item = threadIdx.x; item < loose * rows; item += blockDim.x) {
        const unsigned row = Pitched ? item / loose : 0;
        apply<1>(op, view(args, part, row, shared).buffers, groups * group + item - row * loose);
      }
    }
  }

  template <class Op>
  static WARPMEM_DEVICE void run_tiles(const Op& given, const arguments& args) {
    __shared__ unsigned long long arrivals;
    bulk_barrier barrier(&arrivals);
    if (threadIdx.x == 0) barrier.create();
    if constexpr (Pitched && has_bulk_copy) __syncthreads();
    char* shared = dynamic_shared() + stage_bytes<Op>;
    const auto start_loads = [&](const tile& part) {
      for_rows(args, part, shared, [&](thread_group copiers, const row_view& row) {
        (load_row<In>(copiers, args, I, row, part.width, barrier), ...);
        if (Pitched && args.fills) {
          (prefetch_partial_sectors(row.global[inputs + O], part.width * sizeof(typename Out::value)), ...);
        }
      });
    };

    unsigned index = blockIdx.x;
    tile part = locate(args, index);
    start_loads(part);
    auto op = staged(given);
    while (true) {
      if (!has_bulk_copy || !args.bulk) wait_for_words();
      __syncthreads();
      barrier.wait(threadIdx.x == 0);
      compute(op, args, part, shared);
      fence_for_bulk();
      __syncthreads();
      for_rows(args, part, shared, [&](thread_group copiers, const row_view& row) {
        (store_row<Out>(copiers, args, inputs + O, row, part.width), ...);
      });
      // Only an op with a table to amortise takes several tiles.
      index += gridDim.x;
      const bool more = stage_bytes<Op> != 0 && index < args.tiles.tiles;
      if (more) start_loads(part = locate(args, index));
      if (Pitched || threadIdx.x == 0) await_bulk_sources();
      if (!more) return;
    }
  }

  static WARPMEM_DEVICE tile locate(const arguments& args, unsigned index) {
    if constexpr (Pitched) return args.tiles.at(index);
    const size_t column = size_t{index} * args.tiles.width;
    return {0, column, 1, static_cast<unsigned>(min<size_t>(args.tiles.width, args.tiles.length - column))};
  }

  // Small arrays of small records go straight between global memory and registers: there a tile's extra latency costs
  // more than its coalescing saves. A thread takes `Count` records. All arrays start on 16-byte boundaries.
  template <int Count, class Op>
  static WARPMEM_DEVICE void apply_globally(Op& op, const arguments& args, size_t index) {
    const auto read = [&](auto operand, int a) {
      using type = decltype(operand);
      constexpr int bytes = Count * sizeof(typename type::value), word = widest_word(bytes);
      const char* from = args.arrays[a].data + index * bytes;
      words_for<bytes> value{};
#pragma unroll
      for (int at = 0; at < bytes; at += word) {
        append(value, at, extract<word_type<word>>(access<type::mark>{}.template load<word>(from + at)));
      }
      return value;
    };
    const auto write = [&](auto operand, int a, const auto& value) {
      using type = decltype(operand);
      constexpr int bytes = Count * sizeof(typename type::value), word = widest_word(bytes);
      write_exact<bytes, max(word, 4), word>(args.arrays[a].data + index * bytes, value, access<type::mark>{});
    };
    apply_to<Count>(op, write, read(In{}, I)..., words_for<Count * sizeof(typename Out::value)>{}...);
  }

  // Records too large for tiles go straight from and to global memory, one a thread.
  template <class Op>
  static WARPMEM_DEVICE void run_direct(const Op& given, const arguments& args) {
    auto op = staged(given);
    const size_t item = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (item >= args.tiles.length * args.tiles.count) return;
    const size_t row = item / args.tiles.length, column = item % args.tiles.length;
    const auto at = [&](int a, size_t size) {
      return args.arrays[a].data + row * args.arrays[a].pitch + column * size;
    };
    auto result = call(op, *reinterpret_cast<const typename In::value*>(at(I, sizeof(typename In::value)))...);
    (reinterpret_cast<uninitialized<typename Out::value>*>(at(inputs + O, sizeof(typename Out::value)))
         ->set(output<O, typename Out::value>(result)),
     ...);
  }
};

inline constexpr unsigned transform_threads = 256;

template <class Transformer, class Op>
__global__ void __launch_bounds__(transform_threads) transform_kernel(Op op, typename Transformer::arguments args) {
  if constexpr (Transformer::tiled) {
    Transformer::run_tiles(op, args);
  } else {
    Transformer::run_direct(op, args);
  }
}

template <class Transformer, class Op>
__global__ void __launch_bounds__(transform_threads)
    small_transform_kernel(Op op, typename Transformer::arguments args) {
  constexpr int group = Transformer::small_group;
  const unsigned index = blockIdx.x * transform_threads + threadIdx.x,
                 length = static_cast<unsigned>(args.tiles.length);
  if (index < length / group) {
    Transformer::template apply_globally<group>(op, args, index);
  } else if (const unsigned loose = index + length / group * (group - 1); group > 1 && loose < length) {
    Transformer::template apply_globally<1>(op, args, loose);
  }
}

}  // namespace detail
WARPMEM_NAMESPACE_END
