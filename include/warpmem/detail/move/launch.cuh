// Checks, plans and launches a `copy`, a `gather`, or the last kernel of a `scatter`.
#pragma once

#include <warpmem/detail/copy_rows/launch.cuh>
#include <warpmem/detail/move/lookup.cuh>
#include <warpmem/detail/transform/launch.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

using move_kernel = void (*)(move_arguments);

// The kernel for words of `word` bytes, among those from `Narrowest` to `Width`.
template <class Mover, int Narrowest, int Width>
move_kernel aligned_kernel(int word) {
  if constexpr (Width > Narrowest) {
    if (word < Width) return aligned_kernel<Mover, Narrowest, Width / 2>(word);
  }
  return move_aligned_kernel<Mover, Width, words_in_flight(Mover::kind)>;
}

// Moves `rows` rows. `Size` is their size where it is known when compiling, which spares kernels that cannot be used.
template <class Mover, int Align, size_t Size = 0>
cudaError_t move_rows(const layout& in, const layout& out, const void* indices, size_t rows, cudaStream_t stream,
                      const scatter_route& route = {}) {
  const size_t row_bytes = in.row_bytes();
  if (rows == 0 || row_bytes == 0) return cudaSuccess;
  const int word = widest_word(address_of(in.data) | address_of(out.data) | in.pitch | out.pitch | row_bytes);
  const move_plan plan = plan_move(Mover::kind, row_bytes, rows, word);
  move_kernel kernel = aligned_kernel<Mover, min(Align, 16), widest_word(Size)>(plan.word);
  if constexpr (Align < 16 && (Size == 0 || Size >= move_tuning::many_tiny_words)) {
    if (plan.shifted) kernel = move_unaligned_kernel<Mover, move_tuning::shifted_words>;
  }
  const size_t index_limit = Mover::kind == move_kind::gather ? in.count : out.count;
  return launch(kernel, plan.shape, stream,
                {in.raw(), out.raw(), {in.data, in.end()}, indices, index_limit, row_bytes, plan.schedule, route});
}

template <class In, class Out>
constexpr bool check_move() {
  constexpr bool arrays = check_input<In>() && check_output<Out>();
  constexpr bool same = cuda::std::is_same_v<typename operand_of<In>::value, typename operand_of<Out>::value>;
  static_assert(!arrays || same,
                "copy, gather and scatter need one element type on both sides: convert with transform");
  return arrays && same;
}

// Reads spans as rows like the other side's, or as rows of one record. False if the two cannot have one length.
inline bool match_rows(layout& from, layout& to, size_t indices) {
  const size_t length = from.is_rows ? from.length : (to.is_rows ? to.length : 1);
  for (layout* array : {&from, &to}) {
    if (!array->is_rows && (length == 0 ? array->size() == 0 : array->size() % length == 0)) {
      array->reshape(length, length == 0 ? indices : array->size() / length);
    }
    if (array->length != length) return false;
  }
  return true;
}

// The checked arrays of a gather or a scatter, which differ in which side the indices choose from.
template <move_kind Kind, class In, class Indices, class Out>
struct indexed_move {
  using value = typename operand_of<In>::value;
  using index = value_of<Indices>;
  static constexpr bool of_rows = operand_of<In>::is_rows || operand_of<Out>::is_rows;

  layout from, to, chosen;
  bool valid;

  indexed_move(In in, Indices indices, Out out)
      : from(describe(in)), to(describe(out)), chosen(describe(unmarked(indices))) {
    valid = from.valid && to.valid && chosen.valid && match_rows(from, to, chosen.size()) &&
            (Kind == move_kind::gather ? to : from).count == chosen.size() && !overlap(from, to) &&
            !overlap(chosen, to);
  }

  template <move_kind As = Kind>
  cudaError_t move(size_t rows, cudaStream_t stream, const scatter_route& route = {}) const {
    using moves = mover<As, index, operand_of<In>::mark, mark_of<Indices>, operand_of<Out>::mark>;
    return move_rows<moves, alignof(value), (of_rows ? 0 : sizeof(value))>(from, to, chosen.data, rows, stream, route);
  }
};

struct gather_function : needs_no_scratch {
  template <class In, class Indices, class Out>
  [[nodiscard]] cudaError_t operator()(In in, Indices indices, Out out, cudaStream_t stream = nullptr) const {
    if constexpr (check_move<In, Out>() && check_indices<Indices>()) {
      using call = indexed_move<move_kind::gather, In, Indices, Out>;
      const call arrays(in, indices, out);
      if (!arrays.valid) return cudaErrorInvalidValue;
      if constexpr (!call::of_rows && sizeof(typename call::value) <= 16) {
        using lookup = staged_lookup<typename call::value, typename call::index>;
        if (arrays.from.count <= lookup::capacity) {
          return transform_function{}(indices, out,
                                      lookup{unmarked(in).data(), static_cast<unsigned>(arrays.from.count)}, stream);
        }
      }
      return arrays.move(arrays.chosen.size(), stream);
    } else {
      return cudaErrorInvalidValue;
    }
  }

  template <class In, class Indices, class Out>
  [[nodiscard]] cudaError_t operator()(In in, Indices indices, Out out, options how) const {
    return (*this)(in, indices, out, how.stream);
  }
};

struct copy_function : needs_no_scratch {
  template <class In, class Out>
  [[nodiscard]] cudaError_t operator()(In in, Out out, cudaStream_t stream = nullptr) const {
    if constexpr (!row_kind<In>::is_equal || !row_kind<Out>::is_equal) {
      if constexpr (check_row_copy<In, Out>()) {
        return launch_row_copy(in, out, no_fill{}, stream);
      } else {
        return cudaErrorInvalidValue;
      }
    } else if constexpr (check_move<In, Out>()) {
      layout arrays[] = {describe(in), describe(out)};
      if (!conform(arrays)) return cudaErrorInvalidValue;
      flatten(arrays);
      if (overlap(arrays[0], arrays[1])) return cudaErrorInvalidValue;
      using moves = mover<move_kind::copy, char, operand_of<In>::mark, cache_mark::none, operand_of<Out>::mark>;
      return move_rows<moves, alignof(typename operand_of<In>::value)>(arrays[0], arrays[1], nullptr, arrays[0].count,
                                                                       stream);
    } else {
      return cudaErrorInvalidValue;
    }
  }

  template <class In, class Out>
  [[nodiscard]] cudaError_t operator()(In in, Out out, options how) const {
    return (*this)(in, out, how.stream);
  }
};

}  // namespace detail
WARPMEM_NAMESPACE_END
