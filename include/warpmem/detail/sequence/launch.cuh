// Plans and launches a `fold` or `transduce` that walks each row with one thread.
#pragma once

#include <warpmem/detail/host/launch.cuh>
#include <warpmem/detail/sequence/interleaved_kernel.cuh>
#include <warpmem/detail/sequence/kernel.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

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
