// How a worker runs its task of a ragged column.
#pragma once

#include <warpmem/detail/sequence/ragged_task.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// Runs the rows of an even column as they lie, for as long as many fit a tile. Returns how many that was.
template <class Worker, class Rows, class Ends, class Step>
WARPMEM_DEVICE unsigned run_whole_chunks(Worker& team, const Rows& rows, const Ends& ends, Step& step) {
  const ragged_task& task = team.header().task;
  index_range elements = task.elements;
  const size_t ahead = task.rows.begin + tile_tuning::prefetch_tasks * task.rows.size();
  if (team.rank == worker_threads - 1 && ahead + task.count() < rows.count) rows.prefetch_offsets(ahead, task.count());
  for (unsigned done = 0, chunk = min(task.count(), task.chunk_rows);;) {
    const size_t first = task.rows.begin + done;
    ragged_tile<Rows> tile(team, rows, first);
    if (tile.can_load_all(team, chunk, elements)) {
      tile.load_all(team, chunk, elements, task.sampled_longest);
      done += chunk;
      const unsigned next = min(task.count() - done, task.chunk_rows);
      // The next chunk's end arrives while this one runs.
      const auto next_end = next == 0 ? 0 : rows.offsets[first + chunk + next];
      tile.template run<true>(team, ends, step);
      if (next == 0) return done;
      elements = {elements.end, to_index(next_end)};
      chunk = next;
      team.copier.release(team);
    } else {
      chunk = tile.rows_likely_to_fit(team, chunk, elements);
      if (chunk < tile_tuning::min_cut_rows) return done;
      elements.end = rows.start(first + chunk);
    }
  }
}

// What a tile tells the next.
struct tile_forecast {
  unsigned rows;  // to look at
  bool holes;
};

// Runs the tile that follows the task's first `done` rows, and returns how many rows it took.
template <class Worker, class Rows, class Ends, class Step>
WARPMEM_DEVICE unsigned run_next_tile(Worker& team, const Rows& rows, const sequence_schedule& schedule,
                                      const Ends& ends, Step& step, unsigned done, long_row_list& list,
                                      tile_forecast& next) {
  const ragged_task& task = team.header().task;
  const bool even = task.kind == task_kind::tiles;
  const size_t first = task.rows.begin + done;
  ragged_tile<Rows> tile(team, rows, first);
  tile.load_some(team, min(next.rows, task.count() - done), next.holes, even ? schedule.max_even : schedule.max_uneven,
                 list, even);
  const unsigned taken = tile.count();
  next = {min(taken == next.rows ? 4 * taken : taken + taken / 4 + 32, tile_tuning::max_rows), tile.found_holes()};
  if (team.rank == worker_threads - 1)
    rows.prefetch_offsets(first + taken, min(next.rows, task.count() - done - taken));
  tile.template run<false>(team, ends, step);
  return taken;
}

// Walks the listed rows, or all of a task of batches.
template <class Worker, class Rows, class Ends, class Step>
WARPMEM_DEVICE void run_long_rows(Worker& team, const Rows& rows, const sequence_schedule& schedule, const Ends& ends,
                                  Step& step, long_row_list& list) {
  const ragged_task& task = team.header().task;
  const bool batches = task.kind == task_kind::batches;
  team.copier.release(team);
  stream_rows(team, rows, ends, step,
              batches ? min(ceil_div(task.chunk_rows, 32), worker_warps) : schedule.uneven_warps,
              batches ? team.free_end() : list.sort(team), batches ? task.count() : list.count(),
              [&](unsigned turn) { return batches ? task.rows.begin + turn : list.sorted_row(turn); });
  list.clear();
}

// All kinds of task share one loop, so that the step is compiled into it once for tiles and once for rounds.
template <class Worker, class Rows, class Ends, class Step>
WARPMEM_DEVICE void run_ragged_task(Worker& team, const Rows& rows, const sequence_schedule& schedule, const Ends& ends,
                                    Step& step, unsigned index) {
  if (!find_task(team, rows, schedule, index)) return;
  const ragged_task& task = team.header().task;
  unsigned done = task.kind == task_kind::tiles ? run_whole_chunks(team, rows, ends, step) : 0;
  if (done == task.count()) return;
  long_row_list list(team);
  const auto first_forecast = [&] {
    return tile_forecast{min(2 * task.chunk_rows + 128, tile_tuning::max_rows), false};
  };
  for (tile_forecast next = first_forecast();; team.copier.release(team)) {
    forget(team.rank);
    forget(team.memory);
    unsigned taken = task.count() - done;
    if (task.kind == task_kind::long_rows) {
      taken = list.scan(team, rows, task.rows.begin + done, taken, schedule.max_uneven);
    } else if (task.kind != task_kind::batches) {
      taken = run_next_tile(team, rows, schedule, ends, step, done, list, next);
    }
    done += taken;
    const bool list_is_due = list.count() != 0 && (done == task.count() || taken == 0 || list.nearly_full());
    if (list_is_due || task.kind == task_kind::batches) {
      run_long_rows(team, rows, schedule, ends, step, list);
      next = first_forecast();
    }
    if (done == task.count()) return;
  }
}

}  // namespace detail
WARPMEM_NAMESPACE_END
