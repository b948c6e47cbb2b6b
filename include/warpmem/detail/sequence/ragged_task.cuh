// Which rows of a ragged column a task takes.
#pragma once

#include <warpmem/detail/sequence/sample.cuh>
#include <warpmem/detail/sequence/traits.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// The cost at which each share of an uneven column begins. The first `large_count` have one size and the others
// another.
struct share_sizes {
  size_t large, small;
  unsigned large_count;

  WARPMEM_DEVICE size_t cost_before(unsigned share) const {
    return min(share, large_count) * large + (share - min(share, large_count)) * small;
  }
};

// Shares of short rows fill whole tiles, and are enough to fill the GPU. The last are smaller, so that all end
// together.
template <class Rows>
WARPMEM_DEVICE share_sizes short_shares(const sequence_schedule& schedule, const column<Rows>& all, size_t rows) {
  constexpr sequence_traits traits = traits_of<Rows>();
  const auto count = static_cast<float>(rows), tasks = static_cast<float>(schedule.short_tasks);
  const float bytes = static_cast<float>(all.elements()) * traits.element_bytes + count * traits.row_bytes;
  const float tiles = fmaxf(__fdividef(bytes, schedule.capacity - traits.tile_overhead), count / tile_tuning::max_rows);
  // How many shares the whole column would make, if `part` of it is to take at most half the tasks.
  const auto shares_for = [&](float part) {
    const float most = __fdividef(floorf(tasks / 2), part);
    const float tiles_each = ceilf(__fdividef(tiles, most) + tile_tuning::spare_tile) - tile_tuning::spare_tile;
    return fminf(fmaxf(__fdividef(tiles, tiles_each), schedule.resident), most);
  };
  if (schedule.short_tasks < 2 * schedule.resident) return {0, all.share_cost(tasks), 0};
  const float large = shares_for(1 - tile_tuning::small_part);
  const auto large_count =
      min(static_cast<unsigned>(large * (1 - tile_tuning::small_part)) + 1, schedule.short_tasks / 2);
  return {all.share_cost(large), all.share_cost(shares_for(tile_tuning::small_part)), large_count};
}

// Finds the rows of task `index` of an uneven column. Two warps search, one for each end of its share.
template <class Worker, class Rows>
WARPMEM_DEVICE void find_share(const Worker& team, const Rows& rows, const sequence_schedule& schedule,
                               unsigned index) {
  ragged_task& task = team.header().task;
  if (team.warp() < 2) {
    const column<Rows> all(rows);
    const bool takes_long = task.kind == task_kind::long_rows;
    const unsigned count = takes_long ? task.long_tasks : schedule.short_tasks;
    const share_sizes sizes =
        takes_long ? share_sizes{0, all.share_cost(count), 0} : short_shares(schedule, all, rows.count);
    const unsigned share = index - (takes_long ? 0 : task.long_tasks) + team.warp();
    // The long rows' shares are a single wave, so they must be close to equal. The GPU evens out the others.
    const size_t tolerance = takes_long ? sizes.small / 16 : sizes.small * 2;
    const size_t row = share == count ? rows.count : all.row_at(sizes.cost_before(share), tolerance, team.lane());
    if (team.lane() == 0) (team.warp() == 0 ? task.rows.begin : task.rows.end) = row;
  }
  team.sync();
  Rows::require_offsets(task.rows.size() <= max_task_rows);
}

// The rows of task `index`, if the column is even.
WARPMEM_DEVICE index_range chunk_rows(const chunking& chunks, size_t rows, unsigned index) {
  const auto first_row = [&](unsigned task) {
    return min(size_t{static_cast<unsigned>(ceilf(task * chunks.per_task))} * chunks.rows, rows);
  };
  return {first_row(index), first_row(index + 1)};
}

// The host cut the column as if its rows covered all the values. Returns whether they do not, and so are cut anew.
template <class Rows>
WARPMEM_DEVICE bool cut_again(const Rows& rows, const sequence_schedule& schedule, size_t covered, chunking& chunks) {
  if (covered >= rows.length - rows.length / 64) return false;
  chunks = cut_into_chunks(traits_of<Rows>(), schedule, covered, rows.count);
  deal_chunks(chunks, schedule, rows.count);
  return true;
}

// Finds the task's rows and the elements of its first chunk, in case the column is even. One thread calls this.
template <class Rows>
WARPMEM_DEVICE void locate_chunks(const Rows& rows, const sequence_schedule& schedule, unsigned index,
                                  ragged_task& task) {
  chunking chunks = schedule.chunks;
  cut_again(rows, schedule, rows.elements({0, rows.count}).size(), chunks);
  const index_range own = chunk_rows(chunks, rows.count, index);
  task.elements = {rows.start(own.begin), rows.start(min(own.begin + chunks.rows, own.end))};
  task.rows = own;
  task.chunk_rows = chunks.rows;
  // A task can copy nothing until it has these two offsets, so one that starts a little earlier asks for them.
  const size_t ahead = own.begin + tile_tuning::prefetch_tasks * own.size();
  if (ahead < rows.count) rows.prefetch_offsets(ahead, 1);
}

WARPMEM_DEVICE task_kind uneven_kind(const sequence_schedule& schedule, const ragged_task& task, unsigned index) {
  if (index < task.long_tasks) return task_kind::long_rows;
  return index - task.long_tasks < schedule.short_tasks ? task_kind::short_rows : task_kind::none;
}

// Decides what kind of task `index` is. A warp calls this.
template <class Rows>
WARPMEM_DEVICE void choose_kind(const Rows& rows, const sequence_schedule& schedule, unsigned index, unsigned lane,
                                ragged_task& task) {
  // These share a trip to memory. Another warp checks the first two.
  const size_t covered = rows.start(rows.count) - rows.start(0);
  chunking chunks = schedule.chunks;
  column_probe<Rows> probe(rows, chunks.rows, lane);
  if (cut_again(rows, schedule, covered, chunks)) {
    // Most tasks of a slice have nothing to do.
    if (index >= schedule.long_tasks + schedule.short_tasks && chunk_rows(chunks, rows.count, index).size() == 0) {
      if (lane == 0) task.kind = task_kind::none;
      return;
    }
    probe = column_probe<Rows>(rows, chunks.rows, lane);
  }
  const column_sample sample = probe.judge(chunks, covered);
  if (lane != 0) return;
  task.long_tasks = sample.mixed ? schedule.mixed_long_tasks : schedule.long_tasks;
  task.kind =
      !sample.even ? uneven_kind(schedule, task, index) : (chunks.tiled ? task_kind::tiles : task_kind::batches);
}

// Leaves the task in the worker's header, and returns whether it has rows. The whole worker calls this. No load can
// start before it ends, so three warps share its work.
template <class Worker, class Rows>
WARPMEM_DEVICE bool find_task(const Worker& team, const Rows& rows, const sequence_schedule& schedule, unsigned index) {
  ragged_task& task = team.header().task;
  if (team.rank == 2 * 32) locate_chunks(rows, schedule, index, task);
  if (team.warp() == 1) choose_kind(rows, schedule, index, team.lane(), task);
  if (team.warp() == 3) {
    const column_probe<Rows> probe(rows, schedule.chunks.rows, team.lane());
    const bool found = probe.finds_long_row(schedule.chunks.max_usual);
    if (team.lane() == 0) task.found_long_row = found;
  }
  team.sync();
  if (task.found_long_row) {
    if (team.is_leader() && task.kind == task_kind::tiles) task.kind = uneven_kind(schedule, task, index);
    team.sync();
  }
  if (task.kind == task_kind::long_rows || task.kind == task_kind::short_rows) find_share(team, rows, schedule, index);
  return task.kind != task_kind::none && task.count() != 0;
}

}  // namespace detail
WARPMEM_NAMESPACE_END
