// A warp's walk along one sequence a lane.
#pragma once

#include <cooperative_groups.h>

#include <warpmem/detail/walk/rounds.cuh>

WARPMEM_NAMESPACE_BEGIN

// For both functions here:
// - All lanes of the warp call it together, each with its own row, which may be empty. The last warp of a block may be
//   short.
// - Rows are in global memory, aligned for their elements, and no byte outside them is touched.
// - `step` is called once for each element, in order, and calls no collectives.
// - It synchronises the warp, and leaves `storage` free for the next call. Each warp needs its own storage.
template <class In, class Out = In>
class warp_sequences {
  static_assert(detail::check_element<In>() && detail::check_element<Out>());
  template <class Made, class Source = span<In>, class Target = span<Out>>
  using engine = detail::rounds<detail::walker<In, Made, 0>, detail::mark_of<Source>, detail::mark_of<Target>>;
  static_assert(engine<Out>::fits, "warp_sequences: these elements are too large to stage: use reader and writer");

 public:
  struct alignas(16) storage {
    char bytes[detail::max(engine<void>::shared_bytes(engine<void>::usual_words),
                           engine<Out>::shared_bytes(engine<Out>::usual_words))];
  };

  // state = step(state, value) for each value of `row`, or until `step.done(state)`. Returns the last state.
  template <class Parent, class Row, class State, class Step>
  static WARPMEM_DEVICE State fold(const cooperative_groups::thread_block_tile<32, Parent>&, storage& shared, Row row,
                                   State state, Step step) {
    return run<engine<void, Row>>(shared, detail::unmarked(row), nullptr, state, step);
  }

  // out[i] = step(state&, row[i]). Returns the last state. `out` may be exactly `row`; an `out` shorter than `row` is a
  // device assertion.
  template <class Parent, class Row, class Target, class State, class Step>
  static WARPMEM_DEVICE State transduce(const cooperative_groups::thread_block_tile<32, Parent>&, storage& shared,
                                        Row row, State state, Step step, Target out) {
    const span<const In> values = detail::unmarked(row);
    const span<Out> target = detail::writable(out);
    WARPMEM_REQUIRE(values.size() <= target.size(), "warpmem::warp_sequences::transduce",
                    "the output is shorter than the row");
    return run<engine<Out, Row, Target>>(shared, values, detail::bytes_of(target.data()), state, step);
  }

 private:
  template <class Engine, class State, class Step>
  static WARPMEM_DEVICE State run(storage& shared, span<const In> values, char* out, const State& start, Step& step) {
    const detail::thread_group warp = detail::this_warp();
    detail::row_rest row{detail::bytes_of(values.data()), out, values.size_bytes()};
    detail::uninitialized<State> state;
    state.set(start);
    detail::tile_copier copier(false);  // a barrier for bulk copies could not outlast the call
    if constexpr (Engine::walker::template check<Step, State>()) {
      Engine::run(warp, copier, {detail::shared_address(shared.bytes), Engine::usual_words}, detail::range_of(values),
                  row, step, state);
    }
    return state.value;
  }
};

WARPMEM_NAMESPACE_END
