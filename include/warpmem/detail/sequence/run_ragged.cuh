// How a worker runs its task of a ragged column.
#pragma once

#include <warpmem/detail/sequence/ragged_task.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// Runs the rows of an even column from the task's first `done` on, as they lie. It stops where a tile
// can hold only a few, and returns how many it took.
template <class Worker, class Rows, class Ends, class Step>
WARPMEM_DEVICE unsigned run_whole_chunks(Worker& team, const Rows& rows, const Ends& ends, Step& step, unsigned done) {
  const ragged_task& task = team.header().task;
  unsigned chunk = min(task.count() - done, task.chunk_rows);
  index_range elements = task.elements;
  if (done != 0) elements = {rows.start(task.rows.begin + done), rows.start(task.rows.begin + done + chunk)};
  const auto can_load = [&](unsigned count, index_range spanned) {
    return spanned.begin <= spanned.end && spanned.end <= rows.length &&
           ragged_tile<Rows, true>::fits(count, spanned.size(), team.capacity);
  };
  for (;;) {
    const size_t first = task.rows.begin + done;
    ragged_tile<Rows, true> tile(team, rows, first);
    if (!can_load(chunk, elements)) {
      // Each lane tries a 32nd more of the rows.
      const unsigned tried = ceil_div(chunk * (team.lane() + 1), 32);
      const size_t end = rows.start(first + tried);
      const unsigned fitting = lanes_before_first(!can_load(tried, {elements.begin, end}));
      chunk = ceil_div(chunk * fitting, 32);
      if (chunk < tile_tuning::min_cut_rows) return done;
      elements.end = __shfl_sync(all_lanes, end, fitting - 1);
    }
    tile.load_all(team, chunk, elements);
    done += chunk;
    // The next tile's end arrives while this one runs.
    const unsigned next = min(task.count() - done, task.chunk_rows);
    const auto next_end = next == 0 ? 0 : rows.offsets[first + chunk + next];
    tile.run(team, ends, step);
    if (next == 0) return done;
    elements = {elements.end, to_index(next_end)};
    chunk = next;
    team.copier.release(team);
  }
}

// Runs a task's share of short rows, a tile at a time.
template <class Worker, class Rows, class Ends, class Step>
WARPMEM_DEVICE void run_short_rows(Worker& team, const Rows& rows, const sequence_schedule& schedule, const Ends& ends,
                                   Step& step) {
  const ragged_task& task = team.header().task;
  unsigned window = min(2 * task.chunk_rows + worker_threads, tile_tuning::max_rows);  // the rows to look at
  for (unsigned done = 0;; team.copier.release(team)) {
    forget(team.rank);
    forget(team.memory);
    ragged_tile<Rows, false> tile(team, rows, task.rows.begin + done);
    tile.load_some(team, min(window, task.count() - done), schedule.max_uneven);
    const unsigned taken = tile.count();
    done += taken;
    window = min(taken == window ? 4 * taken : taken + taken / 4 + 32, tile_tuning::max_rows);
    if (team.rank == worker_threads - 1)
      rows.prefetch_offsets(task.rows.begin + done, min(window, task.count() - done));
    tile.run(team, ends, step);
    if (done == task.count()) return;
  }
}

// The kinds of task that may walk rows in rounds share one loop, so that the step is compiled into rounds only once.
template <class Worker, class Rows, class Ends, class Step>
WARPMEM_DEVICE void run_ragged_task(Worker& team, const Rows& rows, const sequence_schedule& schedule, const Ends& ends,
                                    Step& step, unsigned index) {
  if (!find_task(team, rows, schedule, index)) return;
  const ragged_task& task = team.header().task;
  if (task.kind == task_kind::short_rows) return run_short_rows(team, rows, schedule, ends, step);
  if (task.kind == task_kind::tiles && team.rank == worker_threads - 1) {
    const size_t ahead = task.rows.begin + tile_tuning::prefetch_tasks * task.rows.size();
    if (ahead + task.count() < rows.count) rows.prefetch_offsets(ahead, task.count());
  }
  for (unsigned done = 0; done != task.count(); team.copier.release(team)) {
    forget(team.rank);
    forget(team.memory);
    const bool listed = task.kind == task_kind::long_rows;
    long_row_list list(team);
    unsigned taken = task.count() - done, warps = min(ceil_div(task.chunk_rows, 32), worker_warps);
    if (task.kind == task_kind::tiles) {
      done = run_whole_chunks(team, rows, ends, step, done);
      if (done == task.count()) return;
      taken = min(task.count() - done, worker_threads);
      warps = worker_warps;
    } else if (listed) {
      taken = list.scan(team, rows, done, taken, schedule.max_uneven);
      warps = schedule.uneven_warps;
    }
    stream_rows(team, rows, ends, step, warps, listed ? list.sort(team) : team.free_end(),
                listed ? list.count() : taken,
                [&](unsigned turn) { return task.rows.begin + (listed ? list.sorted_row(turn) : done + turn); });
    done += taken;
  }
}

}  // namespace detail
WARPMEM_NAMESPACE_END
