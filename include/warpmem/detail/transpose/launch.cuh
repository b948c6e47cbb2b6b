// Checks, plans and launches an `interleave` or `deinterleave`.
#pragma once

#include <warpmem/detail/host/interleaved.cuh>
#include <warpmem/detail/host/launch.cuh>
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
                   plan.schedule});
  } else {
    return cudaErrorInvalidValue;
  }
}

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
