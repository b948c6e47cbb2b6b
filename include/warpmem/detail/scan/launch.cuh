// Launches the scan that makes offsets.
#pragma once

#include <warpmem/detail/host/scratch.cuh>
#include <warpmem/detail/scan/kernel.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// The scratch memory for the sums of `tiles` tiles.
inline size_t tile_sums_bytes(size_t tiles) { return tiles > 1 ? tiles * sizeof(posted_word) : 0; }

// Calls `launch(sums)`, with sums that are ready for `tiles` tiles.
template <class Launch>
cudaError_t with_tile_sums(size_t tiles, char* scratch, cudaStream_t stream, Launch launch) {
  if (tiles > 1) WARPMEM_TRY(cudaMemsetAsync(scratch, 0, tile_sums_bytes(tiles), stream));
  return launch(tile_sums(tiles > 1 ? scratch : nullptr));
}

inline size_t offsets_scratch_bytes(size_t rows) {
  return scratch_planner::bytes_for(tile_sums_bytes(ceil_div(rows, scan_tuning::tile_rows)));
}

// Writes `rows + 1` offsets.
template <class Locator, class Offset>
cudaError_t launch_offsets(const Locator& locator, size_t rows, Offset* offsets, char* scratch, cudaStream_t stream) {
  if (rows == 0) return cudaMemsetAsync(offsets, 0, sizeof(Offset), stream);
  const size_t tiles = ceil_div(rows, scan_tuning::tile_rows);
  return with_tile_sums(tiles, scratch, stream, [&](tile_sums sums) {
    return launch(offsets_kernel<Locator, Offset>, {tiles, scan_tuning::threads}, stream, locator, rows, offsets, sums);
  });
}

}  // namespace detail
WARPMEM_NAMESPACE_END
