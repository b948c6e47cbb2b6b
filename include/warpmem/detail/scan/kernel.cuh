// Turns the lengths of rows into their offsets, in one pass.
#pragma once

#include <warpmem/detail/base/locators.cuh>
#include <warpmem/detail/memory/span_traits.cuh>
#include <warpmem/detail/scan/block_sum.cuh>
#include <warpmem/detail/scan/look_back.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// Measured on an H100. They change speed, and no result.
struct scan_tuning {
  static constexpr unsigned threads = 256;
  // An odd number puts the threads' runs in different banks.
  static constexpr unsigned rows_per_thread = 15, tile_rows = threads * rows_per_thread;
};

// The most that offsets can count. A row has a lower limit, so that no tile's sum can wrap.
template <class Offset>
inline constexpr size_t max_total = min(max_value<Offset>, tile_sums::max_total);
template <class Offset>
inline constexpr size_t max_measured_row = min(max_value<Offset>, size_t{1} << 48);

// Rows whose lengths lie where their ends will.
template <class Offset>
struct length_locator {
  const Offset* offsets;

  template <int Size>
  WARPMEM_DEVICE row_extent find(size_t row, row_faults&) const {
    return {0, to_index(offsets[row + 1])};
  }
};

// The array, if any, that a locator reads in order.
template <class Locator>
WARPMEM_DEVICE const char* table_of(const Locator&) {
  return nullptr;
}
template <class Offset>
WARPMEM_DEVICE const Offset* table_of(const length_locator<Offset>& rows) {
  return rows.offsets;
}
template <class Offset>
WARPMEM_DEVICE const Offset* table_of(const ragged_locator<Offset>& rows) {
  return rows.offsets;
}
template <class Locator, class Index>
WARPMEM_DEVICE const Index* table_of(const picked_locator<Locator, Index>& rows) {
  return rows.indices;
}

template <class Locator, class Offset>
__global__ void __launch_bounds__(scan_tuning::threads)
    offsets_kernel(Locator locator, size_t count, Offset* offsets, tile_sums tiles) {
  using tuning = scan_tuning;
  __shared__ Offset lengths[tuning::tile_rows];
  __shared__ size_t before_tile;
  const size_t first = size_t{blockIdx.x} * tuning::tile_rows;
  const auto rows = static_cast<unsigned>(min<size_t>(count - first, tuning::tile_rows));
  if (const auto* const table = table_of(locator)) {
    prefetch_tile({bytes_of(table), bytes_of(table + count)}, bytes_of(table + first),
                  tuning::tile_rows * sizeof(*table));
  }
  row_faults faults;
  Offset found[tuning::rows_per_thread];
#pragma unroll
  for (unsigned i = 0; i < tuning::rows_per_thread; ++i) {
    const unsigned row = threadIdx.x + i * tuning::threads;
    const size_t length = locator.template find<1>(first + min(row, rows - 1), faults).length;
    faults.unless(length <= max_measured_row<Offset>, row_faults::total);
    found[i] = row < rows ? static_cast<Offset>(length) : 0;
  }
  faults.require_none<call::measure>();
#pragma unroll
  for (unsigned i = 0; i < tuning::rows_per_thread; ++i) lengths[threadIdx.x + i * tuning::threads] = found[i];
  __syncthreads();

  Offset* const own = lengths + threadIdx.x * tuning::rows_per_thread;
  size_t sum = 0;
#pragma unroll
  for (unsigned i = 0; i < tuning::rows_per_thread; ++i) sum += to_index(own[i]);
  const block_sums<size_t> sums = block_sum<tuning::threads>(sum);
  if (threadIdx.x < 32) {
    const size_t before = tiles.before(blockIdx.x, sums.total);
    require_row<call::measure>(before + sums.total <= max_total<Offset>, row_faults::total);
    if (threadIdx.x == 0) before_tile = before;
  }
  sum = sums.before;
#pragma unroll
  for (unsigned i = 0; i < tuning::rows_per_thread; ++i) own[i] = static_cast<Offset>(sum += to_index(own[i]));
  __syncthreads();

  if (first + threadIdx.x == 0) offsets[0] = 0;
#pragma unroll
  for (unsigned i = 0; i < tuning::rows_per_thread; ++i) {
    const unsigned row = threadIdx.x + i * tuning::threads;
    if (row < rows) offsets[first + row + 1] = static_cast<Offset>(before_tile + to_index(lengths[row]));
  }
}

}  // namespace detail
WARPMEM_NAMESPACE_END
