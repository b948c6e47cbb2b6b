// Rounds for the long rows of an `expand`. A lane counts what its part puts, and then walks the part again into a
// buffer, or straight to the output if that is too small.
#pragma once

#include <warpmem/detail/base/locators.cuh>
#include <warpmem/detail/expand/sinks.cuh>
#include <warpmem/detail/walk/rounds.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

template <class Walker, cache_mark InMark, class Out, cache_mark OutMark>
class expanding_rounds : rounds<Walker, InMark, OutMark> {
  using base = rounds<Walker, InMark, OutMark>;
  using part = typename base::part;

  static constexpr unsigned max_out_size = 64;
  // A buffer of outputs has a word that was left over. The last lane's is followed by room for a sink's overrun.
  static constexpr unsigned spare_words = 1, overrun = shared_sink<Out>::overrun;
  static constexpr unsigned min_out_words = spare_words + ceil_div(sizeof(Out), 16);
  // A part may put this much more than its share of the row's output.
  static constexpr float margin = 1.1f;

 public:
  static constexpr bool fits = base::fits && sizeof(Out) <= max_out_size && alignof(Out) <= 16;
  static WARPMEM_HOST_DEVICE constexpr unsigned words_within(unsigned bytes) {
    return base::words_within(bytes - overrun);
  }
  static WARPMEM_HOST_DEVICE constexpr unsigned min_bytes() {
    return base::min_bytes() + round_up(min_out_words, 2) * 32 * 16 + overrun;
  }

  // Walks each lane's row, which may be empty, to its end. The whole warp calls this.
  template <class Step, class State>
  static WARPMEM_DEVICE void run(thread_group warp, tile_copier& copier, workspace shared, byte_range readable,
                                 row_rest row, Step& step, uninitialized<emitting<State, global_sink<Out>>>& state) {
    // Only whole words are stored before a row ends. The bytes after the last wait here.
    words<4> left_over{};
    unsigned waiting = 0;
    for (unsigned busy; (busy = __ballot_sync(all_lanes, row.bytes != 0)) != 0;) {
      forget(warp.rank);
      forget(shared.base);
      forget(shared.part_words);
      auto& now = state.value;
      unsigned room = 0;
      part own = next_part(warp, shared, busy, row, row.bytes != 0 ? now.sink.bytes_left() : 0, room);
      base::load(warp, copier, shared, own, readable, row);

      char* to = nullptr;
      unsigned stored = 0;
      if (own.bytes != 0) {
        access<>{}.store<16>(shared_pointer(own.out), left_over);
        to = now.sink.at - waiting;
        own.out += misalignment(to, 16);
        const unsigned buffered = walk(step, state, row, own, own.out + waiting, room);
        row.in += own.bytes;
        row.bytes = Walker::done(step, now) ? 0 : row.bytes - own.bytes;
        stored = waiting + buffered;
        const bool goes_on = row.bytes != 0 && to + stored == now.sink.at;
        waiting = goes_on ? min(misalignment(now.sink.at, 16), stored) : 0;
        stored -= waiting;
        if (waiting != 0) left_over = access<>{}.load<16>(shared_pointer((own.out + stored) / 16 * 16));
      }
      copier.release(warp_team{warp});
      base::store(warp, copier, shared, own, to, stored);
    }
  }

 private:
  // A lane's buffer is shared out as the rest of its row is, between outputs and inputs.
  static WARPMEM_DEVICE part next_part(thread_group warp, workspace shared, unsigned busy, const row_rest& row,
                                       size_t out_bytes, unsigned& room) {
    const unsigned count = __popc(busy), index = __popc(busy & ((1u << warp.rank) - 1));
    const unsigned words = shared.part_words << (__clz(count - 1) - 27);
    const auto in = static_cast<float>(row.bytes + 1), out = static_cast<float>(out_bytes) * margin;
    const auto share = static_cast<unsigned>(__fdividef(in, in + out) * (words - spare_words));
    const unsigned in_words = min(max(share, base::min_words), words - min_out_words);
    const unsigned buffer = shared.inputs() + index * shared.stride(words);
    room = (words + 1 - in_words - spare_words) * 16;
    return {count, index, base::bytes_to_take(row, in_words), buffer + misalignment(row.in, 16),
            buffer + in_words * 16};
  }

  // Returns the bytes that it has put from `buffer` on.
  template <class Step, class State>
  static WARPMEM_DEVICE unsigned walk(Step& step, uninitialized<emitting<State, global_sink<Out>>>& state,
                                      const row_rest& row, const part& own, unsigned buffer, unsigned room) {
    const auto& now = state.value;
    const size_t count =
        walk_into<Walker>(count_sink{}, step, now.state, own.in, own.bytes, unroll::by_16).sink.count();
    global_sink<Out> after = now.sink;
    after.skip(count);
    if (count > room / sizeof(Out)) {
      Walker::walk_global(step, state, row.in, nullptr, own.bytes);
      require_row<call::expand>(now.sink.at == after.at, row_faults::length);
      return 0;
    }
    const auto bytes = static_cast<unsigned>(count * sizeof(Out));
    const auto made = walk_into<Walker>(shared_sink<Out>::between(buffer, buffer + bytes), step, now.state, own.in,
                                        own.bytes, unroll::by_16);
    made.sink.require_full();
    state.set({made.state, after, now.out_of_range || made.out_of_range});
    return bytes;
  }
};

// The output of an `expand`, as the `Target` of its placed_rows.
template <class Out, class Offset, cache_mark Mark>
struct expand_target {
  using value = Out;
  static constexpr unsigned size = sizeof(Out), overrun = shared_sink<Out>::overrun;
  static constexpr cache_mark mark = Mark;
  template <class Walker, cache_mark InMark>
  using streamer = expanding_rounds<Walker, InMark, Out, Mark>;

  char* values;
  ragged_locator<Offset> rows;

  WARPMEM_DEVICE row_extent find(size_t row, row_faults& faults) const { return rows.template find<size>(row, faults); }

  // Of a row that has been checked.
  WARPMEM_DEVICE char* start(size_t row) const { return values + to_index(rows.offsets[row]) * size; }

  WARPMEM_DEVICE global_sink<Out> sink(size_t row) const {
    const row_extent found = find_row<call::expand, size>(rows, row);
    return {values + found.begin, values + found.begin + found.length * size};
  }
};

}  // namespace detail
WARPMEM_NAMESPACE_END
