// Checks and launches a `pad`, or a `copy` between rows that differ in length.
#pragma once

#include <cstring>

#include <warpmem/detail/copy_rows/kernels.cuh>
#include <warpmem/detail/host/row_kinds.cuh>
#include <warpmem/detail/host/scratch.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

template <class In, class Out>
constexpr bool check_row_copy() {
  if constexpr (check_located<In>() && check_located<Out>()) {
    using from = typename row_kind<In>::operand;
    using to = typename row_kind<Out>::operand;
    constexpr bool same = cuda::std::is_same_v<typename from::value, typename to::value>;
    static_assert(same, "copy and pad need one element type on both sides: convert with expand");
    return same && check_writable<to>();
  } else {
    return false;
  }
}

template <class In, class Out, class Fill>
cudaError_t launch_row_copy(const In& in, const Out& out, const Fill& fill, cudaStream_t stream) {
  using from = row_kind<In>;
  using to = row_kind<Out>;
  using job_type = row_copy<sizeof(typename to::operand::value), decltype(from::locator(in)), !from::anywhere,
                            from::operand::mark, decltype(to::locator(out)), to::operand::mark, Fill>;
  const layout source = from::values(in), target = to::values(out);
  const size_t count = from::count(in);
  const auto is_unwritten = [&](const layout& table) { return table.valid && !overlap(table, target); };
  if (to::count(out) != count || !rows_avoid(in, target) || !to::all_tables(out, is_unwritten))
    return cudaErrorInvalidValue;
  if (count == 0) return cudaSuccess;

  const job_type job{{source.data, source.end()}, target.data, count, from::locator(in), to::locator(out), fill};
  constexpr unsigned threads = copy_rows_tuning::threads;
  if constexpr (to::back_to_back) {
    return launch(packed_copy_kernel<job_type>, {copy_blocks(count, target.size() * target.element), threads}, stream,
                  job);
  } else {
    const size_t blocks = copy_blocks(count, target.size() * target.element);
    const size_t batch_rows = min<size_t>(count, threads), batches = ceil_div(count, batch_rows);
    const size_t splits = ceil_div(blocks, batches);
    return launch(apart_copy_kernel<job_type>, {batches * splits, threads}, stream, job,
                  static_cast<unsigned>(batch_rows), static_cast<unsigned>(splits));
  }
}

struct pad_function : needs_no_scratch {
  template <class In, class Fill, class Out>
  [[nodiscard]] cudaError_t operator()(In in, Fill fill, Out out, stream_or_options how = {}) const {
    if constexpr (check_row_copy<In, Out>()) {
      using value = typename row_kind<Out>::operand::value;
      constexpr bool converts = cuda::std::is_convertible_v<Fill, value>;
      static_assert(converts, "pad: fill must convert to the rows' element type");
      if constexpr (converts) {
        const auto element = static_cast<value>(fill);
        repeated_fill<value> repeated{};
        std::memcpy(&repeated.value, static_cast<const void*>(&element), sizeof(value));
        return launch_row_copy(in, out, repeated, how.stream);
      } else {
        return cudaErrorInvalidValue;
      }
    } else {
      return cudaErrorInvalidValue;
    }
  }
};

}  // namespace detail
WARPMEM_NAMESPACE_END
