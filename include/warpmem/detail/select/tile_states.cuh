// The state of a `finite` step at each thread of each tile, in one pass. As in look_back.cuh, a tile publishes its map
// at once. When it knows its last state it publishes the map that always gives that. A look back is done when the
// earlier maps together give one state.
#pragma once

#include <warpmem/detail/parts/finite.cuh>
#include <warpmem/detail/scan/look_back.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

template <int States>
class tile_states {
  using map = state_map<States>;
  static constexpr int tile_words = map::count / 2;

 public:
  static constexpr size_t tile_bytes = tile_words * sizeof(posted_word);

  // `memory` has `tile_bytes` zeros for each tile.
  WARPMEM_HOST_DEVICE explicit tile_states(void* memory) : words_(static_cast<posted_word*>(memory)) {}

  // The state before the caller's bytes, whose map is `own`. The whole block calls this, and synchronises between two
  // calls. Faults do not matter here, because each thread then walks from its real state.
  template <unsigned Threads>
  WARPMEM_DEVICE unsigned before_thread(unsigned tile, unsigned init, map own) const {
    constexpr unsigned warps = Threads / 32;
    __shared__ map by_warp[warps], earlier[warps];
    __shared__ unsigned warp_states[warps];
    __shared__ bool is_known;
    const unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    const auto through_warp = [&](const map* maps) {
      return (lane < warps ? maps[lane] : map::identity()).through_lane(lane);
    };
    own = own.through_lane(lane);
    if (lane == 31) by_warp[warp] = own;
    __syncthreads();
    map through{};
    if (warp == 0) {
      through = through_warp(by_warp);
      if (lane == 31) post(tile, through);
    }
    // Each thread reads one earlier tile. Fewer blocks than that run at once, so one of those tiles has ended.
    do {
      const int other = static_cast<int>(tile + threadIdx.x - Threads);
      const map read_so_far = (other < 0 ? always(init) : read(other)).through_lane(lane);
      if (lane == 31) earlier[warp] = read_so_far;
      __syncthreads();
      if (warp == 0) {
        const map all = through_warp(earlier);
        const unsigned first = __shfl_sync(all_lanes, all.next(0), 31), state = through.before_lane(lane, first);
        if (lane < warps) warp_states[lane] = state;
        if (lane == 31) is_known = is_constant(all);
        if (lane == 31 && is_constant(all)) post(tile, always(through.next(first)));
      }
      __syncthreads();
    } while (!is_known);
    return own.before_lane(lane, warp_states[warp]);
  }

 private:
  static constexpr unsigned long long posted = 1ull << 63, state_bits = 0x0f0f0f0f0f0f0f0f;

  static WARPMEM_DEVICE map always(unsigned state) {
    map all;
#pragma unroll
    for (unsigned& word : all.at) word = state * map::every_byte;
    return all;
  }

  static WARPMEM_DEVICE bool is_constant(const map& all) {
    bool same = true;
#pragma unroll
    for (unsigned state = 1; state < States; ++state) same &= all.next(state) == all.next(0);
    return same;
  }

  WARPMEM_DEVICE void post(unsigned tile, const map& all) const {
#pragma unroll
    for (int i = 0; i < tile_words; ++i)
      words_[size_t{tile} * tile_words + i].post(posted | (size_t{all.at[2 * i + 1]} << 32) | all.at[2 * i]);
  }

  // A map may be read as half of each that its tile posts. Both give the right state from the real one.
  WARPMEM_DEVICE map read(int tile) const {
    map all;
#pragma unroll
    for (int i = 0; i < tile_words; ++i) {
      unsigned long long word;
      do {
        word = words_[static_cast<size_t>(tile) * tile_words + i].read();
      } while (word == 0);
      all.at[2 * i] = static_cast<unsigned>(word & state_bits);
      all.at[2 * i + 1] = static_cast<unsigned>((word & state_bits) >> 32);
    }
    return all;
  }

  posted_word* words_;
};

}  // namespace detail
WARPMEM_NAMESPACE_END
