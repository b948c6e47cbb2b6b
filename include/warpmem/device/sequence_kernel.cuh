// The kernel of `fold` and `transduce`. Each warp owns a run of rows that is an equal share of the work, and moves
// between two methods as it meets them:
//
// - Tiles, while batches of 32 rows fit its shared memory: one contiguous copy in, a row a lane, one copy out.
// - Rounds, for longer rows: a part of each lane's row at a time, and a lane that ends its row takes the next.
#pragma once

#include <warpmem/block/stage.cuh>
#include <warpmem/device/sequence_plan.cuh>
#include <warpmem/warp/rounds.cuh>
#include <warpmem/warp/sort_rows.cuh>

namespace warpmem::detail {

// `Ends` gives each row its first state and takes its last.
template <class Walker, class Offset, class Ends, cache_mark InMark, cache_mark OutMark>
struct sequencer {
  using engine = rounds<Walker, InMark, OutMark>;
  using state_type = typename Ends::state_type;
  using rows_type = sequence_rows<Offset>;
  static constexpr bool is_ragged = !cuda::std::is_void_v<Offset>;
  static constexpr unsigned in_size = Walker::in_size;
  static constexpr unsigned offset_size = is_ragged ? sizeof(cuda::std::conditional_t<is_ragged, Offset, char>) : 0;

  // On sm_90, registers must not hold fewer blocks than shared memory does, unless the user's values may need them.
  static constexpr int least_blocks =
      WARPMEM_ARCH == 900 && sizeof(state_type) <= 8 && Walker::natural && in_size < 4 ? (Walker::writes ? 6 : 8) : 1;

  static WARPMEM_DEVICE void require_offsets(bool in_order) {
    if constexpr (Walker::writes) {
      WARPMEM_REQUIRE(in_order, "warpmem::transduce", "the offsets decrease or pass the end of the values");
    } else {
      WARPMEM_REQUIRE(in_order, "warpmem::fold", "the offsets decrease or pass the end of the values");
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

  // Whether the `count` rows that span `bounds` can be a tile.
  static WARPMEM_DEVICE bool fit_tile(const rows_type& rows, workspace shared, row_bounds bounds, unsigned count) {
    if constexpr (is_ragged) {
      if (bounds.begin > bounds.end || bounds.end > rows.length) return false;
    } else {
      // A tile carries padding along. That may be read, within reason, but never written.
      const size_t row_bytes = rows.length * in_size;
      const bool dense = rows.in_pitch == row_bytes && rows.out_pitch == rows.length * Walker::out_size;
      if (Walker::writes ? !dense : rows.in_pitch > 2 * row_bytes) return false;
    }
    return in_bytes(rows, bounds.end - bounds.begin) + (count + 1) * offset_size + 176 <= shared.room();
  }

  // Equal rows of a multiple of 128 bytes would put every lane of a tile in one bank. Rounds pad them.
  static WARPMEM_DEVICE bool spreads_over_banks(const rows_type& rows, row_bounds batch) {
    return batch.end == batch.begin || in_bytes(rows, batch.end - batch.begin) % 4096 != 0;
  }

  // Takes tiles from row `next` on for as long as they suit, and returns the first row left.
  template <class Step>
  static WARPMEM_DEVICE size_t run_tiles(const rows_type& rows, const Ends& ends, Step& step, workspace shared,
                                         unsigned lane, bool sorted, size_t next, size_t last) {
    // Lane l asks whether l + 1 steps of rows would fit, a tile before the answer is needed. What it reads would leave
    // L2 before it is used again, so only the lanes near the expected answer look. Sorting puts a tile's shortest rows
    // in its last batch, so three quarters of a batch are worth taking too.
    const unsigned step_rows = sorted ? most_sorted_rows / 32 : 32, batch_lane = 32 / step_rows - 1;
    const auto reach = [&] { return static_cast<unsigned>(least<size_t>(step_rows * (lane + 1), last - next)); };
    const auto near = [&](unsigned best) {
      if (sorted) return lane % 4 >= 2 && (lane == batch_lane || lane + 5 - best <= 9 || lane == (best / 2 | 3));
      return !is_ragged || lane == batch_lane || lane + 1 - best <= 2 || lane == best / 2;
    };
    const float mean = __fdividef(static_cast<float>(rows.length * in_size), static_cast<float>(rows.count));
    const float steps = __fdividef(static_cast<float>(shared.room()), (mean + offset_size) * step_rows);
    bool looked = near(static_cast<unsigned>(least(steps, 32.0f)) - 1);
    row_bounds ahead{rows.start(next), looked ? rows.start(next + reach()) : 0};
    while (next < last) {
      const bool fits =
          looked && fit_tile(rows, shared, ahead, reach()) && (lane != batch_lane || spreads_over_banks(rows, ahead));
      const unsigned fitting = __ballot_sync(all_lanes, fits);
      if ((fitting >> batch_lane & 1) == 0) break;
      const unsigned best = 31 - __clz(fitting), count = __shfl_sync(all_lanes, reach(), best);
      const row_bounds bounds{ahead.begin, __shfl_sync(all_lanes, ahead.end, best)};
      const size_t first = next;
      next += count;
      looked = near(best);
      ahead = {bounds.end, looked ? rows.start(next + reach()) : 0};
      // Sorted tiles are bound by arithmetic, and gain nothing from this. Any earlier, or beside a transduce's stores,
      // and the next tile would leave L2 again before it is wanted.
      const auto before_last_batch = [&, asks = !Walker::writes && !sorted && lane == best && count > 32] {
        if (!asks || !fit_tile(rows, shared, ahead, 0)) return;
        const char* from = rows.values.begin + in_bytes(rows, ahead.begin);
        const auto bytes = static_cast<long long>(in_bytes(rows, ahead.end - ahead.begin));
        bulk_prefetch(from, static_cast<unsigned>(least<long long>(bytes, most<long long>(rows.values.end - from, 0))));
        if constexpr (is_ragged) bulk_prefetch(bytes_of(rows.offsets + next), reach() * offset_size);
      };
      run_tile(rows, ends, step, shared, lane, sorted && count > 32, first, count, bounds, before_last_batch);
    }
    return next;
  }

  template <class Step, class Prefetch>
  static WARPMEM_DEVICE void run_tile(const rows_type& rows, const Ends& ends, Step& step, workspace shared,
                                      unsigned lane, bool sorted, size_t first, unsigned count, row_bounds bounds,
                                      Prefetch before_last_batch) {
    const team warp{lane, 32};
    const row_rest start = open_row(rows, bounds);
    const auto bytes =
        static_cast<unsigned>(least<size_t>(in_bytes(rows, bounds.end - bounds.begin), rows.values.end - start.in));
    // cp.async is fastest when a line of global memory lands on a line of shared memory.
    const unsigned image = shared.inputs() + (misalignment(start.in, 128) - shared.inputs()) % 128;
    const unsigned made = engine::out_image(image, shared.outputs());
    unsigned offsets = image / 16 * 16 + image_room(bytes);
    // Not bulk copies: the fence that they need would wait for the last tile's stores.
    fetch<InMark>(warp, shared_pointer(image), start.in, bytes, rows.values);
    if constexpr (is_ragged) {
      const char* from = bytes_of(rows.offsets + first);
      offsets += misalignment(from, 16);
      fetch<InMark>(warp, shared_pointer(offsets), from, (count + 1) * offset_size,
                    {bytes_of(rows.offsets), bytes_of(rows.offsets + rows.count + 1)});
    }
    await_words();
    __syncwarp();

    row_order& order = *reinterpret_cast<row_order*>(shared.errands());
    static_assert(sizeof(row_order) <= 32 * sizeof(errand));
    if constexpr (is_ragged) {
      const auto* staged = reinterpret_cast<const Offset*>(shared_pointer(offsets));
      const unsigned shift = bytes < count * 96 ? 3 : 4;
      const auto length_class = [&](unsigned row) {
        return least((static_cast<unsigned>(staged[row + 1]) - static_cast<unsigned>(staged[row])) * in_size >> shift,
                     31u);
      };
      if (sorted) sort_rows(order, lane, count, length_class);
    }

    const unsigned last_batch = most(count, 32u) / 32 - 1;  // of the full ones
    const pace speed =
        bytes < count * 24 ? pace::short_rows : (bytes < count * 256 ? pace::medium_rows : pace::long_rows);
#pragma unroll 1
    for (unsigned turn = lane; turn < round_up(count, 32); turn += 32) {
      if (turn / 32 == last_batch) before_last_batch();
      if (turn < count) {
        const unsigned row = is_ragged && sorted ? order.rows[turn] : turn;
        unsigned at = row * static_cast<unsigned>(rows.in_pitch), length = static_cast<unsigned>(rows.length);
        if constexpr (is_ragged) {
          using distance = cuda::std::conditional_t<(offset_size > 4), size_t, unsigned>;
          const auto* staged = reinterpret_cast<const Offset*>(shared_pointer(offsets));
          const distance begin = static_cast<distance>(staged[row]) - static_cast<distance>(bounds.begin);
          const distance end = static_cast<distance>(staged[row + 1]) - static_cast<distance>(bounds.begin);
          require_offsets(begin <= end && end <= static_cast<distance>(bounds.end - bounds.begin));
          at = static_cast<unsigned>(begin) * in_size;
          length = static_cast<unsigned>(end - begin);
        }
        cell<state_type> state;
        state.set(ends.start(first + row));
        Walker::walk(step, state, image + at, made + Walker::out_bytes(at), length * in_size, speed);
        ends.finish(first + row, state.value, length);
      }
      __syncwarp();
    }
    if constexpr (Walker::writes) {
      if (made % 16 == misalignment(start.out, 16)) {
        flush<OutMark>(warp, start.out, shared_pointer(made), Walker::out_bytes(bytes));
      } else {
        flush<OutMark, false>(warp, start.out, shared_pointer(made), Walker::out_bytes(bytes));
      }
    }
    __syncwarp();
  }

  // Takes rounds from row `next` on until all lanes are idle where a tile suits, and returns the first row left.
  template <class Step>
  static WARPMEM_DEVICE size_t run_rounds(const rows_type& rows, const Ends& ends, Step& step, workspace shared,
                                          unsigned lane, size_t next, size_t last) {
    const auto after_next = [&](unsigned turn) { return least(next + turn, last); };
    // Lane l holds the bounds of the l-th row to come, loaded a round before they are needed.
    const auto look_ahead = [&] {
      return row_bounds{rows.start(after_next(lane)), rows.start(least(after_next(lane) + 1, last))};
    };
    row_bounds ahead = look_ahead();
    row_rest rest{rows.values.begin, rows.out, 0};
    cell<state_type> state;
    size_t row = 0, length = 0;
    bool open = false;
    while (true) {
      const unsigned idle = __ballot_sync(all_lanes, !open);
      if (idle != 0 && next < last) {
        const unsigned turn = __popc(idle & ((1u << lane) - 1));
        const row_bounds bounds{__shfl_sync(all_lanes, ahead.begin, turn), __shfl_sync(all_lanes, ahead.end, turn)};
        if (!open && after_next(turn) < last) {
          open = true;
          row = after_next(turn);
          rest = open_row(rows, bounds);
          length = rest.bytes / in_size;
          state.set(ends.start(row));
        }
        next = after_next(__popc(idle));
        ahead = look_ahead();
      }
      if (__any_sync(all_lanes, rest.bytes != 0)) engine::run({lane, 32}, shared, rows.values, rest, step, state);
      if (open && rest.bytes == 0) {
        ends.finish(row, state.value, length);
        open = false;
      }
      if (__any_sync(all_lanes, open)) continue;
      if (next == last) return next;
      const row_bounds batch{__shfl_sync(all_lanes, ahead.begin, 0), __shfl_sync(all_lanes, ahead.end, 31)};
      if (fit_tile(rows, shared, batch, 32) && spreads_over_banks(rows, batch)) return next;
    }
  }

  template <class Step>
  static WARPMEM_DEVICE void run(const rows_type& rows, const sequence_grid& grid, const Ends& ends, Step& step,
                                 char* memory) {
    const unsigned lane = threadIdx.x % 32, local_warp = threadIdx.x / 32;
    const row_bounds whole{rows.start(0), rows.start(rows.count)};
    float mean = static_cast<float>(rows.length), longest = mean;
    if constexpr (is_ragged) {
      longest = longest_sampled(rows, lane);
      require_offsets(whole.begin <= whole.end && whole.end <= rows.length);
      mean = __fdividef(static_cast<float>(whole.end - whole.begin), static_cast<float>(rows.count));
    }
    const sequence_plan plan = choose_plan<Walker::writes>(grid, rows.count, mean * in_size + 0.25f, longest * in_size);
    const unsigned warp = blockIdx.x * plan.block_warps + local_warp;
    if (local_warp >= plan.block_warps || warp >= plan.warps) return;

    // A shuffled address is opaque, so the compiler keeps it in a register instead of rebuilding it in every loop.
    const unsigned part_words = grid.part_words[plan.block_warps - 1];
    const unsigned base = shared_address(memory) + local_warp * engine::shared_bytes(part_words);
    const workspace shared{__shfl_sync(all_lanes, base, 0), part_words};
    auto [next, last] = share_of(rows, whole, in_size, plan, warp, lane);
    require_offsets(next <= last);
    while (next < last) {
      next = run_tiles(rows, ends, step, shared, lane, plan.sorted, next, last);
      if (next < last) next = run_rounds(rows, ends, step, shared, lane, next, last);
    }
  }

  // Elements too large to stage go straight from and to global memory, a row a thread.
  template <class Step>
  static WARPMEM_DEVICE void run_direct(const rows_type& rows, const Ends& ends, Step& step) {
    const size_t row = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (row >= rows.count) return;
    const row_rest rest = open_row(rows, {rows.start(row), rows.start(row + 1)});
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
__global__ void __launch_bounds__(sequence_threads, Sequencer::least_blocks)
    sequence_kernel(typename Sequencer::rows_type rows, const __grid_constant__ sequence_grid grid, Ends ends,
                    Step given) {
  auto step = staged_step<typename Ends::state_type>(given);
  if constexpr (Sequencer::engine::fits) {
    Sequencer::run(rows, grid, ends, step, dynamic_shared() + stage_bytes<Step>);
  } else {
    Sequencer::run_direct(rows, ends, step);
  }
}

}  // namespace warpmem::detail
