// The calls `fold` and `transduce`: their checks, and the choice among their kernels.
#pragma once

#include <warpmem/detail/parts/launch.cuh>

// GCC 12 drops the stores to a step that `scratch_bytes` never reads, and then warns that the step is uninitialised.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// A call whose types are right.
template <class Rows, class Walk>
class sequence_call {
  using kind = row_kind<Rows>;
  using rows_type = decltype(Walk::rows);
  using walker = typename rows_type::walker;

 public:
  static constexpr bool check() {
    constexpr bool whole_pieces = kind::word * walker::in_size % walker::unit == 0;
    static_assert(whole_pieces, "pieces<N>: N must divide an interleaved word's bytes");
    return whole_pieces && Walk::check();
  }

  Rows rows;
  layout out;  // the results of a fold, or the output of a transduce
  bool sizes_match;
  state_arrays states;
  Walk walk;

  size_t scratch_bytes() const {
    if constexpr (kind::word != 0) {
      return 0;
    } else {
      return walk.scratch_bytes();
    }
  }

  cudaError_t run(options how) const {
    if (!sizes_match || !states.are_valid(rows, out, used_scratch(how, scratch_bytes())) || !output_is_apart())
      return cudaErrorInvalidValue;
    if (kind::count(rows) == 0) return cudaSuccess;
    if constexpr (kind::word == 0) {
      const sequence_problem problem = problem_of(rows, walker::writes ? out : layout{}, how.stream);
      return with_scratch(how, scratch_bytes(), [&](char* memory) { return walk.run(problem, memory, how.stream); });
    } else if constexpr (Walk::binding::cuts) {
      return run_interleaved(walk.cutting_ends(), Walk::binding::step(walk.step), how.stream);
    } else {
      return run_interleaved(walk.ends, walk.step, how.stream);
    }
  }

 private:
  // A transduce's output may be its values.
  bool output_is_apart() const {
    const layout values = kind::values(rows);
    if (overlap(out, values) && !(walker::writes && coincide(out, values))) return false;
    return kind::all_tables(rows, [&](const layout& table) { return !overlap(out, table); });
  }

  template <class Ends, class Step>
  cudaError_t run_interleaved(const Ends& ends, const Step& step, cudaStream_t stream) const {
    const interleaved_arguments args{walk.rows.values, walk.rows.out, walk.rows.length, walk.rows.count};
    return launch_interleaved<walker, kind::word, rows_type::in_mark, rows_type::out_mark>(args, ends, step, stream);
  }
};

// `Out` is void for a fold.
template <class Out, cache_mark OutMark, class Rows, class Ends, class Step>
auto sequence_call_of(const Rows& rows, const layout& out, bool sizes_match, const Ends& ends, const Step& step) {
  using walk = walker<typename row_kind<Rows>::operand::value, Out, row_kind<Rows>::piece_bytes>;
  using kernel_rows_type = decltype(kernel_rows<walk, OutMark>(rows, out));
  return call_or_refusal(sequence_call<Rows, row_walk<kernel_rows_type, Ends, Step>>{
      rows,
      out,
      sizes_match,
      state_arrays(ends.init),
      {kernel_rows<walk, OutMark>(rows, walk::writes ? out : layout{}), ends, step}});
}

template <class Rows, class Init>
constexpr bool check_rows_and_init() {
  return row_kind<Rows>::check() && check_init<Init>();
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
    const auto target = writable(results);
    return sequence_call_of<void, cache_mark::none>(
        rows, describe(target), target.size() == row_kind<Rows>::count(rows),
        ends{static_cast<decltype(ends::init)>(init), finish, target.data()}, step);
  } else {
    return refused_call{};
  }
}

template <class Kind, class Out>
constexpr bool check_transduce_output() {
  static_assert(!Kind::anywhere, "transduce cannot take slices or picks, whose rows may overlap: use expand");
  constexpr bool shaped = Kind::anywhere || Kind::is_equal || !operand_of<Out>::is_rows;
  constexpr bool sized =
      Kind::piece_bytes == 0 || sizeof(typename operand_of<Out>::value) == sizeof(typename Kind::operand::value);
  static_assert(shaped, "transduce: for ragged and interleaved rows, out is a span that is indexed like the values");
  static_assert(sized, "transduce: with pieces<N>, input and output elements need one size");
  return !Kind::anywhere && shaped && sized;
}

template <class Rows, class Init, class Out>
constexpr bool check_transduce() {
  if constexpr (check_rows_and_init<Rows, Init>() && check_output<Out>() &&
                check_state<typename init_traits<Init>::state_type>()) {
    return check_transduce_output<row_kind<Rows>, Out>();
  } else {
    return false;
  }
}

template <class Rows, class Init, class Step, class Out>
auto transduce_call(Rows rows, Init init, const Step& step, Out out) {
  if constexpr (check_transduce<Rows, Init, Out>()) {
    using ends = row_ends<typename init_traits<Init>::state_type, is_per_row<Init>, no_finish, void>;
    layout arrays[] = {row_kind<Rows>::values(rows), describe(out)};
    const bool sizes_match = conform(arrays);
    return sequence_call_of<typename operand_of<Out>::value, operand_of<Out>::mark>(rows, arrays[1], sizes_match,
                                                                                    ends{init, {}, nullptr}, step);
  } else {
    return refused_call{};
  }
}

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
  [[nodiscard]] size_t scratch_bytes(Rows rows, Init init, Step step, Results results, stream_or_options = {}) const {
    return fold_call(rows, init, step, no_finish{}, results).scratch_bytes();
  }

  template <class Rows, class Init, class Step, class Finish, class Results, not_stream<Results> = 0>
  [[nodiscard]] size_t scratch_bytes(Rows rows, Init init, Step step, Finish finish, Results results,
                                     stream_or_options = {}) const {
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
  [[nodiscard]] size_t scratch_bytes(Rows rows, Init init, Step step, Out out, stream_or_options = {}) const {
    return transduce_call(rows, init, step, out).scratch_bytes();
  }
};

}  // namespace detail
WARPMEM_NAMESPACE_END

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic pop
#endif
