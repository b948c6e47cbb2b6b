// How a worker runs its task of rows that it finds one by one.
#pragma once

#include <warpmem/detail/sequence/placed_tile.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// A task takes every `schedule.resident`th chunk of its wave, so that all get a like mix of rows in whatever order
// those come. It walks its long rows when it has no room for more, and at the end.
template <class Worker, class Rows, class Ends, class Step>
WARPMEM_DEVICE void run_placed_task(Worker& team, const Rows& rows, const sequence_schedule& schedule, const Ends& ends,
                                    Step& step, unsigned task) {
  const unsigned chunk = schedule.chunks.rows;
  // The task's own rows are numbered from 0.
  const size_t own = size_t{task / schedule.resident} * schedule.turns * schedule.resident + task % schedule.resident;
  const auto chunk_start = [&](unsigned turn) { return (own + size_t{turn} * schedule.resident) * chunk; };
  long_row_list list(team);
  unsigned tiles_apart = 0;  // before one range is tried again
  for (unsigned turn = 0, done = 0;; team.copier.release(team)) {
    forget(team.rank);
    forget(team.memory);
    const size_t first = chunk_start(turn) + done;
    if (turn < schedule.turns && first < rows.count && list.count() + worker_threads <= long_row_list::capacity) {
      const auto window = static_cast<unsigned>(min<size_t>(chunk - done, rows.count - first));
      placed_tile<Rows> tile(team, rows, schedule, first);
      if (tiles_apart == 0 && !tile.load_range(team, window)) tiles_apart = tile_tuning::tiles_apart;
      if (tiles_apart != 0) {
        --tiles_apart;
        tile.load_apart(team, window, list, turn * chunk + done);
      }
      done += tile.count();
      if (done == chunk) {
        done = 0;
        ++turn;
      }
      tile.run(team, ends, step, list, first + size_t{schedule.resident} * chunk);
    } else {
      if (list.count() == 0) return;
      stream_rows(team, rows, ends, step, schedule.uneven_warps, list.sort(team), list.count(), [&](unsigned place) {
        const unsigned number = list.sorted_row(place);
        return chunk_start(number / chunk) + number % chunk;
      });
      list.resize(0);
    }
  }
}

}  // namespace detail
WARPMEM_NAMESPACE_END
