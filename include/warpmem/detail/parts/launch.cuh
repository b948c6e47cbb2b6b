// Plans and launches a walk along rows, which cuts the long ones if its step allows.
#pragma once

#include <warpmem/detail/host/scratch.cuh>
#include <warpmem/detail/host/state_arrays.cuh>
#include <warpmem/detail/parts/combining.cuh>
#include <warpmem/detail/parts/finite.cuh>
#include <warpmem/detail/parts/join.cuh>
#include <warpmem/detail/parts/kernels.cuh>
#include <warpmem/detail/sequence/launch.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// What kernels make of a step: the step that they stage and call, and its algebra if it has one.
template <class Step, class Walker, class State>
struct step_binding {
  static constexpr bool cuts = false;
  static constexpr bool check() { return true; }
};

template <class Step, class Identity, class Combine, class Walker, class State>
struct step_binding<combining_step<Step, Identity, Combine>, Walker, State> {
  using given = combining_step<Step, Identity, Combine>;
  using step_type = Step;
  using algebra_type = combining_algebra<State, Combine>;
  static constexpr bool cuts = true;

  static constexpr bool check() {
    constexpr bool converts = cuda::std::is_convertible_v<Identity, State>;
    static_assert(converts, "combining: identity must convert to the state's type");
    return converts;
  }

  static const Step& step(const given& all) { return all.step; }
  static algebra_type algebra(const given& all) { return {static_cast<State>(all.identity), all.combine}; }
};

template <int States, class Step, class Walker, class State>
struct step_binding<finite_step<States, Step>, Walker, State> {
  using given = finite_step<States, Step>;
  using step_type = tabulator<States, Walker, State, Step>;
  using algebra_type = finite_algebra<States, Walker, State>;
  static constexpr bool cuts = true;

  static constexpr bool check() { return check_finite<States, Walker::unit, State>(); }

  static step_type step(const given& all) { return {all.step}; }
  static algebra_type algebra(const given&) { return {}; }
};

template <class Rows, class Ends, class Step>
constexpr parts_traits parts_traits_of() {
  using walker = typename Rows::walker;
  using summary = typename decltype(Ends::algebra)::summary;
  // A tile stores all its outputs. Where those have a buffer of their own, a row that it skipped would spoil a call in
  // place.
  constexpr size_t min_whole = Rows::is_ragged && walker::separate_output && walker::in_size == walker::out_size
                                   ? max<size_t>(sequence_tuning{}.max_capacity, traits_of<Rows>().min_capacity) / 2
                                   : 0;
  return {Rows::is_listed,
          Rows::writes,
          walker::in_size,
          part_walker<Rows>::granule,
          min_whole,
          part_walker<Rows>::min_capacity,
          stage_bytes<Step>,
          sizeof(summary),
          sizeof(typename Ends::state_type),
          walker::caller == call::measure || walker::caller == call::expand};
}

template <class Rows, class Ends, class Step>
scratch_layout scratch_for(const Rows& rows) {
  if constexpr (part_walker<Rows>::fits) {
    return lay_out_scratch(parts_traits_of<Rows, Ends, Step>(), rows.count, rows.length);
  } else {
    return {};
  }
}

template <class Ends>
void place_in_scratch(Ends& ends, const scratch_layout& layout, char* base) {
  const auto place = [&](auto*& array, size_t offset) {
    array = reinterpret_cast<cuda::std::decay_t<decltype(array)>>(base + offset);
  };
  place(ends.queue.counters, 0);
  place(ends.queue.single_rows, layout.single_rows);
  place(ends.queue.cut_rows, layout.cut_rows);
  place(ends.queue.large_rows, layout.large_rows);
  place(ends.summaries, layout.summaries);
  place(ends.starts, layout.starts);
  ends.queue.max_single_rows = layout.max_single_rows;
  ends.queue.max_cut_rows = layout.max_cut_rows;
  ends.queue.max_parts = layout.max_parts;
}

template <class Rows, class Ends, class Step>
cudaError_t launch_passes(const Rows& rows, const sequence_problem& problem, const parts_plan& plan, const Ends& ends,
                          const Step& step, cudaStream_t stream) {
  const parts_schedule schedule{plan.capacity, problem.bulk};
  if constexpr (Rows::is_placed) {
    WARPMEM_TRY(cudaMemsetAsync(ends.queue.counters, 0, sizeof(queue_counters), stream));
    const size_t blocks = min(ceil_div(rows.count, plan.join_shape.threads), plan.join_shape.blocks * 4);
    WARPMEM_TRY(launch(cover_kernel<Rows>, {blocks, plan.join_shape.threads}, stream, rows, ends.queue.counters));
  }
  WARPMEM_TRY(launch(clear_queue_kernel<Rows>, {1, 1}, stream, rows, ends.queue, plan.rule));
  if constexpr (Rows::is_listed) WARPMEM_TRY(launch_rows(rows, problem, ends, untabulated<Step>::of(step), stream));
  WARPMEM_TRY(
      launch(parts_kernel<parts_pass::summarise, Rows, Ends, Step>, plan.shape, stream, rows, schedule, ends, step));
  WARPMEM_TRY(launch(join_kernel<Rows, Ends, Step>, plan.join_shape, stream, rows, ends));
  if constexpr (Rows::writes) {
    WARPMEM_TRY(
        launch(parts_kernel<parts_pass::write, Rows, Ends, Step>, plan.shape, stream, rows, schedule, ends, step));
  }
  return cudaSuccess;
}

template <class Rows, class Ends, class Step>
cudaError_t plan_parts_here(parts_plan& plan) {
  device_limits limits;
  WARPMEM_TRY(query_limits(limits, parts_kernel<parts_pass::summarise, Rows, Ends, Step>));
  if constexpr (Rows::writes) {
    device_limits writing;
    WARPMEM_TRY(query_limits(writing, parts_kernel<parts_pass::write, Rows, Ends, Step>));
    limits.block_threads = min(limits.block_threads, writing.block_threads);
    limits.block_shared = min(limits.block_shared, writing.block_shared);
  }
  plan = plan_parts(parts_traits_of<Rows, Ends, Step>(), limits);
  return cudaSuccess;
}

// `Ends` is a cut_ends. There is at least one row.
template <class Rows, class Ends, class Step>
cudaError_t launch_cut_rows(const Rows& rows, const sequence_problem& problem, Ends ends, const Step& step,
                            char* scratch, cudaStream_t stream) {
  if constexpr (part_walker<Rows>::fits) {
    const scratch_layout layout = scratch_for<Rows, Ends, Step>(rows);
    parts_plan plan;
    if (layout.bytes != 0) WARPMEM_TRY((plan_parts_here<Rows, Ends, Step>(plan)));
    if (plan.warps != 0) {
      place_in_scratch(ends, layout, scratch);
      ends.queue.min_thread_row = plan.rule.min_thread_row;
      return launch_passes(rows, problem, plan, ends, step, stream);
    }
  }
  return launch_rows(rows, problem, ends, untabulated<Step>::of(step), stream);
}

// A step between the ends of rows. `Step` is as the caller gave it.
template <class Rows, class Ends, class Step>
struct row_walk {
  using binding = step_binding<Step, typename Rows::walker, typename Ends::state_type>;

  Rows rows;
  Ends ends;
  const Step& step;

  static constexpr bool check() { return binding::check(); }

  auto cutting_ends() const {
    return cut_ends<Rows, Ends, typename binding::algebra_type>{ends, binding::algebra(step)};
  }

  size_t scratch_bytes() const {
    if constexpr (binding::cuts) {
      return scratch_for<Rows, decltype(cutting_ends()), typename binding::step_type>(rows).bytes;
    } else {
      return 0;
    }
  }

  cudaError_t run(const sequence_problem& problem, [[maybe_unused]] char* scratch, cudaStream_t stream) const {
    if (rows.count == 0) return cudaSuccess;
    if constexpr (binding::cuts) {
      return launch_cut_rows(rows, problem, cutting_ends(), binding::step(step), scratch, stream);
    } else {
      return launch_rows(rows, problem, ends, step, stream);
    }
  }
};

template <class Rows, class Ends, class Step>
row_walk<Rows, Ends, Step> walk_of(const Rows& rows, const Ends& ends, const Step& step) {
  return {rows, ends, step};
}

}  // namespace detail
WARPMEM_NAMESPACE_END
