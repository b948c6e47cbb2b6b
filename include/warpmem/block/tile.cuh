// A block's tile of records, in and out of shared memory.
#pragma once

#include <cooperative_groups.h>

#include <warpmem/detail/memory/tile_copier.cuh>
#include <warpmem/thread/span.cuh>

WARPMEM_NAMESPACE_BEGIN

// A tile of up to `Capacity` records. It keeps its array's offset from a 16-byte boundary, so that all but its edges
// move as 16-byte words: in by cp.async from sm_80 on, and out by one bulk copy from sm_90 on.
//
// The whole block calls `load` and `store` together, with the same spans, and each synchronises the block on entry and
// on return. Arrays are in global memory, aligned for T.
template <class T, size_t Capacity>
class block_tile {
  static_assert(detail::check_element<T>());
  static constexpr size_t margin = detail::max<size_t>(alignof(T), 16);

 public:
  struct storage {
    alignas(margin) char bytes[margin + detail::buffer_bytes(Capacity * sizeof(T)) + 16];
  };

  // Copies the first `Capacity` records of `source`, or all if there are fewer, and returns them in shared memory.
  template <class Span>
  static WARPMEM_DEVICE span<T> load(const cooperative_groups::thread_block&, storage& shared, Span source) {
    const span<const T> records = detail::unmarked(source);
    const span<T> tile = reserve(shared, records);
    const detail::thread_group block = detail::this_block();
    // Not a bulk copy: its barrier would have to be made anew for each call, and compute-sanitizer reports that as a
    // race.
    detail::tile_copier copier(false);
    __syncthreads();
    copier.load<detail::mark_of<Span>>(block, detail::bytes_of(tile.data()), detail::bytes_of(records.data()),
                                       tile.size_bytes(), detail::range_of(records));
    copier.wait_for_loads(detail::whole_block{});
    return tile;
  }

  // An unfilled tile for the first `Capacity` records of `target`, placed so that `store` to it is fastest. Any thread
  // may call this: it only computes a span.
  template <class Span>
  static WARPMEM_DEVICE span<T> reserve(storage& shared, Span target) {
    const auto records = detail::unmarked(target);
    return {reinterpret_cast<T*>(shared.bytes + margin + detail::misalignment(records.data(), 16)),
            detail::min(records.size(), Capacity)};
  }

  // Copies `tile`, all or part of what `load` or `reserve` returned, to the start of `target`. Records past the end of
  // a short `target` are dropped.
  template <class Span>
  static WARPMEM_DEVICE void store(const cooperative_groups::thread_block&, span<const T> tile, Span target) {
    const span<T> records = detail::writable(target);
    const detail::thread_group block = detail::this_block();
    const auto bytes = static_cast<unsigned>(detail::min(tile.size_bytes(), records.size_bytes()));
    char* to = detail::bytes_of(records.data());
    const char* buffer = detail::bytes_of(tile.data());
    const detail::tile_copier copier(true);
    copier.release_all_memory(detail::whole_block{});
    if (detail::misalignment(to, 16) == detail::misalignment(buffer, 16)) {
      copier.store<detail::mark_of<Span>>(block, to, buffer, bytes);
      if (block.rank == 0) copier.wait_for_stores();
    } else {
      detail::store_range<detail::mark_of<Span>, false>(block, to, buffer, bytes);
    }
    __syncthreads();
  }
};

WARPMEM_NAMESPACE_END
