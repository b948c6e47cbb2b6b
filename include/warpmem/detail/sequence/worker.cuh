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

// Four classes for each doubling from `Least` on, from the top bits of a float.
template <unsigned Least, class Size>
WARPMEM_DEVICE unsigned length_class(Size length) {
  const auto rough = [](float value) { return __float_as_uint(value) >> 21; };
  return min(rough(static_cast<float>(length)) - rough(Least), length_classes - 1);
}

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
  unsigned long_tasks;  // how many tasks of the column take long rows
  bool found_long_row;  // in the closer look at the sample

  WARPMEM_DEVICE unsigned count() const { return static_cast<unsigned>(rows.size()); }
};

// The start of a worker's shared memory.
struct alignas(128) worker_header {
  unsigned long long barriers[worker_barriers];  // for bulk copies: the worker's two, and each warp's
  unsigned by_warp[worker_warps];                // what each warp brings to a scan
  ragged_task task;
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
  template <class T>
  WARPMEM_DEVICE T exclusive_sum(T value, T (&by_warp)[worker_warps]) const {
    T sum = warp_inclusive_sum(lane(), value);
    if (lane() == 31) by_warp[warp()] = sum;
    sync();
#pragma unroll
    for (unsigned before = 0; before + 1 < worker_warps; ++before) sum += before < warp() ? by_warp[before] : 0;
    return sum - value;
  }

  // Call this before `sort`, and synchronise in between.
  WARPMEM_DEVICE void clear_classes() const {
    if (rank < length_classes) header().classes[rank] = 0;
  }

  // A counting sort, highest class first, of each `sorted_together` items in turn. For each item below `count`,
  // `classify(item, place)` calls `place(class)`, or leaves the item out. Returns how many are then in `order`, which
  // may be read after the worker's next synchronisation. Items of one class come in any order.
  template <class Classify>
  WARPMEM_DEVICE unsigned sort(unsigned count, unsigned short* order, Classify classify) const {
    unsigned* const classes = header().classes;
#pragma unroll 1
    for (unsigned first = 0, placed = 0;; first += sorted_together) {
      // An item's class, above that its place from the end of the class, counting from 1.
      unsigned places[sorted_per_thread] = {};
      const auto for_items = [&](auto visit) {
#pragma unroll
        for (unsigned i = 0; i < sorted_per_thread; ++i) {
          if (i % 2 == 0 && first + i * worker_threads >= count) break;
          visit(first + i * worker_threads + rank, places[i]);
        }
      };
      for_items([&](unsigned item, unsigned& place) {
        if (item >= count) return;
        classify(item,
                 [&](unsigned kind) { place = kind + length_classes + atomicAdd(&classes[kind], length_classes); });
      });
      sync();
      const unsigned size = classes[lane()] / length_classes, up_to = warp_inclusive_sum(lane(), size);
      placed += __shfl_sync(all_lanes, up_to, 31);
      const unsigned end = placed - (up_to - size);
      for_items([&](unsigned item, unsigned place) {
        const unsigned at = __shfl_sync(all_lanes, end, place) - place / length_classes;
        if (place != 0) order[at] = static_cast<unsigned short>(item);
      });
      if (first + sorted_together >= count) return placed;
      sync();
      clear_classes();
      sync();
    }
  }
};

}  // namespace detail
WARPMEM_NAMESPACE_END
