// The kernels of a `scatter` in passes. Writes of part of a sector are slow at random, so small records are first
// sorted into bins whose targets fit L2, and for large ones the indices are inverted and the records gathered.
#pragma once

#include <warpmem/detail/memory/span_traits.cuh>
#include <warpmem/detail/move/kernels.cuh>
#include <warpmem/detail/scan/block_sum.cuh>
#include <warpmem/detail/scatter/plan.cuh>
#include <warpmem/detail/table/stage.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

template <class Index>
struct scatter_indices {
  const Index* values;
  size_t count, limit;

  // A bad index gives 0. The limit is below 2^32.
  WARPMEM_DEVICE unsigned read(size_t place, bool& in_range) const {
    const size_t index = to_index(
        extract<Index>(access<cache_mark::read_once>{}.load<sizeof(Index)>(bytes_of(values + min(place, count - 1)))));
    in_range &= index < limit;
    return index < limit ? static_cast<unsigned>(index) : 0;
  }
};

// Each block counts the pages of the output that a run of indices reaches. Passes only pay where those are many.
template <class Index>
__global__ void __launch_bounds__(passes_tuning::threads)
    count_pages_kernel(scatter_indices<Index> indices, size_t row_bytes, unsigned* pages) {
  using tuning = passes_tuning;
  constexpr unsigned hash_bits = 17, golden_ratio = 0x9E3779B1;
  __shared__ unsigned seen[(1u << hash_bits) / 32];
  for (unsigned word = threadIdx.x; word < (1u << hash_bits) / 32; word += tuning::threads) seen[word] = 0;
  __syncthreads();
  unsigned fresh = 0;
  bool in_range = true;
#pragma unroll
  for (unsigned i = 0; i < tuning::sampled_run / tuning::threads; ++i) {
    const unsigned index =
        indices.read(indices.count / gridDim.x * blockIdx.x + i * tuning::threads + threadIdx.x, in_range);
    const unsigned page = static_cast<unsigned>(index * row_bytes / tuning::page) * golden_ratio;
    const unsigned bit = (page ^ page >> 15) * golden_ratio >> (32 - hash_bits);
    fresh += ~atomicOr(&seen[bit / 32], 1u << bit % 32) >> bit % 32 & 1;
  }
  fresh = warp_sum(fresh);
  if (threadIdx.x % 32 == 0) atomicAdd(pages, fresh);
}

// `inverse` starts as `no_row`. Each `blocks` blocks read all the indices, and write one window of it that fits L2.
template <class Index>
__global__ void __launch_bounds__(passes_tuning::threads)
    invert_kernel(scatter_indices<Index> indices, scatter_route route, unsigned* inverse, unsigned blocks,
                  unsigned window) {
  using tuning = passes_tuning;
  if (!route.in_passes()) return;
  const size_t first = size_t{blockIdx.x % blocks} * tuning::threads * tuning::inverted_together + threadIdx.x;
  const unsigned window_start = blockIdx.x / blocks * window;
  unsigned targets[tuning::inverted_together];
  bool in_range = true;
#pragma unroll
  for (unsigned i = 0; i < tuning::inverted_together; ++i)
    targets[i] = indices.read(first + i * tuning::threads, in_range);
  require_index<move_kind::scatter>(in_range);
#pragma unroll
  for (unsigned i = 0; i < tuning::inverted_together; ++i) {
    const size_t place = first + i * tuning::threads;
    // Threads that meet here hold a repeated index, and any may win.
    if (place < indices.count && targets[i] >= window_start && targets[i] - window_start < window) {
      asm volatile("st.relaxed.gpu.global.u32 [%0], %1;" ::"l"(__cvta_generic_to_global(inverse + targets[i])),
                   "r"(static_cast<unsigned>(place))
                   : "memory");
    }
  }
}

// An entry is a record's target and then its words. Bin b has room for an entry for each of its targets, which only
// repeated indices can overfill.
template <class T>
struct bins {
  static constexpr unsigned record_words = sizeof(T) / 4, entry_words = record_words + 1;
  static constexpr unsigned per_thread = max(passes_tuning::tile_words / entry_words / passes_tuning::threads, 1u);
  static constexpr unsigned tile = per_thread * passes_tuning::threads;

  unsigned* entries;
  unsigned* sizes;
  unsigned shift;  // from a target to its bin
  size_t targets;

  WARPMEM_DEVICE unsigned capacity(unsigned bin) const {
    return static_cast<unsigned>(min(targets - (size_t{bin} << shift), size_t{1} << shift));
  }
};

// A block sorts a tile by bin in shared memory, and appends a run to each bin.
template <class T, class Index>
__global__ void __launch_bounds__(passes_tuning::threads)
    bin_kernel(const unsigned* in, scatter_indices<Index> indices, scatter_route route, bins<T> all, unsigned* out) {
  using shape = bins<T>;
  constexpr unsigned threads = passes_tuning::threads;
  static_assert(passes_tuning::max_bins == threads);
  __shared__ unsigned starts[threads], shifts[threads];
  auto* const sorted = reinterpret_cast<unsigned*>(dynamic_shared());
  if (!route.in_passes()) return;
  const size_t first = size_t{blockIdx.x} * shape::tile;
  const auto count = static_cast<unsigned>(min<size_t>(indices.count - first, shape::tile));
  starts[threadIdx.x] = 0;
  unsigned targets[shape::per_thread], ranks[shape::per_thread], records[shape::per_thread][shape::record_words];
  bool in_range = true;
#pragma unroll
  for (unsigned i = 0; i < shape::per_thread; ++i) {
    const size_t place = first + min(threadIdx.x + i * threads, count - 1);
    targets[i] = indices.read(place, in_range);
#pragma unroll
    for (unsigned word = 0; word < shape::record_words; ++word)
      records[i][word] = in[place * shape::record_words + word];
  }
  require_index<move_kind::scatter>(in_range);
  __syncthreads();
#pragma unroll
  for (unsigned i = 0; i < shape::per_thread; ++i) {
    if (threadIdx.x + i * threads < count) ranks[i] = atomicAdd(&starts[targets[i] >> all.shift], 1);
  }
  __syncthreads();
  const unsigned size = starts[threadIdx.x], filled = size == 0 ? 0 : atomicAdd(&all.sizes[threadIdx.x], size);
  starts[threadIdx.x] = block_sum<threads>(size).before;
  __syncthreads();
#pragma unroll
  for (unsigned i = 0; i < shape::per_thread; ++i) {
    if (threadIdx.x + i * threads >= count) break;
    unsigned* const entry = sorted + (starts[targets[i] >> all.shift] + ranks[i]) * shape::entry_words;
    entry[0] = targets[i];
#pragma unroll
    for (unsigned word = 0; word < shape::record_words; ++word) entry[word + 1] = records[i][word];
  }
  shifts[threadIdx.x] = filled - starts[threadIdx.x];
  __syncthreads();
#pragma unroll 4
  for (unsigned at = threadIdx.x; at < count * shape::entry_words; at += threads) {
    const unsigned entry = at / shape::entry_words, word = at % shape::entry_words;
    const unsigned target = sorted[at - word], bin = target >> all.shift, slot = shifts[bin] + entry;
    if (slot < all.capacity(bin)) {
      all.entries[((size_t{bin} << all.shift) + slot) * shape::entry_words + word] = sorted[at];
    } else if (word != 0) {
      out[size_t{target} * shape::record_words + word - 1] = sorted[at];
    }
  }
}

template <class T>
__global__ void __launch_bounds__(passes_tuning::threads)
    empty_bins_kernel(scatter_route route, bins<T> all, unsigned* out) {
  using shape = bins<T>;
  constexpr unsigned threads = passes_tuning::threads, in_flight = passes_tuning::in_flight;
  if (!route.in_passes()) return;
  size_t targets[in_flight];
  unsigned values[in_flight];
  bool real[in_flight];
#pragma unroll
  for (unsigned i = 0; i < in_flight; ++i) {
    const size_t at = (size_t{blockIdx.x} * in_flight + i) * threads + threadIdx.x;
    const size_t slot = min(at / shape::record_words, all.targets - 1), bin = slot >> all.shift;
    real[i] = at < all.targets * shape::record_words && slot - (bin << all.shift) < all.sizes[bin];
    if (!real[i]) continue;
    const unsigned* const entry = all.entries + slot * shape::entry_words;
    targets[i] = size_t{__ldcs(entry)} * shape::record_words + at % shape::record_words;
    values[i] = __ldcs(entry + 1 + at % shape::record_words);
  }
#pragma unroll
  for (unsigned i = 0; i < in_flight; ++i) {
    if (real[i]) out[targets[i]] = values[i];
  }
}

}  // namespace detail
WARPMEM_NAMESPACE_END
