// The team of threads that runs one task of a `fold` or `transduce`, and its collectives.
#pragma once

#include <warpmem/detail/memory/tile_copier.cuh>
#include <warpmem/detail/memory/warp.cuh>
#include <warpmem/detail/sequence/rows.cuh>
#include <warpmem/detail/sequence/tuning.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

inline constexpr unsigned worker_warps = worker_threads / 32;
inline constexpr unsigned worker_barriers = 2 + worker_warps;
inline constexpr unsigned length_classes = 32;
inline constexpr unsigned sorted_per_thread = 6, sorted_together = sorted_per_thread * worker_threads;

enum class task_kind {
  none,
  tiles,       // chunks of an even column
  batches,     // chunks of long rows that are alike
  long_rows,   // the long rows of a share of an uneven column
  short_rows,  // the short ones
};

// The ragged rows that a worker takes. It stays in shared memory, which spares registers.
struct alignas(16) ragged_task {
  index_range rows;
  index_range elements;  // of its first chunk, unchecked
  task_kind kind;
  unsigned chunk_rows;
  unsigned sampled_longest;  // the elements of the longest row in the column's sample
  unsigned long_tasks;       // how many tasks of the column take long rows
  bool found_long_row;       // in the closer look at the sample

  WARPMEM_DEVICE unsigned count() const { return static_cast<unsigned>(rows.size()); }
};

// The start of a worker's shared memory.
struct alignas(128) worker_header {
  unsigned long long barriers[worker_barriers];  // for bulk copies: the worker's two, and each warp's
  unsigned by_warp[worker_warps];                // what each warp brings to a scan
  alignas(16) unsigned longest[worker_warps];    // and to a maximum
  ragged_task task;
  unsigned runs;                    // what closing a tile's holes found
  unsigned counter;                 // for one phase at a time
  unsigned next_turn, block_tasks;  // for workers that share a block: in the first, how many tasks they took
  unsigned classes[length_classes];
};

// `Alone` says that the worker is a whole block. Otherwise it has a named barrier.
template <bool Alone>
struct worker {
  unsigned rank;
  unsigned index;   // within its block
  unsigned memory;  // its shared memory's address
  unsigned capacity;
  tile_copier copier, offsets_copier, warp_copier;

  WARPMEM_DEVICE unsigned lane() const { return rank % 32; }
  WARPMEM_DEVICE unsigned warp() const { return rank / 32; }
  WARPMEM_DEVICE bool is_leader() const { return rank == 0; }
  WARPMEM_DEVICE worker_header& header() const { return *reinterpret_cast<worker_header*>(shared_pointer(memory)); }
  WARPMEM_DEVICE unsigned free_begin() const { return memory + sizeof(worker_header); }
  WARPMEM_DEVICE unsigned free_end() const { return memory + capacity; }

  WARPMEM_DEVICE void sync() const {
    if constexpr (Alone) {
      __syncthreads();
    } else {
      asm volatile("barrier.sync %0, %1;" ::"r"(index + 1), "n"(worker_threads) : "memory");
    }
  }

  // The sum of `value` over the threads before the caller. The worker synchronises between two calls.
  WARPMEM_DEVICE unsigned exclusive_sum(unsigned value) const {
    unsigned sum = warp_inclusive_sum(lane(), value);
    if (lane() == 31) header().by_warp[warp()] = sum;
    sync();
#pragma unroll
    for (unsigned before = 0; before + 1 < worker_warps; ++before)
      sum += before < warp() ? header().by_warp[before] : 0;
    return sum - value;
  }

  // Call this before `sort`, and synchronise in between.
  WARPMEM_DEVICE void clear_classes() const {
    if (rank < length_classes) header().classes[rank] = 0;
  }

  // A counting sort, highest class first, of each `sorted_together` items in turn. For each item below `count`,
  // `classify(item)` is a class, or `length_classes` to leave it out. Returns how many are then in `order`, which may
  // be read after the worker's next synchronisation. Items of one class come in any order.
  template <class Classify>
  WARPMEM_DEVICE unsigned sort(unsigned count, unsigned short* order, Classify classify) const {
    unsigned* const classes = header().classes;
#pragma unroll 1
    for (unsigned first = 0, placed = 0;; first += sorted_together) {
      // An item's class from the top, above that its place within the class.
      unsigned places[sorted_per_thread];
#pragma unroll
      for (unsigned i = 0; i < sorted_per_thread; ++i) {
        if (first + i * worker_threads >= count) break;
        const unsigned item = first + i * worker_threads + rank;
        const unsigned from_top = length_classes - 1 - (item < count ? classify(item) : length_classes);
        places[i] = from_top < length_classes ? from_top + length_classes * atomicAdd(&classes[from_top], 1) : ~0u;
      }
      sync();
      const unsigned size = classes[lane()], through = placed + warp_inclusive_sum(lane(), size);
#pragma unroll
      for (unsigned i = 0; i < sorted_per_thread; ++i) {
        if (first + i * worker_threads >= count) break;
        const unsigned place = __shfl_sync(all_lanes, through - size, places[i]) + places[i] / length_classes;
        if (places[i] != ~0u) order[place] = static_cast<unsigned short>(first + i * worker_threads + rank);
      }
      placed = __shfl_sync(all_lanes, through, 31);
      if (first + sorted_together >= count) return placed;
      sync();
      clear_classes();
      sync();
    }
  }
};

}  // namespace detail
WARPMEM_NAMESPACE_END
