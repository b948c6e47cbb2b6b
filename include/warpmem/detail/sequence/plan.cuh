// The launch of a kernel that walks rows, as a pure function. Of ragged rows it knows only the count, and the size of
// their values.
#pragma once

#include <warpmem/detail/base/limits.cuh>
#include <warpmem/detail/sequence/tuning.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// What a plan needs of the types. Sizes are in bytes.
struct sequence_traits {
  bool ragged = true, writes = false;
  bool reads_wide = true;  // whether a walk reads 16 bytes at a time
  unsigned in_size = 1;
  unsigned element_bytes = 1;  // what an element takes in a tile, with its output
  unsigned row_bytes = 0;      // what a row takes beside its elements
  unsigned tile_overhead = 0;  // what a tile takes beside its rows
  unsigned min_capacity = 0;   // the least that a worker can run in, or 0 if the elements are too large to stage
  size_t table = 0;            // what the step stages
  bool placed = false;         // whether rows are found one by one
};

struct sequence_problem {
  size_t rows = 0;
  size_t length = 0;     // elements: of an equal row, or else about those of all the rows
  size_t pitch = 0;      // bytes, of equal rows
  bool dense = true;     // whether equal rows have no padding, in the input or the output
  bool bulk = true;      // whether to use bulk copies, where there are any
  size_t out_bytes = 0;  // of an `expand`
};

// Runs of equally many rows, for rows that are alike. Each is one tile, or else a batch or two of long rows.
struct chunking {
  bool tiled = false;
  bool equal = false;  // whether the rows' total allows them all one length
  unsigned rows = 0;
  unsigned elements = 0;   // of a mean chunk
  unsigned max_usual = 0;  // the most elements of a row that does not make the column uneven
  float per_task = 1;
};

// What the kernel is told. For an uneven column, the first `long_tasks` take its long rows, the next `short_tasks` its
// short ones, and the others nothing.
struct sequence_schedule {
  chunking chunks;
  unsigned tasks = 0, long_tasks = 0, short_tasks = 0;
  unsigned mixed_long_tasks = 0;              // in place of `long_tasks`, where all parts of the column are alike
  unsigned resident = 0;                      // workers that fit the GPU at once
  unsigned turns = 0;                         // the chunks of a task, if rows are found one by one
  unsigned capacity = 0;                      // a worker's shared memory
  unsigned max_even = 0, max_uneven = 0;      // the most elements of a row in a tile
  unsigned even_warps = 0, uneven_warps = 0;  // of a worker, that walk long rows
  bool bulk = false;
};

struct sequence_plan {
  bool direct = false;  // a thread a row, straight from global memory
  launch_shape shape;
  sequence_schedule schedule;
};

inline constexpr unsigned direct_threads = 128;
// A task numbers its rows in this many values.
inline constexpr unsigned max_task_rows = (1u << 27) - 1;

// Cuts `rows` rows that hold `elements`. The host does this for all the values, and a kernel again if its rows cover
// less.
WARPMEM_HOST_DEVICE chunking cut_into_chunks(const sequence_traits& traits, const sequence_schedule& schedule,
                                             size_t elements, size_t rows) {
  const auto count = static_cast<float>(rows);
  const float mean = static_cast<float>(elements) / count;
  const auto nearest = static_cast<size_t>(roundf(mean));
  chunking cut;
  cut.equal = nearest * rows == elements;
  // Rows of whole lines put every lane in one bank, which adds to their time. Uneven ones reach twice their mean.
  const bool one_bank = cut.equal && nearest != 0 && nearest * traits.in_size % 128 == 0;
  cut.tiled = nearest <= (cut.equal && !one_bank ? schedule.max_even : schedule.max_even / 2) &&
              (traits.reads_wide || !one_bank);

  const float margin = cut.equal ? 1 : tile_tuning::margin;
  const float fitting = fminf(static_cast<float>(schedule.capacity - traits.tile_overhead) /
                                  fmaxf(mean * traits.element_bytes * margin + traits.row_bytes, 1),
                              tile_tuning::max_rows);
  // Few rows still spread over the whole GPU.
  const float per_worker = ceilf(count / schedule.resident);
  if (cut.tiled) {
    const auto most = static_cast<unsigned>(fmaxf(fminf(fitting, fmaxf(per_worker, fitting / 8)), 1));
    cut.rows = most < 3 * 32 ? most : most / 32 * 32;
  } else {
    // One more warp is better than a second wave that is nearly empty.
    const float warps = per_worker <= 32.0f * (schedule.even_warps + 1) ? ceilf(per_worker / 32) : schedule.even_warps;
    cut.rows = static_cast<unsigned>(per_worker < 32 ? per_worker : 32 * warps);
  }
  cut.elements = static_cast<unsigned>(fminf(mean * cut.rows, 1 << 30));
  cut.max_usual = max(schedule.max_uneven, static_cast<unsigned>(fminf(mean * tile_tuning::usual_spread, 1 << 30)));
  return cut;
}

// Deals the chunks to the tasks. Idle tasks cost least among the others, unless that leaves a single wave lopsided.
WARPMEM_HOST_DEVICE void deal_chunks(chunking& cut, const sequence_schedule& schedule, size_t rows) {
  constexpr float above_rounding = 1.00001f;
  const float chunks = static_cast<float>(rows) / cut.rows * above_rounding;
  const float per_task = chunks / schedule.tasks;
  cut.per_task = per_task < 1 && (per_task > 0.5f || chunks < 2 * schedule.resident) ? 1 : per_task;
}

inline size_t wanted_workers(const sequence_traits& traits, const sequence_problem& problem,
                             const sequence_tuning& tuning) {
  const size_t mean_bytes = problem.length / problem.rows * traits.in_size;
  if (problem.out_bytes != 0 && mean_bytes >= tuning.wide_row / 2) return tuning.medium_workers;
  if (!traits.ragged || mean_bytes > tuning.max_even_steps / 2) return tuning.workers;
  if (mean_bytes >= tuning.wide_row) return tuning.wide_workers;
  return mean_bytes >= tuning.medium_row && !traits.writes ? tuning.medium_workers : tuning.workers;
}

// The workers of a multiprocessor, and the shared memory of each. There are none if a table leaves too little.
struct worker_layout {
  size_t count, capacity;
};

inline worker_layout lay_out_workers(const sequence_traits& traits, const device_limits& limits, size_t wanted,
                                     const sequence_tuning& tuning) {
  if (traits.min_capacity == 0 || traits.table + traits.min_capacity > limits.block_shared) return {0, 0};
  const bool one_block = traits.table > tuning.max_private_table;
  const size_t memory = one_block ? limits.block_shared - traits.table : limits.multiprocessor_shared;
  const size_t overhead = one_block ? 0 : limits.block_overhead + traits.table;
  const size_t threads = one_block ? limits.block_threads : limits.multiprocessor_threads;
  const size_t least = max(traits.min_capacity, tuning.min_capacity);
  const size_t count = max<size_t>(min(min(wanted, threads / worker_threads), memory / (least + overhead)), 1);
  return {count, min<size_t>(memory / count - overhead, max<size_t>(tuning.max_capacity, least)) / 128 * 128};
}

// The most elements of a row that takes `steps` and goes into a tile.
inline unsigned max_tiled_row(const sequence_traits& traits, unsigned capacity, unsigned steps) {
  // An element of more than a word is likely to take longer, and a piece as long as its elements.
  const unsigned by_time = steps * min(traits.in_size, 4u) / traits.in_size;
  return min(by_time, (capacity - traits.tile_overhead) / tile_tuning::min_tile_rows / traits.element_bytes);
}

inline size_t schedule_equal_rows(sequence_schedule& schedule, const sequence_traits& traits,
                                  const sequence_problem& problem) {
  // A tile carries padding along. That may be read, within reason, but never written.
  const bool padded = traits.writes ? !problem.dense : problem.pitch > 2 * problem.length * traits.in_size;
  const size_t length = padded ? problem.length : ceil_div(problem.pitch, traits.in_size);
  schedule.chunks = cut_into_chunks(traits, schedule, length * problem.rows, problem.rows);
  if (padded) schedule.chunks.tiled = false;
  // Short padded rows keep a tile's count, and so take all the warps.
  schedule.even_warps = min(ceil_div(schedule.chunks.rows, 32), worker_threads / 32);
  return ceil_div(problem.rows, schedule.chunks.rows);
}

inline size_t schedule_ragged_rows(sequence_schedule& schedule, const sequence_traits& traits,
                                   const sequence_problem& problem, const sequence_tuning& tuning) {
  const size_t rows = problem.rows, resident = schedule.resident;
  schedule.chunks = cut_into_chunks(traits, schedule, problem.length, rows);
  const size_t chunks = ceil_div(rows + rows / 50000 + 1, schedule.chunks.rows);  // what `deal_chunks` rounds up to
  const size_t by_rows =
      max(rows / tuning.rows_per_task, min(rows / tuning.min_rows_per_task, resident * tuning.even_waves));
  schedule.long_tasks = static_cast<unsigned>(min(rows, resident));
  const bool mostly_short = problem.length / rows * traits.in_size < tuning.wide_row;
  const float part = traits.writes ? tuning.transduce_long_part : tuning.fold_long_part;
  schedule.mixed_long_tasks =
      mostly_short ? static_cast<unsigned>(ceilf(schedule.long_tasks * part)) : schedule.long_tasks;
  const size_t tasks =
      min(max(min(chunks, by_rows), schedule.long_tasks + min(ceil_div(rows, 32), resident)), max_grid_blocks);
  // Where most rows are long, short tasks have little but holes to look at.
  const size_t waves = schedule.chunks.tiled ? tuning.uneven_waves : tuning.uneven_waves - 1;
  schedule.short_tasks = static_cast<unsigned>(
      min(tasks - schedule.long_tasks, max(rows / (2 * tile_tuning::max_rows), resident * waves)));
  return tasks;
}

inline size_t schedule_placed_rows(sequence_schedule& schedule, const sequence_traits& traits,
                                   const sequence_problem& problem, const sequence_tuning& tuning) {
  const double bytes = static_cast<double>(problem.length) * traits.in_size + static_cast<double>(problem.out_bytes);
  const double mean = bytes / static_cast<double>(problem.rows), room = schedule.capacity - traits.tile_overhead;
  // The more rows a tile has, the nearer its size is to the mean. Their places leave at least half of it.
  const double margin =
      1 + min<double>(tuning.placed_spread / sqrt(room / (mean + traits.row_bytes)), tile_tuning::margin - 1);
  const double most = min<double>(tile_tuning::max_rows, room / 2 / traits.row_bytes);
  const auto fitting = static_cast<size_t>(max(min(room / (mean * margin + traits.row_bytes), most), 1.0));
  // A chunk is a tile, or several if that has few rows. Few rows still spread over the whole GPU.
  size_t full = fitting;
  const bool tiny = fitting >= 4 * worker_threads;
  if (tiny) full = fitting / worker_threads * worker_threads;
  if (fitting < worker_threads / 2) full = round_up<size_t>(worker_threads / (fitting < 32 ? 2 : 1), fitting);
  const size_t chunk = min(full, max(ceil_div(problem.rows, schedule.resident), fitting / 8));
  const size_t chunks = ceil_div(problem.rows, chunk), resident = schedule.resident;
  schedule.chunks.rows = static_cast<unsigned>(chunk);
  const size_t waves = tiny ? tuning.tiny_placed_waves : (problem.out_bytes != 0 ? 1 : tuning.placed_waves);
  schedule.turns = static_cast<unsigned>(min(ceil_div(chunks, resident * waves), max_task_rows / chunk));
  const size_t mean_length = problem.length / problem.rows;
  const auto usual = static_cast<size_t>(static_cast<float>(mean_length) * tile_tuning::usual_spread);
  const unsigned rare = problem.out_bytes != 0 ? tuning.rare_expanded_steps : tuning.rare_placed_steps;
  schedule.max_uneven = static_cast<unsigned>(
      min<size_t>(min(schedule.max_uneven, tile_tuning::max_placed_bytes / traits.in_size), max<size_t>(usual, rare)));
  return min(chunks, ceil_div(chunks, schedule.turns * resident) * resident);
}

// There is at least one row.
inline sequence_plan plan_sequences(const sequence_traits& traits, const sequence_problem& problem,
                                    const device_limits& limits, const sequence_tuning& tuning = {}) {
  const worker_layout workers = lay_out_workers(traits, limits, wanted_workers(traits, problem, tuning), tuning);
  if (workers.count == 0) return {true, {ceil_div(problem.rows, direct_threads), direct_threads, traits.table}, {}};

  sequence_schedule schedule;
  schedule.resident = static_cast<unsigned>(workers.count * limits.multiprocessors);
  schedule.capacity = static_cast<unsigned>(workers.capacity);
  schedule.max_even = max_tiled_row(traits, schedule.capacity, tuning.max_even_steps * (traits.writes ? 2 : 1));
  const bool slow_tiles = traits.table != 0 || traits.element_bytes > traits.in_size;
  const unsigned uneven_steps = slow_tiles ? tuning.max_slow_steps : tuning.max_uneven_steps;
  schedule.max_uneven = max_tiled_row(traits, schedule.capacity, min(uneven_steps, tile_tuning::max_short_row));
  schedule.even_warps =
      traits.table != 0 ? tuning.table_warps : (traits.writes ? tuning.transduce_warps : tuning.fold_warps);
  schedule.uneven_warps = traits.table != 0 ? tuning.table_warps : tuning.uneven_warps;
  schedule.bulk = problem.bulk;
  const size_t tasks = traits.ragged   ? schedule_ragged_rows(schedule, traits, problem, tuning)
                       : traits.placed ? schedule_placed_rows(schedule, traits, problem, tuning)
                                       : schedule_equal_rows(schedule, traits, problem);
  schedule.tasks = static_cast<unsigned>(tasks);
  if (traits.ragged) deal_chunks(schedule.chunks, schedule, problem.rows);

  // The launch refuses more tasks than a grid can hold.
  if (traits.table <= tuning.max_private_table || tasks > max_grid_blocks) {
    return {false, {tasks, worker_threads, traits.table + workers.capacity}, schedule};
  }
  const auto threads = static_cast<unsigned>(workers.count * worker_threads);
  return {
      false, {min(tasks, limits.multiprocessors), threads, traits.table + workers.count * workers.capacity}, schedule};
}

}  // namespace detail
WARPMEM_NAMESPACE_END
