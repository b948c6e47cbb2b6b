// Plans and launches a kernel that walks each row with one thread.
#pragma once

#include <warpmem/detail/host/launch.cuh>
#include <warpmem/detail/host/row_kinds.cuh>
#include <warpmem/detail/sequence/interleaved_kernel.cuh>
#include <warpmem/detail/sequence/kernel.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

template <class Walker, class Rows, class Target>
auto placed_rows_of(const Rows& rows, const Target& target) {
  using kind = row_kind<Rows>;
  const layout values = kind::values(rows);
  const size_t count = kind::count(rows), times = kind::anywhere ? max<size_t>(count, 1) : 1;
  return placed_rows<Walker, decltype(kind::locator(rows)), kind::operand::mark, Target>{
      {values.data, values.end()}, count, min(values.size(), ~size_t{0} / times) * times, kind::locator(rows), target};
}

// The rows as kernels take them. `out` is a transduce's.
template <class Walker, cache_mark OutMark, class Rows>
auto kernel_rows(const Rows& rows, const layout& out) {
  using kind = row_kind<Rows>;
  if constexpr (kind::anywhere) {
    return placed_rows_of<Walker>(rows, no_target{});
  } else {
    const layout values = kind::values(rows);
    sequence_rows<Walker, typename kind::offset, kind::operand::mark, OutMark> made{
        {values.data, values.end()}, out.data, kind::count(rows), nullptr, kind::mean(rows), values.pitch, out.pitch};
    if constexpr (!cuda::std::is_void_v<typename kind::offset>) {
      made.offsets = kind::locator(rows).offsets;
      made.length = values.size();
    }
    return made;
  }
}

// `placed` says that a kernel finds the rows one by one.
template <class Rows>
sequence_problem problem_of(const Rows& rows, const layout& out, cudaStream_t stream,
                            bool placed = row_kind<Rows>::anywhere) {
  using kind = row_kind<Rows>;
  const layout values = kind::values(rows), window = window_of(stream);
  const size_t count = kind::count(rows);
  return {count, placed ? kind::mean(rows) * count : values.length, values.pitch, values.dense() && out.dense(),
          rows_avoid(rows, window) && !overlap(out, window)};
}

// There is at least one row.
template <class Rows, class Ends, class Step>
cudaError_t launch_rows(const Rows& rows, const sequence_problem& problem, const Ends& ends, const Step& step,
                        cudaStream_t stream) {
  constexpr sequence_traits traits = traits_of<Rows>(stage_bytes<Step>);
  device_limits limits;
  if constexpr (traits.min_capacity != 0) WARPMEM_TRY(query_limits(limits, sequence_kernel<Rows, Ends, Step>));
  const sequence_plan plan = plan_sequences(traits, problem, limits);
  if constexpr (traits.min_capacity == 0 || !always_fits(traits.table + traits.min_capacity)) {
    if (plan.direct) return launch(direct_sequence_kernel<Rows, Ends, Step>, plan.shape, stream, rows, ends, step);
  }
  if constexpr (traits.min_capacity != 0) {
    return launch(sequence_kernel<Rows, Ends, Step>, plan.shape, stream, rows, plan.schedule, ends, step);
  } else {
    return cudaErrorInvalidValue;
  }
}

template <class Walker, int Word, cache_mark InMark, cache_mark OutMark, class Ends, class Step>
cudaError_t launch_interleaved(const interleaved_arguments& args, const Ends& ends, const Step& step,
                               cudaStream_t stream) {
  const bool aligned = misalignment(args.values.begin, 16) == 0 && misalignment(args.out, 16) == 0;
  return launch(aligned ? interleaved_kernel<Walker, Word, true, InMark, OutMark, Ends, Step>
                        : interleaved_kernel<Walker, Word, false, InMark, OutMark, Ends, Step>,
                {ceil_div(args.count, interleaved_threads), interleaved_threads, stage_bytes<Step>}, stream, args, ends,
                step);
}

}  // namespace detail
WARPMEM_NAMESPACE_END
