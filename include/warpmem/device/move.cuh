// copy, gather and scatter.
#pragma once

#include <warpmem/detail/move/kernels.cuh>
#include <warpmem/device/transform.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// `row_words` words of each of `rows` rows, `per_thread` to a thread.
inline cudaError_t launch_words(void (*kernel)(move_arguments), move_arguments args, size_t row_words, size_t rows,
                                unsigned per_thread, cudaStream_t stream) {
  const size_t capacity = size_t{per_thread} * move_threads;
  const size_t parts = ceil_div(row_words, capacity);
  const auto width = static_cast<unsigned>(parts == 1 ? row_words : round_up(ceil_div(row_words, parts), 32));
  args.tiles = tiling::cut(row_words, rows, width, parts == 1 ? static_cast<unsigned>(capacity / width) : 1);
  args.words_per_row = small_divisor(width);
  return launch(kernel, {args.tiles.tiles, move_threads}, stream, args);
}

// Picks the widest word that the addresses allow, among those from `Narrowest` to `Width` bytes.
template <class Mover, int Narrowest, int Width>
cudaError_t launch_aligned(const move_arguments& args, int word, size_t rows, cudaStream_t stream) {
  if constexpr (Width > Narrowest) {
    if (word < Width) return launch_aligned<Mover, Narrowest, Width / 2>(args, word, rows, stream);
  }
  // Loads in flight hide a gather's latency. A scatter is bound by partial writes instead, and gains nothing from more.
  constexpr int count = Mover::kind == move_kind::scatter ? 2 : 4;
  return launch_words(move_aligned_kernel<Mover, Width, count>, args, args.row_bytes / Width, rows, count, stream);
}

// Moves `rows` rows. `Size` is their size where it is known when compiling, which spares kernels that cannot be used.
template <class Mover, int Align, size_t Size = 0>
cudaError_t move_rows(const layout& in, const layout& out, const void* indices, size_t rows, cudaStream_t stream) {
  if (rows == 0) return cudaSuccess;
  const size_t index_limit = Mover::kind == move_kind::gather ? in.count : out.count;
  move_arguments args{in.raw(), out.raw(), {in.data, in.end()}, indices, index_limit, in.row_bytes()};
  if (args.row_bytes == 0) return cudaSuccess;
  const int word = widest_word(address_of(in.data) | address_of(out.data) | in.pitch | out.pitch | args.row_bytes);
  if constexpr (Align < 16 && (Size == 0 || Size >= 32)) {
    // Narrow words keep too few bytes in flight, but they write a row's edges in fewer requests. So they win until a
    // row is many of them, and longest in a scatter.
    const size_t many = word < 4 && Mover::kind != move_kind::scatter ? 32 : 128;
    if (word < 16 && args.row_bytes / word >= many) {
      args.line = args.row_bytes >= 2048 ? 128 : 16;
      const size_t row_words = ceil_div(args.row_bytes + args.line - word, 16);
      return launch_words(move_unaligned_kernel<Mover, 2>, args, row_words, rows, 2, stream);
    }
  }
  return launch_aligned<Mover, min(Align, 16), widest_word(Size)>(args, word, rows, stream);
}

template <class In, class Out>
constexpr bool check_same_elements() {
  static_assert(cuda::std::is_same_v<typename operand_of<In>::value, typename operand_of<Out>::value>,
                "copy, gather and scatter need one element type on both sides: convert with transform");
  return true;
}

// Looks records up in a copy of a small source in shared memory.
template <class T, class Index>
struct staged_lookup {
  // Padded to a power of two, so that a look-up is one load.
  static constexpr int entry_bytes = static_cast<int>(bit_ceil(sizeof(T)));
  static constexpr size_t capacity = 4096 / entry_bytes;

  struct storage {
    word_type<entry_bytes> entries[sizeof(Index) == 1 ? min<size_t>(capacity, 256) : capacity];
  };

  const T* source;
  unsigned count;
  const char* table;

  WARPMEM_DEVICE void stage(const cooperative_groups::thread_block&, storage& shared) {
    char* entries = reinterpret_cast<char*>(shared.entries);
    for (unsigned i = threadIdx.x; i < count; i += blockDim.x) {
      access<>{}.store<entry_bytes>(entries + i * entry_bytes,
                                    sub_words<ceil_div(entry_bytes, 4)>(to_words(T(source[i]))));
    }
    table = entries;
  }

  WARPMEM_DEVICE T operator()(Index index) const {
    require_index<move_kind::gather>(to_index(index) < count);
    return extract<T>(access<>{}.load<entry_bytes>(table + static_cast<unsigned>(index) * entry_bytes));
  }
};

// gather and scatter differ only in which side the indices choose from.
template <move_kind Kind>
struct indexed_move_function {
  template <class In, class Indices, class Out>
  [[nodiscard]] cudaError_t operator()(In in, Indices indices, Out out, cudaStream_t stream = nullptr) const {
    static_assert(check_same_elements<In, Out>());
    using value = typename operand_of<In>::value;
    using index = value_of<Indices>;
    static_assert(cuda::std::is_integral_v<index> && sizeof(index) <= 8, "indices must be a span of integers");
    constexpr bool rows = operand_of<In>::is_rows || operand_of<Out>::is_rows;

    layout from = describe(in), to = describe_output(out);
    const layout chosen = describe(unmarked(indices));
    if (!from.valid || !to.valid || !chosen.valid) return cudaErrorInvalidValue;
    const size_t length = from.is_rows ? from.length : (to.is_rows ? to.length : 1);
    for (layout* array : {&from, &to}) {
      if (!array->is_rows && (length == 0 ? array->size() == 0 : array->size() % length == 0)) {
        array->reshape(length, length == 0 ? chosen.size() : array->size() / length);
      }
      if (array->length != length) return cudaErrorInvalidValue;
    }
    if ((Kind == move_kind::gather ? to : from).count != chosen.size()) return cudaErrorInvalidValue;
    if (overlap(from, to) || overlap(chosen, to)) return cudaErrorInvalidValue;

    if constexpr (Kind == move_kind::gather && !rows && sizeof(value) <= 16) {
      using lookup = staged_lookup<value, index>;
      if (from.count <= sizeof(typename lookup::storage) / lookup::entry_bytes) {
        const lookup op{unmarked(in).data(), static_cast<unsigned>(from.count), nullptr};
        return transform_function{}(indices, out, op, stream);
      }
    }
    using moves = mover<Kind, index, operand_of<In>::mark, mark_of<Indices>, operand_of<Out>::mark>;
    return move_rows<moves, alignof(value), (rows ? 0 : sizeof(value))>(from, to, chosen.data, chosen.size(), stream);
  }
};

struct copy_function {
  template <class In, class Out>
  [[nodiscard]] cudaError_t operator()(In in, Out out, cudaStream_t stream = nullptr) const {
    static_assert(check_same_elements<In, Out>());
    layout arrays[] = {describe(in), describe_output(out)};
    if (!conform(arrays)) return cudaErrorInvalidValue;
    flatten(arrays);
    if (overlap(arrays[0], arrays[1])) return cudaErrorInvalidValue;
    using moves = mover<move_kind::copy, char, operand_of<In>::mark, cache_mark::none, operand_of<Out>::mark>;
    return move_rows<moves, alignof(typename operand_of<In>::value)>(arrays[0], arrays[1], nullptr, arrays[0].count,
                                                                     stream);
  }
};

}  // namespace detail

// copy(in, out): out[i] = in[i]. Each side is a span, or uniform or pitched rows, and the two do not overlap.
inline constexpr detail::copy_function copy{};

// gather(in, indices, out): out[i] = in[indices[i]]. If either side is rows, whole rows move.
inline constexpr detail::indexed_move_function<detail::move_kind::gather> gather{};

// scatter(in, indices, out): out[indices[i]] = in[i]. If either side is rows, whole rows move. A repeated index leaves
// its record an unspecified mix of those sent there.
inline constexpr detail::indexed_move_function<detail::move_kind::scatter> scatter{};

WARPMEM_NAMESPACE_END
