// The kernels for rows that are cut into parts. After the short rows have run and listed the long ones, warps
// summarise the parts, the summaries are joined, and for a transduce warps then write each part from its own state.
#pragma once

#include <warpmem/detail/parts/part_walker.cuh>
#include <warpmem/detail/parts/queue.cuh>
#include <warpmem/detail/sequence/row_ends.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// The ends of rows that a step may cut.
template <class Rows, class Ends, class Algebra>
struct cut_ends : Ends {
  using state_type = typename Ends::state_type;

  Algebra algebra;
  part_queue<Rows> queue{};
  uninitialized<typename Algebra::summary>* summaries = nullptr;  // of each part
  uninitialized<state_type>* starts = nullptr;                    // of each part, in a transduce

  template <class Walker, class Step>
  static WARPMEM_DEVICE constexpr bool check() {
    return Ends::template check<Walker, Step>() && Algebra::template check<Walker, Step>();
  }

  WARPMEM_DEVICE bool defer(size_t row, size_t length) const {
    if constexpr (Rows::is_listed) {
      return queue.take(row, length);
    } else {
      return false;
    }
  }

  WARPMEM_DEVICE state_type start(size_t row) const {
    const state_type state = Ends::start(row);
    Algebra::require_state(state);
    return state;
  }
};

// Adds up the lengths of rows that are found one by one. They may overlap, so the values' size says nothing.
template <class Rows>
__global__ void cover_kernel(Rows rows, queue_counters* counters) {
  row_faults faults;
  unsigned long long sum = 0;
#pragma unroll 4
  for (size_t row = size_t{blockIdx.x} * blockDim.x + threadIdx.x; row < rows.count;
       row += size_t{gridDim.x} * blockDim.x)
    sum += rows.locator.template find<1>(row, faults).length;
  faults.require_none<Rows::walker::caller>();
  sum = warp_sum(sum);
  if (threadIdx.x % 32 == 0 && sum != 0) atomicAdd(&counters->covered, sum);
}

template <class Rows>
__global__ void clear_queue_kernel(Rows rows, part_queue<Rows> queue, cut_rule rule) {
  queue.clear(rows, rule);
}

enum class parts_pass { summarise, write };

struct parts_schedule {
  unsigned capacity;  // a warp's shared memory
  bool bulk;
};

// Items are the parts of the cut rows, and then the rows of one part. A fold finishes those at once.
template <class Walk, class Rows, class Ends, class Step>
WARPMEM_DEVICE void summarise_item(Walk& walk, const Rows& rows, const Ends& ends, Step& step, unsigned item) {
  const unsigned lane = threadIdx.x % 32, parts = ends.queue.part_count();
  const row_part part =
      item < parts ? ends.queue.part_at(rows, item, lane) : ends.queue.single_row_at(rows, item - parts);
  if (Rows::writes && part.is_last) return;  // nothing starts from its end
  const auto found = walk.summarise(ends.algebra, step, part.range);
  if (lane != 31) return;
  if (item < parts) return ends.summaries[item].set(found.summary.value);
  uninitialized<typename Ends::state_type> state;
  state.set(ends.start(part.row));
  found.advance(ends.algebra, state);
  ends.finish(part.row, state.value, part.row_length);
}

template <class Walk, class Rows, class Ends, class Step>
WARPMEM_DEVICE void write_item(Walk& walk, const Rows& rows, const Ends& ends, Step& step, unsigned item) {
  const unsigned lane = threadIdx.x % 32, parts = ends.queue.part_count();
  // The parts that were summarised last are still in L2.
  const unsigned index = parts - 1 - item;
  const row_part part =
      item < parts ? ends.queue.part_at(rows, index, lane) : ends.queue.single_row_at(rows, item - parts);
  uninitialized<typename Ends::state_type> state;
  state.set(item < parts ? ends.starts[index].value : ends.start(part.row));
  walk.transduce(ends.algebra, step, part.range, state);
  if (part.is_last && lane == 0) ends.finish(part.row, state.value, part.row_length);
}

// A block fills a multiprocessor, and its warps take items until there are none.
template <parts_pass Pass, class Rows, class Ends, class Step>
__global__ void parts_kernel(Rows rows, parts_schedule schedule, Ends ends, const __grid_constant__ Step given) {
  if constexpr (Ends::template check<typename Rows::walker, Step>()) {
    queue_counters& counters = *ends.queue.counters;
    const bool is_last_pass = Pass == parts_pass::write || !Rows::writes;
    const unsigned items = ends.queue.part_count() + (is_last_pass ? counters.single_rows : 0);
    if (blockIdx.x >= items) return;
    held<Step> kept = given;
    auto&& step = staged(kept);
    const unsigned warp = threadIdx.x / 32, warps = blockDim.x / 32 * gridDim.x;
    const unsigned memory = shared_address(dynamic_shared() + stage_bytes<Step>) + warp * schedule.capacity;
    constexpr bool in_rounds = Pass == parts_pass::summarise && !decltype(ends.algebra)::joins_cheaply();
    typename decltype(ends.algebra)::template walker_for<Rows> walk(
        rows, memory, schedule.capacity, schedule.bulk && (!in_rounds || bulk_suits_rounds(stage_bytes<Step>)));
    for (unsigned item = warp * gridDim.x + blockIdx.x; item < items; item = __shfl_sync(all_lanes, item, 0)) {
      if constexpr (Pass == parts_pass::write) {
        write_item(walk, rows, ends, step, item);
      } else {
        summarise_item(walk, rows, ends, step, item);
      }
      if (threadIdx.x % 32 == 0) item = warps + atomicAdd(&counters.taken[static_cast<int>(Pass)], 1);
    }
  }
}

}  // namespace detail
WARPMEM_NAMESPACE_END
