// The calls `fold` and `transduce`: their checks, and the choice among their kernels.
#pragma once

#include <warpmem/detail/host/row_source.cuh>
#include <warpmem/detail/parts/launch.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// A call whose types are right. `Out` is void for a fold.
template <class Source, class Out, cache_mark OutMark, class Ends, class Step>
class sequence_call {
  using walk = walker<typename Source::value, Out, Source::piece_bytes>;
  using rows_type = sequence_rows<walk, typename Source::offset, Source::mark, OutMark>;
  using binding = step_binding<Step, walk, typename Ends::state_type>;
  static constexpr bool is_interleaved = Source::word != 0;

 public:
  static constexpr bool check() {
    constexpr bool whole_pieces = Source::word * walk::in_size % walk::unit == 0;
    static_assert(whole_pieces, "pieces<N>: N must divide an interleaved word's bytes");
    return whole_pieces && binding::check();
  }

  Source in;
  layout out;  // the results of a fold, or the output of a transduce
  bool sizes_match;
  Ends ends;
  const Step& step;

  size_t scratch_bytes() const {
    if constexpr (binding::cuts && !is_interleaved) {
      return scratch_for<rows_type, decltype(cutting_ends()), typename binding::step_type>(rows()).bytes;
    } else {
      return 0;
    }
  }

  cudaError_t run(options how) const {
    // A call that needs no scratch memory leaves it alone, wherever it lies.
    const size_t needed = scratch_bytes();
    if (needed == 0) how.scratch = {};
    if (!how.scratch.empty() && how.scratch.size() < needed) return cudaErrorInvalidValue;
    if (!sizes_match || !arrays_are_valid(describe(how.scratch.first(min(how.scratch.size(), needed)))))
      return cudaErrorInvalidValue;
    if (in.count == 0) return cudaSuccess;
    if constexpr (binding::cuts) {
      return launch_kernels(cutting_ends(), binding::step(step), how);
    } else {
      return launch_kernels(ends, step, how);
    }
  }

 private:
  layout values_out() const { return walk::writes ? out : layout{}; }

  rows_type rows() const {
    return {{in.values.data, in.values.end()},
            values_out().data,
            in.count,
            reinterpret_cast<const typename Source::offset*>(in.offsets.data),
            in.length,
            in.values.pitch,
            values_out().pitch};
  }

  auto cutting_ends() const {
    return cut_ends<rows_type, Ends, typename binding::algebra_type>{ends, binding::algebra(step)};
  }

  // What is written overlaps nothing else, except that a transduce's output may be its values, and finals their starts.
  bool arrays_are_valid(const layout& scratch) const {
    layout starts, finals;
    if constexpr (is_per_row<decltype(ends.init)>) {
      starts = describe(ends.init.starts);
      finals = describe(ends.init.finals);
      if (starts.size() != in.count || (ends.init.keeps_finals && finals.size() != in.count)) return false;
    }
    const layout arrays[] = {in.values, in.offsets, starts, finals, out};
    for (const layout& array : arrays) {
      if (!array.valid || !scratch.valid || overlap(array, scratch)) return false;
    }
    if (overlap(out, in.values) && !(walk::writes && coincide(out, in.values))) return false;
    if (overlap(finals, starts) && !coincide(finals, starts)) return false;
    return !(overlap(out, in.offsets) || overlap(out, starts) || overlap(out, finals) || overlap(finals, in.values) ||
             overlap(finals, in.offsets));
  }

  template <class KernelEnds, class KernelStep>
  cudaError_t launch_kernels(const KernelEnds& kernel_ends, const KernelStep& kernel_step, options how) const {
    if constexpr (is_interleaved) {
      const interleaved_arguments args{rows().values, values_out().data, in.length, in.count};
      return launch_interleaved<walk, Source::word, Source::mark, OutMark>(args, kernel_ends, kernel_step, how.stream);
    } else {
      const layout arrays[] = {in.values, in.offsets, values_out()};
      const sequence_problem problem{in.count, in.length, in.values.pitch, in.values.dense() && values_out().dense(),
                                     !under_window(arrays, how.stream)};
      if constexpr (binding::cuts) {
        return launch_cut_rows(rows(), problem, kernel_ends, kernel_step, how);
      } else {
        return launch_rows(rows(), problem, kernel_ends, kernel_step, how.stream);
      }
    }
  }
};

// A call whose types are wrong, and have failed a static_assert.
struct refused_call {
  static size_t scratch_bytes() { return 0; }
  static cudaError_t run(options) { return cudaErrorInvalidValue; }
};

template <class Call>
auto call_or_refusal(const Call& call) {
  if constexpr (Call::check()) {
    return call;
  } else {
    return refused_call{};
  }
}

template <class Rows, class Init>
constexpr bool check_rows_and_init() {
  static_assert(!span_traits<Init>::is_span, "init is one value for all rows: for one a row, write per_row(starts)");
  return bare_rows<Rows>::check() && !span_traits<Init>::is_span;
}

template <class State>
constexpr bool check_state() {
  return check_element<State>() && is_bitwise_copyable<State>::value;
}

// Without `finish`, the state has the results' type.
template <class Init, class Finish, class Results>
using fold_state = cuda::std::conditional_t<cuda::std::is_same_v<Finish, no_finish>, value_of<Results>,
                                            typename init_traits<Init>::state_type>;

template <class Rows, class Init, class Finish, class Results>
constexpr bool check_fold() {
  using state = fold_state<Init, Finish, Results>;
  constexpr bool arrays = check_rows_and_init<Rows, Init>() && check_span<Results>() &&
                          check_output<span<typename span_traits<Results>::element>>();
  constexpr bool same = !is_per_row<Init> || cuda::std::is_same_v<typename init_traits<Init>::state_type, state>;
  constexpr bool converts = is_per_row<Init> || cuda::std::is_convertible_v<Init, state>;
  static_assert(!arrays || same, "fold: without finish, per_row's states and the results need one type");
  static_assert(!arrays || converts, "fold: without finish, init must convert to the results' type");
  return arrays && same && converts && check_state<state>();
}

template <class Rows, class Init, class Step, class Finish, class Results>
auto fold_call(Rows rows, Init init, const Step& step, Finish finish, Results results) {
  if constexpr (check_fold<Rows, Init, Finish, Results>()) {
    using ends = row_ends<fold_state<Init, Finish, Results>, is_per_row<Init>, Finish, value_of<Results>>;
    const auto in = source_of(rows);
    const auto target = writable(results);
    return call_or_refusal(sequence_call<cuda::std::decay_t<decltype(in)>, void, cache_mark::none, ends, Step>{
        in,
        describe(target),
        target.size() == in.count,
        {static_cast<decltype(ends::init)>(init), finish, target.data()},
        step});
  } else {
    return refused_call{};
  }
}

template <class Source, class Out>
constexpr bool check_transduce_output() {
  constexpr bool shaped = Source::is_equal || !operand_of<Out>::is_rows;
  constexpr bool sized =
      Source::piece_bytes == 0 || sizeof(typename operand_of<Out>::value) == sizeof(typename Source::value);
  static_assert(shaped, "transduce: for ragged and interleaved rows, out is a span that is indexed like the values");
  static_assert(sized, "transduce: with pieces<N>, input and output elements need one size");
  return shaped && sized;
}

template <class Rows, class Init, class Out>
constexpr bool check_transduce() {
  if constexpr (check_rows_and_init<Rows, Init>() && check_output<Out>() &&
                check_state<typename init_traits<Init>::state_type>()) {
    // With a local alias for the source's type, nvcc 12.4 hands the host compiler some other type.
    return check_transduce_output<decltype(source_of(cuda::std::declval<Rows>())), Out>();
  } else {
    return false;
  }
}

template <class Rows, class Init, class Step, class Out>
auto transduce_call(Rows rows, Init init, const Step& step, Out out) {
  if constexpr (check_transduce<Rows, Init, Out>()) {
    using ends = row_ends<typename init_traits<Init>::state_type, is_per_row<Init>, no_finish, void>;
    const auto in = source_of(rows);
    layout arrays[] = {in.values, describe(out)};
    const bool sizes_match = conform(arrays);
    return call_or_refusal(
        sequence_call<cuda::std::decay_t<decltype(in)>, typename operand_of<Out>::value, operand_of<Out>::mark, ends,
                      Step>{in, arrays[1], sizes_match, {init, {}, nullptr}, step});
  } else {
    return refused_call{};
  }
}

// Keeps options or a stream, even one written as 0, from being taken for `results`.
template <class T>
using not_stream = cuda::std::enable_if_t<!cuda::std::is_convertible_v<T, cudaStream_t> &&
                                              !cuda::std::is_integral_v<T> && !cuda::std::is_same_v<T, options>,
                                          int>;

// The last argument of `scratch_bytes`, which does not matter.
struct any_options {
  any_options() = default;
  any_options(options) {}
  any_options(cudaStream_t) {}
};

struct fold_function {
  template <class Rows, class Init, class Step, class Results>
  [[nodiscard]] cudaError_t operator()(Rows rows, Init init, Step step, Results results,
                                       cudaStream_t stream = nullptr) const {
    return fold_call(rows, init, step, no_finish{}, results).run({stream});
  }

  template <class Rows, class Init, class Step, class Results>
  [[nodiscard]] cudaError_t operator()(Rows rows, Init init, Step step, Results results, options how) const {
    return fold_call(rows, init, step, no_finish{}, results).run(how);
  }

  template <class Rows, class Init, class Step, class Finish, class Results, not_stream<Results> = 0>
  [[nodiscard]] cudaError_t operator()(Rows rows, Init init, Step step, Finish finish, Results results,
                                       cudaStream_t stream = nullptr) const {
    return fold_call(rows, init, step, finish, results).run({stream});
  }

  template <class Rows, class Init, class Step, class Finish, class Results>
  [[nodiscard]] cudaError_t operator()(Rows rows, Init init, Step step, Finish finish, Results results,
                                       options how) const {
    return fold_call(rows, init, step, finish, results).run(how);
  }

  template <class Rows, class Init, class Step, class Results>
  [[nodiscard]] size_t scratch_bytes(Rows rows, Init init, Step step, Results results, any_options = {}) const {
    return fold_call(rows, init, step, no_finish{}, results).scratch_bytes();
  }

  template <class Rows, class Init, class Step, class Finish, class Results, not_stream<Results> = 0>
  [[nodiscard]] size_t scratch_bytes(Rows rows, Init init, Step step, Finish finish, Results results,
                                     any_options = {}) const {
    return fold_call(rows, init, step, finish, results).scratch_bytes();
  }
};

struct transduce_function {
  template <class Rows, class Init, class Step, class Out>
  [[nodiscard]] cudaError_t operator()(Rows rows, Init init, Step step, Out out, cudaStream_t stream = nullptr) const {
    return transduce_call(rows, init, step, out).run({stream});
  }

  template <class Rows, class Init, class Step, class Out>
  [[nodiscard]] cudaError_t operator()(Rows rows, Init init, Step step, Out out, options how) const {
    return transduce_call(rows, init, step, out).run(how);
  }

  template <class Rows, class Init, class Step, class Out>
  [[nodiscard]] size_t scratch_bytes(Rows rows, Init init, Step step, Out out, any_options = {}) const {
    return transduce_call(rows, init, step, out).scratch_bytes();
  }
};

}  // namespace detail
WARPMEM_NAMESPACE_END
