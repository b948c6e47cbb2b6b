// Rounds: a warp brings the next part of each lane's row into shared memory with adjacent lanes on adjacent words, each
// lane walks its own part there, and the warp writes the outputs back the same way.
#pragma once

#include <warpmem/detail/staging.cuh>
#include <warpmem/thread/walk.cuh>
#include <warpmem/warp/warp.cuh>

namespace warpmem::detail {

// What is left of a lane's row.
struct row_rest {
  const char* in;
  char* out;
  size_t bytes;
};

// The least s such that no lane's `count` exceeds 2^s.
WARPMEM_DEVICE unsigned log_of_largest(unsigned mask, unsigned count) {
#if WARPMEM_ARCH >= 800
  return 32 - __clz(most(__reduce_max_sync(mask, count), 1u) - 1);
#else
  unsigned shift = 0;
  while (__any_sync(mask, count > 1u << shift)) ++shift;
  return shift;
#endif
}

template <class Walker, cache_mark InMark, cache_mark OutMark>
struct rounds {
  // 256 bytes a lane keep DRAM efficient. Wider outputs take a smaller part, to stay within the same room.
  static constexpr unsigned part_words = most<unsigned>(16 / power_above(divide_up(Walker::out_size, Walker::in_size)), 2);
  static constexpr bool fits = Walker::unit + 15 <= part_words * 16 && Walker::out_size <= 16 * Walker::in_size;

  // Parts lie an odd number of words apart, so that lanes in step use different banks.
  static WARPMEM_HOST_DEVICE constexpr unsigned in_stride(unsigned words) { return words * 16 + 16; }
  static WARPMEM_HOST_DEVICE constexpr unsigned out_stride(unsigned words) {
    return round_up(Walker::out_bytes(words * 16), 16) | 16;
  }
  static constexpr unsigned in_room = 32 * in_stride(part_words);
  static constexpr unsigned out_room =
      !Walker::writes || Walker::in_place || !fits
          ? 0
          : round_up(most(32 * (Walker::out_bytes(part_words * 16) + 32), Walker::out_bytes(in_room)), 16);

  // Whole words that the warp copies for one lane.
  struct alignas(16) errand {
    size_t global;
    unsigned shared, words;
  };

  struct storage {
    errand errands[32];
    unsigned long long arrivals;
    alignas(16) char before[16];  // windows reach a word past each end
    char buffer[in_room + out_room + 32];
  };

  // Where the output of the input at `image` goes, given where the part's outputs start.
  static WARPMEM_DEVICE char* out_image(char* image, char* outputs) {
    if constexpr (Walker::in_place) return image;
    return outputs + (Walker::natural ? Walker::out_bytes(misalignment(image, 16)) : 0);
  }

  // One round, which the whole warp calls. At least one lane has bytes left.
  template <class Step, class State>
  static WARPMEM_DEVICE void run(team warp, storage& shared, extent readable, row_rest& row, Step& step,
                                 cell<State>& state) {
    const unsigned mask = lane_mask(warp), busy = __ballot_sync(mask, row.bytes != 0);
    const unsigned parts = __popc(busy), part = __popc(busy & ((1u << warp.rank) - 1));
    // Idle lanes leave their room to the busy ones, so that a lone long row makes few trips to memory.
    const unsigned words = part_words << (__clz(parts - 1) - 27);
    const unsigned bytes = bytes_to_take(row, words);
    char* image = shared.buffer + part * in_stride(words) + misalignment(row.in, 16);

    const word_range wanted = fetch_edges<InMark>({0, 1}, image, row.in, bytes, readable);
    run_errands(warp, shared, bytes != 0, part, parts, row.in, image, wanted,
                [](char* global, char* local) { fetch_word<InMark>(local, global); });
    await_words();
    __syncwarp(mask);

    char* made = out_image(image, shared.buffer + in_room + part * out_stride(words));
    Walker::walk(step, state, image, made, bytes);
    if constexpr (Walker::writes) {
      const unsigned made_bytes = Walker::out_bytes(bytes);
      __syncwarp(mask);
      const word_range whole = flush_edges<OutMark, false>({0, 1}, row.out, made, made_bytes);
      run_errands(warp, shared, bytes != 0, part, parts, row.out, made, whole, [](char* global, char* local) {
        access<OutMark>{}.template store<16>(global, read_window<16, 16, 1>(local));
      });
      row.out += made_bytes;
    }
    __syncwarp(mask);
    row.in += bytes;
    row.bytes = Walker::done(step, state.value) ? 0 : row.bytes - bytes;
  }

 private:
  static WARPMEM_DEVICE unsigned bytes_to_take(const row_rest& row, unsigned words) {
    unsigned room = words * 16 - misalignment(row.in, 16);
    if (row.bytes <= room) return static_cast<unsigned>(row.bytes);
    if constexpr (part_words == 16 && 16 % Walker::unit == 0) {
      // Stop at a DRAM boundary, so that later parts share no burst. A shared burst costs most when it is written.
      const char* anchor = Walker::writes && Walker::in_size == Walker::out_size ? row.out : row.in;
      if (misalignment(anchor, Walker::unit) == 0) room -= misalignment(anchor + room, 64);
    }
    return room - room % Walker::unit;
  }

  // Calls `copy(global, shared)` for the words of every lane's `range`, with adjacent lanes on adjacent words.
  template <class Copy>
  static WARPMEM_DEVICE void run_errands(team warp, storage& shared, bool busy, unsigned part, unsigned parts,
                                         const char* global, const char* image, word_range range, Copy copy) {
    const unsigned words = most(range.last - range.first, 0) / 16;
    if (busy) {
      shared.errands[part] = {__cvta_generic_to_global(global + range.first),
                              static_cast<unsigned>(image - shared.buffer) + range.first, words};
    }
    const unsigned shift = log_of_largest(lane_mask(warp), words);
    __syncwarp(lane_mask(warp));
#pragma unroll 4
    for (unsigned item = warp.rank; item < parts << shift; item += warp.size) {
      const errand next = shared.errands[item >> shift];
      const unsigned word = item & ((1u << shift) - 1);
      if (word < next.words) {
        copy(static_cast<char*>(__cvta_global_to_generic(next.global + word * 16)), shared.buffer + (next.shared + word * 16));
      }
    }
  }
};

}  // namespace warpmem::detail
