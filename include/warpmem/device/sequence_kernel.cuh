// The kernel of `fold` and `transduce`. Each warp owns a run of rows that is an equal share of the work, and moves
// between two methods as it meets them:
//
// - Tiles, while batches of 32 rows fit its shared memory: one contiguous copy in, a row a lane, one copy out.
// - Rounds, for longer rows: a part of each lane's row at a time, and a lane that ends its row takes the next.
#pragma once

#include <warpmem/block/stage.cuh>
#include <warpmem/warp/rounds.cuh>

namespace warpmem::detail {

// `Offset` is void for rows of equal length.
template <class Offset>
struct sequence_rows {
  extent values;
  char* out;
  size_t count;
  const Offset* offsets;
  size_t length;  // of one equal row, or of all ragged values
  size_t in_pitch, out_pitch;
  unsigned warps;
};

struct row_bounds {
  size_t begin, end;
};

// `Ends` gives each row its first state and takes its last.
template <class Walker, class Offset, class Ends, cache_mark InMark, cache_mark OutMark>
struct sequencer {
  using engine = rounds<Walker, InMark, OutMark>;
  using storage = typename engine::storage;
  using state_type = typename Ends::state_type;
  using rows_type = sequence_rows<Offset>;
  static constexpr bool is_ragged = !cuda::std::is_void_v<Offset>;
  static constexpr unsigned in_size = Walker::in_size;
  static constexpr unsigned offset_size = is_ragged ? sizeof(cuda::std::conditional_t<is_ragged, Offset, char>) : 0;
  static constexpr unsigned all = 0xffffffff;

  static WARPMEM_DEVICE void require_offsets(bool in_order) {
    if constexpr (Walker::writes) {
      WARPMEM_REQUIRE(in_order, "warpmem::transduce", "the offsets decrease or pass the end of the values");
    } else {
      WARPMEM_REQUIRE(in_order, "warpmem::fold", "the offsets decrease or pass the end of the values");
    }
  }

  // Where row `row` starts: in elements if ragged, and else in rows.
  static WARPMEM_DEVICE size_t start_of(const rows_type& rows, size_t row) {
    if constexpr (is_ragged) {
      return widen(rows.offsets[row]);
    } else {
      return row;
    }
  }

  static WARPMEM_DEVICE size_t in_bytes(const rows_type& rows, size_t distance) {
    return distance * (is_ragged ? in_size : rows.in_pitch);
  }

  static WARPMEM_DEVICE row_rest open_row(const rows_type& rows, row_bounds bounds) {
    if constexpr (is_ragged) require_offsets(bounds.begin <= bounds.end && bounds.end <= rows.length);
    return {rows.values.begin + in_bytes(rows, bounds.begin),
            rows.out + bounds.begin * (is_ragged ? Walker::out_size : rows.out_pitch),
            (is_ragged ? bounds.end - bounds.begin : rows.length) * in_size};
  }

  // The rows of warp `warp`. Neighbours run the same search for the row between them, so whatever the offsets hold,
  // every row has one owner or an assertion fails.
  static WARPMEM_DEVICE row_bounds share_of(const rows_type& rows, unsigned warp, unsigned lane) {
    if constexpr (!is_ragged) {
      const size_t each = divide_up(rows.count, rows.warps);
      return {least(warp * each, rows.count), least((warp + 1) * each, rows.count)};
    } else {
      const size_t origin = start_of(rows, 0), last = start_of(rows, rows.count);
      require_offsets(origin <= last && last <= rows.length);
      // A row costs about as much as 16 of its bytes, which keeps runs of empty rows in balance too.
      const auto cost = [&](size_t row, size_t start) { return (start - origin) * in_size + row * 16; };
      const size_t each = divide_up(cost(rows.count, last), rows.warps);
      size_t low[2] = {0, warp + 1 == rows.warps ? rows.count : 0}, high[2] = {warp == 0 ? 0 : rows.count, rows.count};
      while (low[0] < high[0] || low[1] < high[1]) {
        size_t stride[2], start[2];
#pragma unroll
        for (int side = 0; side < 2; ++side) {
          stride[side] = divide_up(high[side] - low[side], 32);
          start[side] = start_of(rows, least(low[side] + lane * stride[side], rows.count));
        }
#pragma unroll
        for (int side = 0; side < 2; ++side) {
          const size_t row = low[side] + lane * stride[side];
          const unsigned below = __popc(__ballot_sync(all, row < high[side] && cost(row, start[side]) < (warp + side) * each));
          high[side] = least(high[side], low[side] + below * stride[side]);
          if (below != 0) low[side] += (below - 1) * stride[side] + 1;
        }
      }
      require_offsets(low[0] <= low[1]);
      return {low[0], low[1]};
    }
  }

  // Whether the `count` rows that span `bounds` can be a tile.
  static WARPMEM_DEVICE bool fit_tile(const rows_type& rows, row_bounds bounds, unsigned count) {
    if constexpr (is_ragged) {
      if (bounds.begin > bounds.end || bounds.end > rows.length) return false;
    } else {
      // A tile carries padding along. That may be read, within reason, but never written.
      const size_t row_bytes = rows.length * in_size;
      const bool dense = rows.in_pitch == row_bytes && rows.out_pitch == rows.length * Walker::out_size;
      if (Walker::writes ? !dense : rows.in_pitch > 2 * row_bytes) return false;
    }
    return in_bytes(rows, bounds.end - bounds.begin) + (count + 1) * offset_size + 64 <= engine::in_room;
  }

  // Equal rows of a multiple of 128 bytes would put every lane of a tile in one bank. Rounds pad them.
  static WARPMEM_DEVICE bool suit_tile(const rows_type& rows, row_bounds batch, unsigned count) {
    return fit_tile(rows, batch, count) && (batch.end == batch.begin || in_bytes(rows, batch.end - batch.begin) % 4096 != 0);
  }

  // Takes tiles from row `next` on for as long as they suit, and returns the first row left.
  template <class Step>
  static WARPMEM_DEVICE size_t run_tiles(const rows_type& rows, const Ends& ends, Step& step, storage& shared,
                                         bulk_barrier& barrier, unsigned lane, size_t next, size_t last) {
    // Lane l looks l + 1 batches ahead.
    const auto reach = [&] { return static_cast<unsigned>(least<size_t>(32 * (lane + 1), last - next)); };
    row_bounds ahead{start_of(rows, next), start_of(rows, next + reach())};
    while (next < last) {
      const unsigned fitting = __ballot_sync(all, lane == 0 ? suit_tile(rows, ahead, reach()) : fit_tile(rows, ahead, reach()));
      if ((fitting & 1) == 0) break;
      const unsigned batches = __clz(__brev(~fitting));
      const unsigned count = __shfl_sync(all, reach(), batches - 1);
      const row_bounds bounds{ahead.begin, __shfl_sync(all, ahead.end, batches - 1)};
      const size_t first = next;
      next += count;
      ahead = {bounds.end, start_of(rows, next + reach())};
      run_tile(rows, ends, step, shared, barrier, lane, first, count, bounds);
    }
    return next;
  }

  template <class Step>
  static WARPMEM_DEVICE void run_tile(const rows_type& rows, const Ends& ends, Step& step, storage& shared,
                                      bulk_barrier& barrier, unsigned lane, size_t first, unsigned count, row_bounds bounds) {
    const team warp{lane, 32};
    const row_rest start = open_row(rows, bounds);
    const auto bytes =
        static_cast<unsigned>(least<size_t>(in_bytes(rows, bounds.end - bounds.begin), rows.values.end - start.in));
    char* image = shared.buffer + misalignment(start.in, 16);
    char* made = engine::out_image(image, shared.buffer + engine::in_room);
    char* offsets = shared.buffer + image_room(bytes);
    fence_for_bulk();
    __syncwarp();
    fetch_bulk<InMark>(warp, image, start.in, bytes, rows.values, barrier);
    if constexpr (is_ragged) {
      const char* from = bytes_of(rows.offsets + first);
      offsets += misalignment(from, 16);
      fetch_bulk<InMark>(warp, offsets, from, (count + 1) * offset_size,
                         {bytes_of(rows.offsets), bytes_of(rows.offsets + rows.count + 1)}, barrier);
    }
    if constexpr (!has_bulk_copy) await_words();
    __syncwarp();
    barrier.wait(lane == 0);

    const bool is_short = bytes < count * 24;
#pragma unroll 1
    for (unsigned row = lane; row < round_up(count, 32); row += 32) {
      if (row < count) {
        unsigned at = row * static_cast<unsigned>(rows.in_pitch), length = static_cast<unsigned>(rows.length);
        if constexpr (is_ragged) {
          using distance = cuda::std::conditional_t<(offset_size > 4), size_t, unsigned>;
          const auto* staged = reinterpret_cast<const Offset*>(offsets);
          const distance begin = static_cast<distance>(staged[row]) - static_cast<distance>(bounds.begin);
          const distance end = static_cast<distance>(staged[row + 1]) - static_cast<distance>(bounds.begin);
          require_offsets(begin <= end && end <= static_cast<distance>(bounds.end - bounds.begin));
          at = static_cast<unsigned>(begin) * in_size;
          length = static_cast<unsigned>(end - begin);
        }
        cell<state_type> state;
        state.set(ends.start(first + row));
        Walker::walk(step, state, image + at, made + Walker::out_bytes(at), length * in_size, is_short);
        ends.finish(first + row, state.value, length);
      }
      __syncwarp();
    }
    if constexpr (Walker::writes) flush<OutMark, false>(warp, start.out, made, Walker::out_bytes(bytes));
  }

  // Takes rounds from row `next` on until all lanes are idle where a tile suits, and returns the first row left.
  template <class Step>
  static WARPMEM_DEVICE size_t run_rounds(const rows_type& rows, const Ends& ends, Step& step, storage& shared,
                                          unsigned lane, size_t next, size_t last) {
    // Lane l holds the bounds of row next + l, loaded a round before they are needed.
    const auto look_ahead = [&] {
      return row_bounds{start_of(rows, least(next + lane, last)), start_of(rows, least(next + lane + 1, last))};
    };
    row_bounds ahead = look_ahead();
    row_rest rest{rows.values.begin, rows.out, 0};
    cell<state_type> state;
    size_t row = 0, length = 0;
    bool open = false;
    while (true) {
      const unsigned idle = __ballot_sync(all, !open);
      if (idle != 0 && next < last) {
        const unsigned turn = __popc(idle & ((1u << lane) - 1));
        const row_bounds bounds{__shfl_sync(all, ahead.begin, turn), __shfl_sync(all, ahead.end, turn)};
        if (!open && next + turn < last) {
          open = true;
          row = next + turn;
          rest = open_row(rows, bounds);
          length = rest.bytes / in_size;
          state.set(ends.start(row));
        }
        next = least(next + __popc(idle), last);
        ahead = look_ahead();
      }
      if (__any_sync(all, rest.bytes != 0)) engine::run({lane, 32}, shared, rows.values, rest, step, state);
      if (open && rest.bytes == 0) {
        ends.finish(row, state.value, length);
        open = false;
      }
      if (__any_sync(all, open)) continue;
      if (next == last) return next;
      if (suit_tile(rows, {__shfl_sync(all, ahead.begin, 0), __shfl_sync(all, ahead.end, 31)}, 32)) return next;
    }
  }

  template <class Step>
  static WARPMEM_DEVICE void run(const rows_type& rows, const Ends& ends, Step& step, char* memory) {
    const unsigned lane = threadIdx.x % 32, local_warp = __shfl_sync(all, threadIdx.x / 32, 0);
    const unsigned warp = blockIdx.x * (blockDim.x / 32) + local_warp;
    if (warp >= rows.warps) return;
    storage& shared = reinterpret_cast<storage*>(memory)[local_warp];
    bulk_barrier barrier(&shared.arrivals);
    if (lane == 0) barrier.create();
    auto [next, last] = share_of(rows, warp, lane);
    while (next < last) {
      next = run_tiles(rows, ends, step, shared, barrier, lane, next, last);
      __syncwarp();
      if (next < last) next = run_rounds(rows, ends, step, shared, lane, next, last);
    }
  }

  // Elements too large to stage go straight from and to global memory, a row a thread.
  template <class Step>
  static WARPMEM_DEVICE void run_direct(const rows_type& rows, const Ends& ends, Step& step) {
    const size_t row = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (row >= rows.count) return;
    const row_rest rest = open_row(rows, {start_of(rows, row), start_of(rows, row + 1)});
    const auto* in = reinterpret_cast<const typename Walker::input*>(rest.in);
    cell<state_type> state;
    state.set(ends.start(row));
    for (size_t i = 0; i < rest.bytes / in_size && !Walker::done(step, state.value); ++i) {
      if constexpr (Walker::writes) {
        reinterpret_cast<cell<typename Walker::output>*>(rest.out)[i].set(Walker::advance(step, state, in[i]));
      } else {
        Walker::advance(step, state, in[i]);
      }
    }
    ends.finish(row, state.value, rest.bytes / in_size);
  }
};

inline constexpr unsigned sequence_threads = 128;

template <class State, class Step>
WARPMEM_DEVICE auto staged_step(const Step& step) {
  static_assert(!has_done<Step, State> || has_done<decltype(staged(step)), State>,
                "fold: a step whose stage() returns another step must declare done() on that one");
  return staged(step);
}

template <class Sequencer, class Ends, class Step>
__global__ void __launch_bounds__(sequence_threads)
    sequence_kernel(typename Sequencer::rows_type rows, Ends ends, Step given) {
  auto step = staged_step<typename Ends::state_type>(given);
  if constexpr (Sequencer::engine::fits) {
    Sequencer::run(rows, ends, step, dynamic_shared() + stage_bytes<Step>);
  } else {
    Sequencer::run_direct(rows, ends, step);
  }
}

}  // namespace warpmem::detail
