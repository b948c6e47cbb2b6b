// The calls `measure` and `expand`: their checks and launches.
#pragma once

#include <warpmem/detail/expand/ends.cuh>
#include <warpmem/detail/expand/parts.cuh>
#include <warpmem/detail/expand/rounds.cuh>
#include <warpmem/detail/parts/launch.cuh>
#include <warpmem/detail/scan/launch.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

template <class Step>
inline constexpr int finite_states = 0;
template <int States, class Step>
inline constexpr int finite_states<finite_step<States, Step>> = States;

template <class Step>
inline constexpr bool is_combining = false;
template <class Step, class Identity, class Combine>
inline constexpr bool is_combining<combining_step<Step, Identity, Combine>> = true;

template <int States, class Step, class Walker, class State, class Sink>
struct step_binding<finite_step<States, Step>, Walker, emitting<State, Sink>> {
  using given = finite_step<States, Step>;
  using step_type = tabulator<States, putting_walker<Walker>, State, Step>;
  using algebra_type = counted_algebra<States, Walker::caller>;
  static constexpr bool cuts = true;

  static constexpr bool check() { return check_finite<States, Walker::unit, State>(); }
  static step_type step(const given& all) { return {all.step}; }
  static algebra_type algebra(const given&) { return {}; }
};

template <class Rows, class Init, class Step>
constexpr bool check_emitting() {
  static_assert(!is_combining<Step>, "measure and expand take a plain or a finite step, and no combining one");
  return !is_combining<Step> && check_located<Rows>() && check_init<Init>() &&
         check_state<typename init_traits<Init>::state_type>();
}

template <call Call, class Rows>
using reader_of = walker<typename row_kind<Rows>::operand::value, void, row_kind<Rows>::piece_bytes, Call>;

struct no_walk {
  static constexpr bool check() { return true; }
  static size_t scratch_bytes() { return 0; }
};

// `Walk` leaves the lengths in the offsets. With `no_walk` they are the rows' own.
template <class Rows, class Offset, class Walk>
struct measure_call {
  Rows rows;
  layout offsets;
  state_arrays states;
  Walk walk;

  static constexpr bool check() { return Walk::check(); }

  // The walk and the scan use the same memory in turn.
  size_t scratch_bytes() const { return max(walk.scratch_bytes(), offsets_scratch_bytes(row_kind<Rows>::count(rows))); }

  cudaError_t run(options how) const {
    const size_t count = row_kind<Rows>::count(rows);
    const layout scratch = used_scratch(how, scratch_bytes());
    if (offsets.size() != count + 1 || !states.are_valid(rows, offsets, scratch)) return cudaErrorInvalidValue;
    if (!rows_avoid(rows, offsets)) return cudaErrorInvalidValue;
    auto* const ends = reinterpret_cast<Offset*>(offsets.data);
    return with_scratch(how, scratch_bytes(), [&](char* memory) {
      if constexpr (cuda::std::is_same_v<Walk, no_walk>) {
        return launch_offsets(row_kind<Rows>::locator(rows), count, ends, memory, how.stream);
      } else {
        WARPMEM_TRY(walk.run(problem_of(rows, {}, how.stream), memory, how.stream));
        return launch_offsets(length_locator<Offset>{ends}, count, ends, memory, how.stream);
      }
    });
  }
};

template <class Offsets>
constexpr bool check_new_offsets() {
  return check_offsets<Offsets>() && check_output<span<typename span_traits<Offsets>::element>>();
}

class measure_function {
  template <class Rows, class Offsets>
  static auto make(const Rows& rows, Offsets offsets) {
    if constexpr (check_located<Rows>() && check_new_offsets<Offsets>()) {
      return measure_call<Rows, value_of<Offsets>, no_walk>{rows, describe(offsets), {}, {}};
    } else {
      return refused_call{};
    }
  }

  template <class Rows, class Init, class Step, class Finish, class Offsets>
  static auto make(const Rows& rows, Init init, const Step& step, Finish finish, Offsets offsets) {
    if constexpr (check_emitting<Rows, Init, Step>() && check_new_offsets<Offsets>()) {
      using ends = measure_ends<value_of<Offsets>, typename init_traits<Init>::state_type, is_per_row<Init>, Finish,
                                finite_states<Step>>;
      return make_call<value_of<Offsets>>(
          rows, describe(offsets), state_arrays(init),
          walk_of(kernel_rows<reader_of<call::measure, Rows>, cache_mark::none>(rows, {}),
                  ends{{{init, {}, nullptr}, finish}, unmarked(offsets).data()}, step));
    } else {
      return refused_call{};
    }
  }

  template <class Offset, class Rows, class Walk>
  static auto make_call(const Rows& rows, const layout& offsets, const state_arrays& states, const Walk& walk) {
    return call_or_refusal(measure_call<Rows, Offset, Walk>{rows, offsets, states, walk});
  }

 public:
  template <class Rows, class Offsets>
  [[nodiscard]] cudaError_t operator()(Rows rows, Offsets offsets, stream_or_options how = {}) const {
    return make(rows, offsets).run(how);
  }

  template <class Rows, class Init, class Step, class Offsets>
  [[nodiscard]] cudaError_t operator()(Rows rows, Init init, Step step, Offsets offsets,
                                       stream_or_options how = {}) const {
    return make(rows, init, step, no_finish{}, offsets).run(how);
  }

  template <class Rows, class Init, class Step, class Finish, class Offsets, not_stream<Offsets> = 0>
  [[nodiscard]] cudaError_t operator()(Rows rows, Init init, Step step, Finish finish, Offsets offsets,
                                       stream_or_options how = {}) const {
    return make(rows, init, step, finish, offsets).run(how);
  }

  template <class Rows, class Offsets>
  [[nodiscard]] size_t scratch_bytes(Rows rows, Offsets offsets, stream_or_options = {}) const {
    return make(rows, offsets).scratch_bytes();
  }

  template <class Rows, class Init, class Step, class Offsets>
  [[nodiscard]] size_t scratch_bytes(Rows rows, Init init, Step step, Offsets offsets, stream_or_options = {}) const {
    return make(rows, init, step, no_finish{}, offsets).scratch_bytes();
  }

  template <class Rows, class Init, class Step, class Finish, class Offsets, not_stream<Offsets> = 0>
  [[nodiscard]] size_t scratch_bytes(Rows rows, Init init, Step step, Finish finish, Offsets offsets,
                                     stream_or_options = {}) const {
    return make(rows, init, step, finish, offsets).scratch_bytes();
  }
};

template <class Rows, class Out, class Walk>
struct expand_call {
  Rows rows;
  Out out;
  state_arrays states;
  Walk walk;

  static constexpr bool check() { return Walk::check(); }
  size_t scratch_bytes() const { return walk.scratch_bytes(); }

  cudaError_t run(options how) const {
    const layout values = row_kind<Out>::values(out), scratch = used_scratch(how, scratch_bytes());
    const auto is_unwritten = [&](const layout& offsets) {
      return offsets.valid && !overlap(offsets, values) && !overlap(offsets, scratch) &&
             !overlap(offsets, states.finals);
    };
    if (row_kind<Out>::count(out) != row_kind<Rows>::count(rows) || !states.are_valid(rows, values, scratch) ||
        !rows_avoid(rows, values) || !row_kind<Out>::all_tables(out, is_unwritten)) {
      return cudaErrorInvalidValue;
    }
    sequence_problem problem = problem_of(rows, values, how.stream, true);
    problem.out_bytes = values.row_bytes();
    return with_scratch(how, scratch_bytes(), [&](char* memory) { return walk.run(problem, memory, how.stream); });
  }
};

template <class Out>
constexpr bool check_expanded() {
  using kind = row_kind<Out>;
  constexpr bool is_ragged = !cuda::std::is_void_v<typename kind::offset> && kind::piece_bytes == 0;
  static_assert(is_ragged, "expand writes to ragged(out, offsets), with the offsets that measure gave");
  if constexpr (is_ragged) {
    return kind::check() && check_writable<typename kind::operand>();
  } else {
    return false;
  }
}

class expand_function {
  template <class Rows, class Init, class Step, class Finish, class Out>
  static auto make(const Rows& rows, Init init, const Step& step, Finish finish, const Out& out) {
    if constexpr (check_emitting<Rows, Init, Step>() && check_expanded<Out>()) {
      using kind = row_kind<Out>;
      using target = expand_target<typename kind::operand::value, typename kind::offset, kind::operand::mark>;
      using ends =
          expand_ends<target, typename init_traits<Init>::state_type, is_per_row<Init>, Finish, finite_states<Step>>;
      const target to{kind::values(out).data, kind::locator(out)};
      return make_call(rows, out, state_arrays(init),
                       walk_of(placed_rows_of<reader_of<call::expand, Rows>>(rows, to),
                               ends{{{init, {}, nullptr}, finish}, to}, step));
    } else {
      return refused_call{};
    }
  }

  template <class Rows, class Out, class Walk>
  static auto make_call(const Rows& rows, const Out& out, const state_arrays& states, const Walk& walk) {
    return call_or_refusal(expand_call<Rows, Out, Walk>{rows, out, states, walk});
  }

 public:
  template <class Rows, class Init, class Step, class Out>
  [[nodiscard]] cudaError_t operator()(Rows rows, Init init, Step step, Out out, stream_or_options how = {}) const {
    return make(rows, init, step, no_finish{}, out).run(how);
  }

  template <class Rows, class Init, class Step, class Finish, class Out, not_stream<Out> = 0>
  [[nodiscard]] cudaError_t operator()(Rows rows, Init init, Step step, Finish finish, Out out,
                                       stream_or_options how = {}) const {
    return make(rows, init, step, finish, out).run(how);
  }

  template <class Rows, class Init, class Step, class Out>
  [[nodiscard]] size_t scratch_bytes(Rows rows, Init init, Step step, Out out, stream_or_options = {}) const {
    return make(rows, init, step, no_finish{}, out).scratch_bytes();
  }

  template <class Rows, class Init, class Step, class Finish, class Out, not_stream<Out> = 0>
  [[nodiscard]] size_t scratch_bytes(Rows rows, Init init, Step step, Finish finish, Out out,
                                     stream_or_options = {}) const {
    return make(rows, init, step, finish, out).scratch_bytes();
  }
};

}  // namespace detail
WARPMEM_NAMESPACE_END
