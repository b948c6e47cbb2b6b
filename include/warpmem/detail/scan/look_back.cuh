// Sums over the tiles of a launch, in one pass (Merrill and Garland's decoupled look-back). Each tile publishes its own
// sum at once, and the sum through itself when it knows that. A tile waits only for earlier ones, which have started:
// blocks start in order.
#pragma once

#include <warpmem/detail/memory/async.cuh>
#include <warpmem/detail/memory/partial_word.cuh>
#include <warpmem/detail/memory/warp.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// A word that one block publishes and others poll. It carries all of its meaning, so it needs no fence.
struct posted_word {
  unsigned long long bits;

  WARPMEM_DEVICE void post(unsigned long long value) {
    asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(__cvta_generic_to_global(this)), "l"(value) : "memory");
  }

  WARPMEM_DEVICE unsigned long long read() const {
    unsigned long long value;
    asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(value) : "l"(__cvta_generic_to_global(this)) : "memory");
    return value;
  }
};

// Asks L2 for a later tile than the one at `own`. A tile waits for all before it, and so for the slowest of their
// loads.
WARPMEM_DEVICE void prefetch_tile(byte_range all, const char* own, unsigned bytes) {
  constexpr size_t ahead = size_t{4} << 20;
  const char* const later = own + ahead / bytes * bytes;
  if (threadIdx.x == 32 && later + bytes <= all.end) prefetch(later, bytes / 16 * 16);
}

class tile_sums {
 public:
  static constexpr size_t max_total = size_t{1} << 61;

  // `words` has a zero for each tile. It may be null if there is only one.
  WARPMEM_HOST_DEVICE explicit tile_sums(void* words) : words_(static_cast<posted_word*>(words)) {}

  // The sum over the tiles before `tile`, whose own is `own`. A warp calls this.
  WARPMEM_DEVICE size_t before(unsigned tile, size_t own) const {
    const unsigned lane = threadIdx.x % 32;
    if (words_ == nullptr) return 0;
    if (lane == 0 && tile != 0) words_[tile].post(partial | own);
    const size_t sum = tile == 0 ? 0 : warp_sum(look_back(static_cast<int>(tile - 1 - lane)));
    if (lane == 0) words_[tile].post(through | ((sum + own) & value_bits));
    return sum;
  }

 private:
  static constexpr unsigned long long through = 1ull << 63, partial = 1ull << 62, value_bits = partial - 1;
  // Dozens of tiles end in the time of one trip to L2, so a trip must cover as many.
  static constexpr int in_flight = 2;
  static constexpr unsigned pause_nanoseconds = 100;

  // The caller's part of the sum over tile `nearest`, for lane 0, and all before it.
  WARPMEM_DEVICE size_t look_back(int nearest) const {
    const auto read = [&](int tile) { return tile < 0 ? through : words_[tile].read(); };
    for (size_t sum = 0;; nearest -= 32 * in_flight) {
      unsigned long long seen[in_flight];
#pragma unroll
      for (int i = 0; i < in_flight; ++i) seen[i] = read(nearest - 32 * i);
#pragma unroll
      for (int i = 0; i < in_flight; ++i) {
        unsigned last;  // the last lane that counts
        for (;; seen[i] = read(nearest - 32 * i)) {
          last = lanes_before_first(seen[i] >= through);
          if (lanes_before_first(seen[i] == 0) >= last) break;
          __nanosleep(pause_nanoseconds);
        }
        if (threadIdx.x % 32 <= last) sum += seen[i] & value_bits;
        if (last < 32) return sum;
      }
    }
  }

  posted_word* words_;
};

}  // namespace detail
WARPMEM_NAMESPACE_END
