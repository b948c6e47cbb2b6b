// Checks, plans and launches a `transform`.
#pragma once

#include <warpmem/detail/host/launch.cuh>
#include <warpmem/detail/transform/kernels.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// Whether short rows begin or end in a sector that holds padding.
inline bool has_partial_sectors(const layout& out) {
  constexpr size_t sector = 32;
  return !out.dense() && out.row_bytes() < transform_tuning{}.short_row &&
         (address_of(out.data) | out.pitch | out.row_bytes()) % sector != 0;
}

// An output may be exactly an input, and may overlap nothing else.
template <size_t Count>
bool outputs_are_apart(const layout (&arrays)[Count], size_t inputs) {
  for (size_t out = inputs; out < Count; ++out) {
    for (size_t other = 0; other < out; ++other) {
      const bool in_place = other < inputs && coincide(arrays[out], arrays[other]);
      if (!in_place && overlap(arrays[out], arrays[other])) return false;
    }
  }
  return true;
}

template <class Records, bool Pitched, class Op>
cudaError_t launch_transform(layout (&arrays)[Records::arrays], const Op& op, cudaStream_t stream) {
  if (!conform(arrays)) return cudaErrorInvalidValue;
  flatten(arrays);
  if (!outputs_are_apart(arrays, Records::inputs)) return cudaErrorInvalidValue;
  if (arrays[0].size() == 0) return cudaSuccess;

  transform_arguments<Records::arrays> args{};
  transform_problem problem{arrays[0].length, arrays[0].count};
  for (int a = 0; a < Records::arrays; ++a) {
    args.arrays[a] = arrays[a].raw();
    problem.aligned &= misalignment(arrays[a].data, 16) == 0;
    problem.partial |= a >= Records::inputs && has_partial_sectors(arrays[a]);
  }
  problem.bulk = !under_window(arrays, stream);

  constexpr transform_traits traits{Records::sizes, Records::arrays, Pitched, stage_bytes<Op>};
  device_limits limits;
  // With no table, any tile fits any GPU.
  if constexpr (traits.can_use_tiles() && traits.table != 0) {
    WARPMEM_TRY(query_limits(limits, transform_kernel<Records, Pitched, Op>));
  }
  const transform_plan plan = plan_transform(traits, problem, limits);
  args.schedule = plan.schedule;

  void (*kernel)(Op, decltype(args)) = nullptr;
  if constexpr (traits.can_use_registers()) {
    if (plan.method == transform_method::registers) kernel = small_transform_kernel<Records, Op>;
  }
  if constexpr (traits.can_use_tiles()) {
    if (plan.method == transform_method::tiles) kernel = transform_kernel<Records, Pitched, Op>;
  }
  if constexpr (!traits.can_use_tiles() || !always_fits(traits.table + traits.min_tile_bytes())) {
    if (plan.method == transform_method::direct) kernel = direct_transform_kernel<Records, Op>;
  }
  return launch(kernel, plan.shape, stream, op, args);
}

// The inputs or the outputs of a call.
template <class Array>
struct transform_side {
  static constexpr bool is_tuple = false;
  using tuple = cuda::std::tuple<Array>;
  using indices = cuda::std::index_sequence<0>;
};

template <class... Arrays>
struct transform_side<cuda::std::tuple<Arrays...>> {
  static constexpr bool is_tuple = true;
  using tuple = cuda::std::tuple<cuda::std::decay_t<Arrays>...>;
  using indices = cuda::std::index_sequence_for<Arrays...>;
};

template <bool Tupled, class... In, class... Out, class Op, size_t... I, size_t... O>
cudaError_t transform_tuples(cuda::std::tuple<In...> in, cuda::std::tuple<Out...> out, const Op& op,
                             cudaStream_t stream, cuda::std::index_sequence<I...>, cuda::std::index_sequence<O...>) {
  constexpr bool both_sides = sizeof...(In) > 0 && sizeof...(Out) > 0;
  static_assert(both_sides, "transform needs at least one input and one output");
  if constexpr (both_sides && (check_input<In, true>() && ...) && (check_output<Out>() && ...)) {
    using records = transform_records<operand_list<typename operand_of<In>::for_kernel...>,
                                      operand_list<typename operand_of<Out>::for_kernel...>, Tupled>;
    constexpr bool pitched = (operand_of<In>::is_pitched || ...) || (operand_of<Out>::is_pitched || ...);
    layout arrays[] = {describe(cuda::std::get<I>(in))..., describe(cuda::std::get<O>(out))...};
    return launch_transform<records, pitched>(arrays, op, stream);
  } else {
    return cudaErrorInvalidValue;
  }
}

struct transform_function : needs_no_scratch {
  template <class In, class Out, class Op>
  [[nodiscard]] cudaError_t operator()(In in, Out out, Op op, cudaStream_t stream = nullptr) const {
    using ins = transform_side<In>;
    using outs = transform_side<Out>;
    return transform_tuples<outs::is_tuple>(typename ins::tuple(in), typename outs::tuple(out), op, stream,
                                            typename ins::indices{}, typename outs::indices{});
  }

  template <class In, class Out, class Op>
  [[nodiscard]] cudaError_t operator()(In in, Out out, Op op, options how) const {
    return (*this)(in, out, op, how.stream);
  }
};

}  // namespace detail
WARPMEM_NAMESPACE_END
