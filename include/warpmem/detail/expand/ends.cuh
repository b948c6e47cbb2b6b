// The ends of the rows of a `measure` and an `expand`. To the kernels, both are folds whose state holds a sink.
#pragma once

#include <warpmem/detail/expand/sinks.cuh>
#include <warpmem/detail/parts/finite_table.cuh>
#include <warpmem/detail/scan/kernel.cuh>
#include <warpmem/detail/sequence/row_ends.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// `States` is 0 unless the step is `finite`.
template <call Call, class State, bool PerRow, class Finish, int States>
struct emitting_ends {
  row_ends<State, PerRow, no_finish, void> states;
  Finish finisher;

  template <class Walker, class Step>
  static WARPMEM_DEVICE constexpr bool check() {
    using own = typename untabulated<Step>::type;
    using ready = staged_type<own>;
    using put = putter<put_counter>;
    static_assert(!has_done<own, State> || has_done<ready, State>,
                  "a step whose stage() returns another must declare done() on that one");
    constexpr bool steps = [] {
      if constexpr (Walker::piece_bytes != 0) {
        return cuda::std::is_invocable_v<ready&, State&, const piece<Walker::piece_bytes>&, const int&, put>;
      } else {
        return cuda::std::is_invocable_v<ready&, State&, const typename Walker::input&, put>;
      }
    }();
    static_assert(steps,
                  "measure and expand: step must take (state&, element, put), with put's type a template parameter or "
                  "auto; with pieces<N> it takes (state&, piece<N>, count, put)");
    constexpr bool finishes =
        cuda::std::disjunction_v<cuda::std::is_same<Finish, no_finish>, cuda::std::is_invocable<Finish&, State&, put>>;
    static_assert(finishes, "measure and expand: finish must take (state&, put)");
    return steps && finishes;
  }

  template <class Step>
  static WARPMEM_DEVICE emitting_step<Step, States> adapt(Step& step) {
    return {step};
  }

  static WARPMEM_DEVICE bool defer(size_t /*row*/, size_t /*length*/) { return false; }

  template <class Sink>
  WARPMEM_DEVICE emitting<State, Sink> open(size_t row, Sink sink) const {
    const State state = states.start(row);
    if constexpr (States != 0) require_finite<Call>(static_cast<unsigned long long>(state) < States);
    return {state, sink, false};
  }

  // Returns the sink, after `finish` has put what it has.
  template <class Sink>
  WARPMEM_DEVICE Sink close(size_t row, emitting<State, Sink> now) const {
    if constexpr (States != 0) require_finite<Call>(!now.out_of_range);
    if constexpr (!cuda::std::is_same_v<Finish, no_finish>) {
      Finish call = finisher;
      with_put(now.sink, [&](auto put) { call(now.state, put); });
    }
    if constexpr (Call == call::expand) states.finish(row, now.state, 0);
    return now.sink;
  }
};

// Leaves each row's length where its end will be.
template <class Offset, class State, bool PerRow, class Finish, int States>
struct measure_ends : emitting_ends<call::measure, State, PerRow, Finish, States> {
  using state_type = emitting<State, count_sink>;

  Offset* offsets;

  WARPMEM_DEVICE state_type start(size_t row) const { return this->open(row, count_sink{}); }

  WARPMEM_DEVICE void finish(size_t row, const state_type& now, size_t) const {
    const size_t length = this->close(row, now).count();
    require_row<call::measure>(length <= max_measured_row<Offset>, row_faults::total);
    offsets[row + 1] = static_cast<Offset>(length);
  }
};

template <class Target, class State, bool PerRow, class Finish, int States>
struct expand_ends : emitting_ends<call::expand, State, PerRow, Finish, States> {
  using out = typename Target::value;
  using state_type = emitting<State, global_sink<out>>;

  Target target;

  WARPMEM_DEVICE state_type start(size_t row) const { return this->open(row, target.sink(row)); }
  WARPMEM_DEVICE void finish(size_t row, const state_type& now, size_t) const { this->close(row, now).require_full(); }

  // The ends of rows whose outputs go to a buffer.
  struct buffered {
    using state_type = emitting<State, shared_sink<out>>;

    const expand_ends& all;
    size_t first;
    unsigned buffer;
    const unsigned short* bounds;

    static WARPMEM_DEVICE bool defer(size_t, size_t) { return false; }

    WARPMEM_DEVICE state_type start(size_t row) const {
      const unsigned short* const own = bounds + static_cast<unsigned>(row - first);
      return all.open(row, shared_sink<out>::between(buffer + own[0], buffer + own[1]));
    }

    WARPMEM_DEVICE void finish(size_t row, const state_type& now, size_t) const { all.close(row, now).require_full(); }
  };

  // Row `first + i` has the bytes of `buffer` from `bounds[i]` up to the next.
  WARPMEM_DEVICE buffered in_tile(size_t first, unsigned buffer, const unsigned short* bounds) const {
    return {*this, first, buffer, bounds};
  }
};

}  // namespace detail
WARPMEM_NAMESPACE_END
