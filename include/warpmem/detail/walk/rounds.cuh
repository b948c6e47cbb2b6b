// Rounds: a warp brings the next part of each lane's row into shared memory, each lane walks its own part there, and
// the warp writes the outputs back.
#pragma once

#include <warpmem/detail/memory/tile_copier.cuh>
#include <warpmem/detail/memory/warp.cuh>
#include <warpmem/detail/walk/walker.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// What is left of a lane's row.
struct row_rest {
  const char* in;
  char* out;
  size_t bytes;
};

// Whole words that the warp copies for one lane.
struct alignas(16) copy_request {
  size_t global;
  unsigned shared, words;
};

// A warp's shared memory, by address: 32 copy requests, the inputs' buffers, and the outputs'. An unaligned walk may
// read a word before and after the buffers.
struct workspace {
  unsigned base;
  unsigned part_words;  // what each of 32 busy lanes takes in a round; even

  // Parts lie an odd number of words apart, so that lanes in step use different banks.
  static WARPMEM_HOST_DEVICE constexpr unsigned stride(unsigned words) { return words * 16 + 16; }
  WARPMEM_HOST_DEVICE constexpr unsigned input_bytes() const { return 32 * stride(part_words); }
  WARPMEM_HOST_DEVICE constexpr unsigned inputs() const { return base + 32 * sizeof(copy_request) + 16; }
  WARPMEM_HOST_DEVICE constexpr unsigned outputs() const { return inputs() + input_bytes(); }
  WARPMEM_DEVICE copy_request* requests() const { return reinterpret_cast<copy_request*>(shared_pointer(base)); }
};

// A warp, as the `Team` of a tile_copier.
struct warp_team {
  thread_group lanes;

  WARPMEM_DEVICE bool is_leader() const { return lanes.rank == 0; }
  WARPMEM_DEVICE void sync() const { __syncwarp(); }
};

// A step with a table runs more warps, so each has smaller parts. Lanes start their bulk copies one after another,
// which such parts do not repay.
WARPMEM_HOST_DEVICE constexpr bool bulk_suits_rounds(size_t table_bytes) { return table_bytes == 0; }

template <class Walker, cache_mark InMark, cache_mark OutMark>
class rounds {
 public:
  using walker = Walker;

  // 256 bytes a lane keep DRAM efficient. Wider outputs take a smaller part, to stay within the same memory.
  static constexpr unsigned usual_words = max<unsigned>(16 / bit_ceil(ceil_div(Walker::out_size, Walker::in_size)), 2);
  static constexpr unsigned min_words = round_up(ceil_div(Walker::unit + 15, 16), 2);
  static constexpr bool fits = min_words <= usual_words && Walker::out_size <= 16 * Walker::in_size;

  // The size of a workspace.
  static WARPMEM_HOST_DEVICE constexpr unsigned shared_bytes(unsigned part_words) {
    const workspace space{0, part_words};
    const unsigned made = max(32 * (Walker::out_bytes(part_words * 16) + 32), Walker::out_bytes(space.input_bytes()));
    return space.outputs() + (Walker::separate_output ? round_up(made, 16) : 0) + 32;
  }

  // The inverse: parts for a workspace of `bytes`, which is at least `min_bytes()`.
  static WARPMEM_HOST_DEVICE constexpr unsigned words_within(unsigned bytes) {
    return (bytes - fixed_bytes) / (2 * bytes_per_word) * 2;
  }
  static WARPMEM_HOST_DEVICE constexpr unsigned min_bytes() { return fixed_bytes + min_words * bytes_per_word; }

  // Walks each lane's row, which may be empty, to its end. The whole warp calls this.
  template <class Step, class State>
  static WARPMEM_DEVICE void run(thread_group warp, tile_copier& copier, workspace shared, byte_range readable,
                                 row_rest row, Step& step, uninitialized<State>& state) {
    for (unsigned busy; (busy = __ballot_sync(lane_mask(warp), row.bytes != 0)) != 0;) {
      forget(warp.rank);
      forget(shared.base);
      forget(shared.part_words);
      const part own = next_part(warp, shared, busy, row);
      load(warp, copier, shared, own, readable, row);
      // An idle lane may have no state, so not even `done` may see it.
      if (own.bytes != 0)
        Walker::walk(step, state, own.in, own.out, own.bytes, Walker::writes ? unroll::by_16 : unroll::by_32);
      copier.release(warp_team{warp});
      if constexpr (Walker::writes) store(warp, copier, shared, own, row.out, Walker::out_bytes(own.bytes));
      row.in += own.bytes;
      row.out += Walker::out_bytes(own.bytes);
      row.bytes = own.bytes == 0 || Walker::done(step, state.value) ? 0 : row.bytes - own.bytes;
    }
  }

 protected:
  // shared_bytes(words) is at most fixed_bytes + words * bytes_per_word.
  static constexpr unsigned output_per_word =
      Walker::separate_output ? ceil_div(32 * 16 * Walker::out_size, Walker::in_size) : 0;
  static constexpr unsigned bytes_per_word = 32 * 16 + output_per_word;
  static constexpr unsigned fixed_bytes = 1104 + (Walker::separate_output ? max(1024u, output_per_word) : 0);

  // A lane's share of a round.
  struct part {
    unsigned count;  // of busy lanes
    unsigned index;  // its place among them
    unsigned bytes;
    unsigned in, out;  // its buffers
  };

  static WARPMEM_DEVICE part next_part(thread_group warp, workspace shared, unsigned busy, const row_rest& row) {
    const unsigned count = __popc(busy), index = __popc(busy & ((1u << warp.rank) - 1));
    // Idle lanes leave their buffers to the busy ones, so that a lone long row makes few trips to memory.
    const unsigned words = shared.part_words << (__clz(count - 1) - 27);
    const unsigned in = shared.inputs() + index * shared.stride(words) + misalignment(row.in, 16);
    const unsigned out_stride = round_up(Walker::out_bytes(words * 16), 16) | 16;
    const unsigned out = shared.outputs() + index * out_stride + (Walker::natural ? Walker::out_bytes(in % 16) : 0);
    return {count, index, bytes_to_take(row, words), in, Walker::in_place ? in : out};
  }

  static WARPMEM_DEVICE unsigned bytes_to_take(const row_rest& row, unsigned words) {
    unsigned bytes = words * 16 - misalignment(row.in, 16);
    if (row.bytes <= bytes) return static_cast<unsigned>(row.bytes);
    if constexpr (16 % Walker::unit == 0) {
      // Stop at the end of a line, so that later parts share none. A shared line costs most when it is written.
      // Small parts would lose too much, and stop at the end of a burst or a sector.
      const char* anchor = Walker::writes && Walker::in_size == Walker::out_size ? row.out : row.in;
      const unsigned line = words >= 16 ? 128 : (words >= 12 ? 64 : 32);
      // The next part must start on a whole unit, and be aligned as an element is.
      const bool in_phase = misalignment(anchor, max(Walker::unit, Walker::in_align)) == 0;
      if (words >= 4 && in_phase) bytes -= misalignment(anchor + bytes, line);
    }
    return bytes - bytes % Walker::unit;
  }

  static WARPMEM_DEVICE void load(thread_group warp, tile_copier& copier, workspace shared, const part& own,
                                  byte_range readable, const row_rest& row) {
    const word_range whole = load_edges({0, 1}, shared_pointer(own.in), row.in, own.bytes, readable);
    if (copier.bulk()) {
      copier.load_words<InMark>(shared_pointer(own.in), row.in, whole);
    } else {
      copy_together(warp, shared, own, row.in, own.in, whole,
                    [](char* global, char* local) { copy_word_async<InMark>(local, global); });
    }
    if (Walker::writes && own.bytes != 0) prefetch_partial_sectors(row.out, Walker::out_bytes(own.bytes));
    copier.wait_for_loads(warp_team{warp});
  }

  static WARPMEM_DEVICE void store(thread_group warp, tile_copier& copier, workspace shared, const part& own, char* to,
                                   unsigned bytes) {
    const word_range whole = store_edges<OutMark, false>({0, 1}, to, shared_pointer(own.out), bytes);
    if (copier.bulk() && __all_sync(lane_mask(warp), bytes == 0 || own.out % 16 == misalignment(to, 16))) {
      copier.store_words<OutMark>(to, shared_pointer(own.out), whole);
      copier.wait_for_buffers();
    } else {
      copy_together(warp, shared, own, to, own.out, whole, [](char* global, char* local) {
        access<OutMark>{}.template store<16>(global, read_window<16, 16, 1>(local));
      });
    }
    copier.release(warp_team{warp});
  }

  // Calls `copy(global, shared)` for the words of every lane's `range`, with adjacent lanes on adjacent words.
  template <class Copy>
  static WARPMEM_DEVICE void copy_together(thread_group warp, workspace shared, const part& own, const char* global,
                                           unsigned buffer, word_range range, Copy copy) {
    const unsigned words = max(range.last - range.first, 0) / 16;
    if (own.bytes != 0)
      shared.requests()[own.index] = {__cvta_generic_to_global(global + range.first), buffer + range.first, words};
    const unsigned longest = warp_max(lane_mask(warp), words);
    __syncwarp();
    // 4 to 32 lanes serve each request.
    const unsigned shift = warp.size == 32 ? min(32 - __clz(max(longest, 4u) - 1), 5) : 5;
    const unsigned lanes = min(1u << shift, warp.size);
#pragma unroll 1
    for (unsigned index = warp.rank >> shift; index < own.count; index += 32 >> shift) {
      const copy_request next = shared.requests()[index];
#pragma unroll 1
      for (unsigned word = warp.rank & ((1u << shift) - 1); word < next.words; word += lanes) {
        copy(static_cast<char*>(__cvta_global_to_generic(next.global + word * 16)),
             shared_pointer(next.shared + word * 16));
      }
    }
  }
};

}  // namespace detail
WARPMEM_NAMESPACE_END
