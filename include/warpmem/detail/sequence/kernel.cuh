// The kernels that walk each row with one thread, for rows that are not interleaved.
#pragma once

#include <warpmem/detail/sequence/run_placed.cuh>
#include <warpmem/detail/sequence/run_ragged.cuh>
#include <warpmem/detail/table/stage_block.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

template <class Step>
inline constexpr bool workers_are_blocks = stage_bytes<Step> <= sequence_tuning{}.max_private_table;

template <class Step>
WARPMEM_DEVICE auto make_worker(const sequence_schedule& schedule) {
  constexpr bool alone = workers_are_blocks<Step>;
  const unsigned index = alone ? 0 : threadIdx.x / worker_threads;
  const unsigned rank = threadIdx.x % worker_threads;
  // A shuffled address is opaque, so the compiler keeps it in a register instead of rebuilding it in every loop.
  const unsigned memory =
      __shfl_sync(all_lanes, shared_address(dynamic_shared() + stage_bytes<Step>) + index * schedule.capacity, 0);
  const worker<alone> team{rank,
                           index,
                           memory,
                           schedule.capacity,
                           tile_copier(schedule.bulk, memory),
                           tile_copier(schedule.bulk, memory + sizeof(unsigned long long)),
                           tile_copier(schedule.bulk && bulk_suits_rounds(stage_bytes<Step>),
                                       memory + (2 + rank / 32) * sizeof(unsigned long long))};
  if (rank < worker_barriers) tile_copier(true, memory + rank * sizeof(unsigned long long)).create_barrier();
  if (!alone && team.is_leader()) team.header().block_tasks = 0;
  return team;
}

// Do not wrap this in a lambda. One so large is inlined late, and nvcc 13.0 then never ends its inference of address
// spaces.
template <class Worker, class Rows, class Ends, class Step>
WARPMEM_DEVICE void run_task(Worker& team, const Rows& rows, const sequence_schedule& schedule, const Ends& ends,
                             Step& step, unsigned task) {
  if constexpr (Rows::is_ragged) {
    run_ragged_task(team, rows, schedule, ends, step, task);
  } else if constexpr (Rows::is_placed) {
    run_placed_task(team, rows, schedule, ends, step, task);
  } else {
    const size_t first = size_t{task} * schedule.chunks.rows;
    const index_range own{first, min(first + schedule.chunks.rows, rows.count)};
    if (schedule.chunks.tiled) return run_equal_tile(team, rows, ends, step, own);
    stream_rows(team, rows, ends, step, schedule.even_warps, team.free_end(), static_cast<unsigned>(own.size()),
                [&](unsigned turn) { return first + turn; });
  }
}

// Workers that share a block take its tasks in turn.
template <class Worker, class Rows, class Ends, class Step>
WARPMEM_DEVICE void run_block_tasks(Worker& team, const Rows& rows, const sequence_schedule& schedule, const Ends& ends,
                                    Step& step, worker_header& first_worker) {
  unsigned& taken = first_worker.block_tasks;
  for (unsigned turn = team.index;;) {
    const size_t task = size_t{turn} * gridDim.x + blockIdx.x;
    if (task >= schedule.tasks) return;
    forget(team.rank);
    forget(team.memory);
    run_task(team, rows, schedule, ends, step, static_cast<unsigned>(task));
    team.copier.release(team);
    if (team.is_leader()) team.header().next_turn = blockDim.x / worker_threads + atomicAdd(&taken, 1);
    team.sync();
    turn = team.header().next_turn;
  }
}

// A block that is one worker runs one task, so the GPU deals the tasks out as blocks end. It has no launch bounds,
// because with any ptxas spills to reach the next step of occupancy.
template <class Rows, class Ends, class Step>
__global__ void sequence_kernel(Rows rows, sequence_schedule schedule, Ends ends, const __grid_constant__ Step given) {
  if constexpr (Ends::template check<typename Rows::walker, Step>()) {
    auto team = make_worker<Step>(schedule);
    held<Step> kept = given;
    auto&& ready = staged(kept);
    auto&& step = Ends::adapt(ready);
    if constexpr (workers_are_blocks<Step>) {
      run_task(team, rows, schedule, ends, step, blockIdx.x);
    } else {
      run_block_tasks(team, rows, schedule, ends, step,
                      *reinterpret_cast<worker_header*>(dynamic_shared() + stage_bytes<Step>));
    }
  }
}

// A thread a row, straight from and to global memory: for elements too large to stage, or a table that leaves no room.
template <class Rows, class Ends, class Step>
__global__ void __launch_bounds__(direct_threads)
    direct_sequence_kernel(Rows rows, Ends ends, const __grid_constant__ Step given) {
  if constexpr (Ends::template check<typename Rows::walker, Step>()) {
    held<Step> kept = given;
    auto&& ready = staged(kept);
    auto&& step = Ends::adapt(ready);
    const size_t row = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (row >= rows.count) return;
    const row_rest rest = rows.open(row);
    const size_t length = rest.bytes / Rows::walker::in_size;
    if (ends.defer(row, length)) return;
    uninitialized<typename Ends::state_type> state;
    state.set(ends.start(row));
    Rows::walker::walk_global(step, state, rest.in, rest.out, rest.bytes);
    ends.finish(row, state.value, length);
  }
}

}  // namespace detail
WARPMEM_NAMESPACE_END
