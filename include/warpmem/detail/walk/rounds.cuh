// Rounds: a warp brings the next part of each lane's row into shared memory with adjacent lanes on adjacent words, each
// lane walks its own part there, and the warp writes the outputs back the same way.
#pragma once

#include <warpmem/detail/memory/staging.cuh>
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
struct alignas(16) errand {
  size_t global;
  unsigned shared, words;
};

// A warp's shared memory, by address: 32 errands, room for inputs, and room for outputs. Windows reach a word before
// and after the rooms.
struct workspace {
  unsigned base;
  unsigned part_words;  // what each of 32 busy lanes takes in a round; even

  // Parts lie an odd number of words apart, so that lanes in step use different banks.
  static WARPMEM_HOST_DEVICE constexpr unsigned stride(unsigned words) { return words * 16 + 16; }
  WARPMEM_HOST_DEVICE constexpr unsigned room() const { return 32 * stride(part_words); }
  WARPMEM_HOST_DEVICE constexpr unsigned inputs() const { return base + 32 * sizeof(errand) + 16; }
  WARPMEM_HOST_DEVICE constexpr unsigned outputs() const { return inputs() + room(); }
  WARPMEM_DEVICE errand* errands() const { return reinterpret_cast<errand*>(shared_pointer(base)); }
};

// `Frugal` rounds are slower, and need fewer registers.
template <class Walker, cache_mark InMark, cache_mark OutMark, bool Frugal = false>
struct rounds {
  static constexpr bool writes = Walker::writes;
  // 256 bytes a lane keep DRAM efficient. Wider outputs take a smaller part, to stay within the same room.
  static constexpr unsigned usual_words = max<unsigned>(16 / bit_ceil(ceil_div(Walker::out_size, Walker::in_size)), 2);
  static constexpr unsigned least_words = round_up(ceil_div(Walker::unit + 15, 16), 2);
  static constexpr bool fits = least_words <= usual_words && Walker::out_size <= 16 * Walker::in_size;

  static WARPMEM_HOST_DEVICE constexpr unsigned out_stride(unsigned words) {
    return round_up(Walker::out_bytes(words * 16), 16) | 16;
  }

  // The size of a workspace.
  static WARPMEM_HOST_DEVICE constexpr unsigned shared_bytes(unsigned part_words) {
    const workspace space{0, part_words};
    const unsigned made = max(32 * (Walker::out_bytes(part_words * 16) + 32), Walker::out_bytes(space.room()));
    return space.outputs() + (Walker::writes && !Walker::in_place ? round_up(made, 16) : 0) + 32;
  }

  // Where the output of the input at `buffer` goes, given where the part's outputs start.
  static WARPMEM_DEVICE unsigned out_image(unsigned buffer, unsigned outputs) {
    if constexpr (Walker::in_place) return buffer;
    return outputs + (Walker::natural ? Walker::out_bytes(buffer % 16) : 0);
  }

  // One round, which the whole warp calls. At least one lane has bytes left.
  template <class Step, class State>
  static WARPMEM_DEVICE void run(thread_group warp, workspace shared, byte_range readable, row_rest& row, Step& step,
                                 uninitialized<State>& state) {
    const unsigned mask = lane_mask(warp), busy = __ballot_sync(mask, row.bytes != 0);
    const unsigned parts = __popc(busy), part = __popc(busy & ((1u << warp.rank) - 1));
    const unsigned slot = row.bytes != 0 ? part : parts + warp.rank - part;  // idle lanes' empty errands come last
    // Idle lanes leave their room to the busy ones, so that a lone long row makes few trips to memory.
    const unsigned room = shared.part_words << (__clz(parts - 1) - 27);
    const unsigned bytes = bytes_to_take(row, room);
    const unsigned buffer = shared.inputs() + part * shared.stride(room) + misalignment(row.in, 16);

    const word_range wanted = load_edges<InMark>({0, 1}, shared_pointer(buffer), row.in, bytes, readable);
    run_errands(
        warp, shared, slot, parts, row.in, buffer, wanted, [](char* local) { return local; },
        [](char* global, char* local) { copy_word_async<InMark>(local, global); });
    if constexpr (writes && !Frugal) {
      if (bytes != 0) prefetch_partial_sectors(row.out, Walker::out_bytes(bytes));
    }
    wait_for_words();
    __syncwarp();

    const unsigned made = out_image(buffer, shared.outputs() + part * out_stride(room));
    // An idle lane may have no state, so not even `done` may see it.
    if (bytes != 0) Walker::walk(step, state, buffer, made, bytes, pace::long_rows);
    if constexpr (Walker::writes) {
      const unsigned made_bytes = Walker::out_bytes(bytes);
      __syncwarp();
      const word_range whole = store_edges<OutMark, false>({0, 1}, row.out, shared_pointer(made), made_bytes);
      run_errands(
          warp, shared, slot, parts, row.out, made, whole, [](char* local) { return read_window<16, 16, 1>(local); },
          [](char* global, const detail::words<4>& word) { access<OutMark>{}.template store<16>(global, word); });
      row.out += made_bytes;
    }
    __syncwarp();
    row.in += bytes;
    row.bytes = bytes == 0 || Walker::done(step, state.value) ? 0 : row.bytes - bytes;
  }

 private:
  static WARPMEM_DEVICE unsigned bytes_to_take(const row_rest& row, unsigned words) {
    unsigned room = words * 16 - misalignment(row.in, 16);
    if (row.bytes <= room) return static_cast<unsigned>(row.bytes);
    if constexpr (16 % Walker::unit == 0) {
      // Stop at the end of a line, so that later parts share none. A shared line costs most when it is written.
      const char* anchor = Walker::writes && Walker::in_size == Walker::out_size ? row.out : row.in;
      if (words >= 12 && misalignment(anchor, Walker::unit) == 0) room -= misalignment(anchor + room, 128);
    }
    return room - room % Walker::unit;
  }

  // Calls `copy(global, prepare(shared))` for the words of every lane's `range`, with adjacent lanes on adjacent words.
  template <class Prepare, class Copy>
  static WARPMEM_DEVICE void run_errands(thread_group warp, workspace shared, unsigned slot, unsigned parts,
                                         const char* global, unsigned buffer, word_range range, Prepare prepare,
                                         Copy copy) {
    const unsigned words = max(range.last - range.first, 0) / 16;
    shared.errands()[slot] = {__cvta_generic_to_global(global + range.first), buffer + range.first, words};
    const unsigned longest = warp_max(lane_mask(warp), words);
    __syncwarp();
    const auto place = [](const errand& next, unsigned word) {
      return static_cast<char*>(__cvta_global_to_generic(next.global + word * 16));
    };
    if (warp.size == 32 && longest <= 32) {
      // 4 to 32 lanes serve an errand, and each lane reads several errands before it waits for any.
      constexpr unsigned depth = Frugal ? 1 : (sizeof(prepare(nullptr)) < 16 ? 4 : 2);
      const unsigned shift = 32 - __clz(max(longest, 4u) - 1), word = warp.rank & ((1u << shift) - 1),
                     step = 32 >> shift;
#pragma unroll 1
      for (unsigned first = warp.rank >> shift; first < parts; first += depth * step) {
        errand next[depth];
        decltype(prepare(nullptr)) held[depth];
#pragma unroll
        for (unsigned i = 0; i < depth; ++i) next[i] = shared.errands()[first + i * step];
#pragma unroll
        for (unsigned i = 0; i < depth; ++i) {
          if (word < next[i].words) held[i] = prepare(shared_pointer(next[i].shared + word * 16));
        }
#pragma unroll
        for (unsigned i = 0; i < depth; ++i) {
          if (word < next[i].words) copy(place(next[i], word), held[i]);
        }
      }
    } else {
#pragma unroll 1
      for (unsigned part = 0; part < parts; ++part) {
        const errand next = shared.errands()[part];
#pragma unroll 1
        for (unsigned word = warp.rank; word < next.words; word += warp.size) {
          copy(place(next, word), prepare(shared_pointer(next.shared + word * 16)));
        }
      }
    }
  }
};

}  // namespace detail
WARPMEM_NAMESPACE_END
