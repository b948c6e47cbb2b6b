// Checks, plans and launches a `transpose`, `interleave` or `deinterleave`.
#pragma once

#include <warpmem/detail/host/interleaved.cuh>
#include <warpmem/detail/host/scratch.cuh>
#include <warpmem/detail/transpose/elements.cuh>
#include <warpmem/detail/transpose/kernel.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

template <bool Interleave, class Plain, class Values>
constexpr bool check_transpose() {
  using in = cuda::std::conditional_t<Interleave, Plain, Values>;
  using out = cuda::std::conditional_t<Interleave, Values, Plain>;
  if constexpr (check_span<Values>()) {
    constexpr bool arrays = check_input<in>() && check_output<out>();
    constexpr bool same = cuda::std::is_same_v<typename operand_of<Plain>::value, value_of<Values>>;
    static_assert(!arrays || same, "interleave and deinterleave need one element type on both sides");
    return arrays && same;
  } else {
    return false;
  }
}

template <bool Interleave, class Plain, class Values, int Word>
cudaError_t launch_transpose(Plain array, interleaved_rows<Values, Word> rows, cudaStream_t stream) {
  if constexpr (check_transpose<Interleave, Plain, Values>()) {
    layout plain = describe(array);
    const layout interleaved = describe(rows.values);
    if (!plain.valid || !interleaved.valid || !rows.sized()) return cudaErrorInvalidValue;
    if (!plain.is_rows && plain.size() == rows.length * rows.count) plain.reshape(rows.length, rows.count);
    if (plain.length != rows.length || plain.count != rows.count) return cudaErrorInvalidValue;
    if (overlap(plain, interleaved)) return cudaErrorInvalidValue;
    if (plain.size() == 0) return cudaSuccess;

    constexpr int bytes = rows.word * sizeof(value_of<Values>);
    constexpr cache_mark plain_mark = operand_of<Plain>::mark, interleaved_mark = mark_of<Values>;
    const layout& source = Interleave ? plain : interleaved;
    const transpose_plan plan = plan_transpose(bytes, plain.row_bytes(), plain.count);
    return launch(transpose_kernel<bytes, Interleave, (Interleave ? plain_mark : interleaved_mark),
                                   (Interleave ? interleaved_mark : plain_mark)>,
                  plan.shape, stream,
                  {plain.data,
                   interleaved.data,
                   {source.data, source.end()},
                   plain.pitch,
                   plain.row_bytes(),
                   plain.count,
                   plain.count * bytes,
                   plan.schedule});
  } else {
    return cudaErrorInvalidValue;
  }
}

template <class In, class Out>
constexpr bool check_matrices() {
  constexpr bool arrays = check_input<In>() && check_output<Out>();
  constexpr bool same = cuda::std::is_same_v<typename operand_of<In>::value, typename operand_of<Out>::value>;
  constexpr bool shaped = operand_of<In>::is_rows || operand_of<Out>::is_rows;
  static_assert(!arrays || same, "transpose needs one element type on both sides");
  static_assert(!arrays || shaped, "transpose needs a shape: write uniform(...) or pitched(...)");
  return arrays && same && shaped;
}

template <class T, cache_mark InMark, cache_mark OutMark>
cudaError_t transpose_rows(layout in, layout out, cudaStream_t stream) {
  if (!in.valid || !out.valid || in.size() != out.size()) return cudaErrorInvalidValue;
  if (in.size() == 0) return cudaSuccess;
  if (!in.is_rows) in.reshape(out.count, out.length);
  if (!out.is_rows) out.reshape(in.count, in.length);
  if (in.length != out.count || overlap(in, out)) return cudaErrorInvalidValue;
  if constexpr (sizeof(T) <= transpose_tuning::max_element) {
    const bool on_sectors = (address_of(out.data) | out.pitch) % transpose_tuning::sector == 0;
    const element_plan plan = plan_element_transpose({sizeof(T), in.count, in.length, in.pitch, out.pitch, on_sectors});
    return launch(element_transpose_kernel<sizeof(T), alignof(T), InMark, OutMark>, plan.shape, stream,
                  {in.raw(), out.raw(), {in.data, in.end()}, in.count, in.length, plan.schedule});
  } else {
    const transpose_plan plan = plan_transpose(sizeof(T), in.row_bytes(), in.count);
    return launch(
        transpose_kernel<sizeof(T), true, InMark, OutMark>, plan.shape, stream,
        {in.data, out.data, {in.data, in.end()}, in.pitch, in.row_bytes(), in.count, out.pitch, plan.schedule});
  }
}

struct transpose_function : needs_no_scratch {
  template <class In, class Out>
  [[nodiscard]] cudaError_t operator()(In in, Out out, stream_or_options how = {}) const {
    if constexpr (check_matrices<In, Out>()) {
      return transpose_rows<typename operand_of<In>::value, operand_of<In>::mark, operand_of<Out>::mark>(
          describe(in), describe(out), how.stream);
    } else {
      return cudaErrorInvalidValue;
    }
  }
};

struct interleave_function : needs_no_scratch {
  template <class Rows, class Values, int Word>
  [[nodiscard]] cudaError_t operator()(Rows in, interleaved_rows<Values, Word> out,
                                       cudaStream_t stream = nullptr) const {
    return launch_transpose<true>(in, out, stream);
  }

  template <class Rows, class Values, int Word>
  [[nodiscard]] cudaError_t operator()(Rows in, interleaved_rows<Values, Word> out, options how) const {
    return launch_transpose<true>(in, out, how.stream);
  }
};

struct deinterleave_function : needs_no_scratch {
  template <class Values, int Word, class Rows>
  [[nodiscard]] cudaError_t operator()(interleaved_rows<Values, Word> in, Rows out,
                                       cudaStream_t stream = nullptr) const {
    return launch_transpose<false>(out, in, stream);
  }

  template <class Values, int Word, class Rows>
  [[nodiscard]] cudaError_t operator()(interleaved_rows<Values, Word> in, Rows out, options how) const {
    return launch_transpose<false>(out, in, how.stream);
  }
};

}  // namespace detail
WARPMEM_NAMESPACE_END
