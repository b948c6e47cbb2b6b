// A warp's loads and stores of one record a lane, which pass through shared memory so that global memory sees only
// adjacent lanes on adjacent words.
#pragma once

#include <cooperative_groups.h>

#include <warpmem/detail/memory/staging.cuh>
#include <warpmem/detail/memory/warp.cuh>
#include <warpmem/thread/load_store.cuh>

WARPMEM_NAMESPACE_BEGIN

// For every function here:
// - All lanes of the warp call it together, with the same spans. The last warp of a block may be short.
// - Spans are in global memory, aligned for T. Only the first record for each lane counts; a lane past a short span's
//   end loads zero bytes and stores nothing.
// - It synchronises the warp, and leaves `storage` free for the next call. Each warp needs its own storage.
template <class T>
class warp_records {
  static_assert(detail::check_element<T>());
  static constexpr int size = sizeof(T), align = detail::min<int>(alignof(T), 16);
  // The caches already serve records this small at full speed.
  static constexpr bool direct = size <= 16 && align >= 4;

 public:
  struct alignas(16) storage {
    char bytes[detail::buffer_bytes(32 * sizeof(T))];
  };

  // Lane l gets source[l].
  template <class Parent, class Span>
  static WARPMEM_DEVICE T load(const cooperative_groups::thread_block_tile<32, Parent>&, storage& shared, Span source) {
    const span<const T> records = detail::unmarked(source);
    const detail::thread_group warp = detail::this_warp();
    const unsigned count = lanes_used(warp, records.size());
    const char* from = detail::bytes_of(records.data());
    detail::words_for<size> value{};
    if constexpr (direct) {
      const detail::access<detail::mark_of<Span>> memory;
      if (warp.rank < count) value = detail::read_window<size, align, align>(from + warp.rank * size, memory);
    } else if constexpr (size < 20) {
      // So few bytes are in flight that a stop in shared memory would show, and so would the registers for its edges.
      const detail::access<detail::mark_of<Span>> memory;
      const char* own = from + warp.rank * size;
      if (is_whole(from, count) || (warp.rank * size >= 3 && (warp.rank + 1) * size + 3 <= records.size_bytes())) {
        value = detail::read_window<size, 4, align>(own, memory);
      } else if (warp.rank < count) {
        value = detail::read_bytewise<size>(own, memory);
      }
    } else {
      char* buffer = shared.bytes + detail::misalignment(from, 16);
      if (is_whole(from, count)) {
        for_whole_words(warp,
                        [&](int at) { detail::copy_word_async<detail::mark_of<Span>>(shared.bytes + at, from + at); });
      } else {
        detail::load_range<detail::mark_of<Span>>(warp, buffer, from, count * size, detail::range_of(records));
      }
      detail::wait_for_words();
      __syncwarp();
      if (warp.rank < count) value = detail::read_record<size, align>(buffer, warp.rank);
    }
    __syncwarp();
    return detail::extract<T>(value);
  }

  // target[l] = lane l's value.
  template <class Parent, class Span>
  static WARPMEM_DEVICE void store(const cooperative_groups::thread_block_tile<32, Parent>&, storage& shared,
                                   Span target, const T& value) {
    const span<T> records = detail::writable(target);
    const detail::thread_group warp = detail::this_warp();
    const unsigned count = lanes_used(warp, records.size());
    char* to = detail::bytes_of(records.data());
    if constexpr (direct) {
      const detail::access<detail::mark_of<Span>> memory;
      if (warp.rank < count)
        detail::write_exact<size, align, align>(to + warp.rank * size, detail::to_words(value), memory);
    } else {
      char* buffer = shared.bytes + detail::misalignment(to, 16);
      if (warp.rank < count) detail::write_record<size, align>(buffer, warp.rank, detail::to_words(value));
      __syncwarp();
      if (is_whole(to, count)) {
        for_whole_words(warp, [&](int at) {
          detail::access<detail::mark_of<Span>>{}.template store<16>(to + at,
                                                                     detail::access<>{}.load<16>(shared.bytes + at));
        });
      } else {
        detail::store_range<detail::mark_of<Span>>(warp, to, buffer, count * size);
      }
    }
    __syncwarp();
  }

  // Lane l gets source[indices[l]]. An index out of range is a device assertion. `indices` may be in any memory.
  template <class Parent, class Span, class Indices>
  static WARPMEM_DEVICE T gather(const cooperative_groups::thread_block_tile<32, Parent>&, storage& shared, Span source,
                                 Indices indices) {
    const span<const T> records = detail::unmarked(source);
    const choice chosen = choose(indices);
    WARPMEM_REQUIRE(!chosen.real || chosen.index < records.size(), "warpmem::warp_records::gather",
                    "an index is outside the source");
    const char* from = detail::bytes_of(records.data());
    const detail::access<detail::mark_of<Span>> memory;
    for_words(chosen, from, [&](auto width, unsigned in_shared, size_t in_global) {
      constexpr int bytes = decltype(width)::value;
      if constexpr (bytes == 16) {
        detail::copy_word_async<detail::mark_of<Span>>(shared.bytes + in_shared, from + in_global);
      } else {
        detail::access<>{}.store<bytes>(shared.bytes + in_shared, memory.template load<bytes>(from + in_global));
      }
    });
    detail::wait_for_words();
    __syncwarp();
    detail::words_for<size> value{};
    if (chosen.real) value = detail::read_record<size, detail::widest_word(size)>(shared.bytes, chosen.warp.rank);
    __syncwarp();
    return detail::extract<T>(value);
  }

  // target[indices[l]] = lane l's value. An index out of range is a device assertion. `indices` may be in any memory.
  template <class Parent, class Span, class Indices>
  static WARPMEM_DEVICE void scatter(const cooperative_groups::thread_block_tile<32, Parent>&, storage& shared,
                                     Span target, Indices indices, const T& value) {
    const span<T> records = detail::writable(target);
    const choice chosen = choose(indices);
    WARPMEM_REQUIRE(!chosen.real || chosen.index < records.size(), "warpmem::warp_records::scatter",
                    "an index is outside the target");
    char* to = detail::bytes_of(records.data());
    if (chosen.real) {
      detail::write_record<size, detail::widest_word(size)>(shared.bytes, chosen.warp.rank, detail::to_words(value));
    }
    __syncwarp();
    for_words(chosen, to, [&](auto width, unsigned in_shared, size_t in_global) {
      constexpr int bytes = decltype(width)::value;
      detail::access<detail::mark_of<Span>>{}.template store<bytes>(
          to + in_global, detail::access<>{}.load<bytes>(shared.bytes + in_shared));
    });
    __syncwarp();
  }

 private:
  struct choice {
    detail::thread_group warp;
    unsigned count;
    bool real;
    size_t index;
  };

  static WARPMEM_DEVICE unsigned lanes_used(detail::thread_group warp, size_t records) {
    return static_cast<unsigned>(detail::min<size_t>(records, warp.size));
  }

  // The usual case has no edges, and a count of words that is known when compiling.
  static WARPMEM_DEVICE bool is_whole(const char* first, unsigned count) {
    return count == 32 && detail::misalignment(first, 16) == 0;
  }

  template <class Move>
  static WARPMEM_DEVICE void for_whole_words(detail::thread_group warp, Move move) {
#pragma unroll 16
    for (int word = 0; word < 2 * size; word += 32) {
      if (word + 32 <= 2 * size || word + warp.rank < 2 * size) move((word + warp.rank) * 16);
    }
  }

  template <class Indices>
  static WARPMEM_DEVICE choice choose(Indices indices) {
    const auto all = detail::unmarked(indices);
    const detail::thread_group warp = detail::this_warp();
    const unsigned count = lanes_used(warp, all.size());
    return {warp, count, warp.rank < count, warp.rank < count ? detail::to_index(all[warp.rank]) : 0};
  }

  // Calls `move(width, offset in shared, offset in global)` for each word of the chosen records, in the widest words
  // that the array's address allows.
  template <int Width = detail::widest_word(size), class Move>
  static WARPMEM_DEVICE void for_words(const choice& chosen, const char* array, Move move) {
    if constexpr (Width > align) {
      if (detail::misalignment(array, Width) != 0) return for_words<align>(chosen, array, move);
    }
    constexpr unsigned per_record = size / Width;
#pragma unroll 8
    for (unsigned step = 0; step < per_record; ++step) {
      const unsigned word = step * chosen.warp.size + chosen.warp.rank, lane = word / per_record;
      const size_t index = __shfl_sync(lane_mask(chosen.warp), chosen.index, lane);
      if (lane < chosen.count) {
        move(cuda::std::integral_constant<int, Width>{}, word * Width, index * size + word % per_record * Width);
      }
    }
  }
};

WARPMEM_NAMESPACE_END
