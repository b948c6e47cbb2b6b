// The calls `split` and `filter`: their checks and launches.
#pragma once

#include <warpmem/detail/host/row_kinds.cuh>
#include <warpmem/detail/scan/launch.cuh>
#include <warpmem/detail/select/filter.cuh>
#include <warpmem/detail/select/split.cuh>
#include <warpmem/device/steps.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

template <class Count>
constexpr bool check_count() {
  using element = typename span_traits<Count>::element;
  constexpr bool counts = cuda::std::is_unsigned_v<element> && !cuda::std::is_const_v<element> && sizeof(element) == 8;
  static_assert(counts, "count must be a span of one size_t that the device can write");
  return counts;
}

// The arrays of a call.
struct selection {
  layout in, out, count;

  bool is_valid(const layout& scratch) const {
    const layout arrays[] = {in, out, count, scratch};
    for (const layout& array : arrays) {
      for (const layout* other = arrays; other != &array; ++other) {
        if (overlap(array, *other)) return false;
      }
      if (!array.valid) return false;
    }
    return count.size() == 1;
  }

  size_t* counter() const { return reinterpret_cast<size_t*>(count.data); }

  marked_tiles tiles(bool by_words, unsigned places) const {
    return {in.size(), by_words ? misalignment(in.data, 16) / static_cast<unsigned>(in.element) : 0, places};
  }

  // The most tiles, wherever the input lies.
  size_t max_tiles(unsigned places) const { return ceil_div(in.size() + 15, places); }
};

template <class In, cache_mark OutMark, class Keep>
struct filter_call {
  using shape = filter_tile<In, Keep>;

  selection arrays;
  const Keep& keep;

  size_t scratch_bytes() const { return scratch_planner::bytes_for(tile_sums_bytes(arrays.max_tiles(shape::places))); }

  cudaError_t run(options how) const {
    if (!arrays.is_valid(used_scratch(how, scratch_bytes()))) return cudaErrorInvalidValue;
    if (arrays.in.size() == 0) return cudaMemsetAsync(arrays.counter(), 0, sizeof(size_t), how.stream);
    const marked_tiles tiles = arrays.tiles(shape::by_words, shape::places);
    const layout input[] = {arrays.in};
    return with_scratch(how, scratch_bytes(), [&](char* scratch) {
      return with_tile_sums(tiles.tiles(), scratch, how.stream, [&](tile_sums sums) {
        return launch(filter_kernel<In, OutMark, Keep>, {tiles.tiles(), select_tuning::threads, shape::shared_bytes},
                      how.stream, keep,
                      {{arrays.in.data, arrays.in.end()},
                       arrays.out.data,
                       arrays.out.size(),
                       arrays.counter(),
                       tiles,
                       sums,
                       !under_window(input, how.stream)});
      });
    });
  }
};

template <class In, class Out, class Count>
constexpr bool check_filter() {
  constexpr bool records = !operand_of<In>::is_rows && !operand_of<Out>::is_rows;
  static_assert(records, "filter takes spans of records: for rows, filter an iota and pick by the result");
  constexpr bool arrays = records && check_input<In, true>() && check_output<Out>();
  constexpr bool same = cuda::std::is_same_v<typename operand_of<In>::value, typename operand_of<Out>::value>;
  static_assert(!arrays || same, "filter needs one element type on both sides");
  return arrays && same && check_count<Count>();
}

class filter_function {
  template <class In, class Keep, class Out, class Count>
  static auto call(In in, const Keep& keep, Out out, Count count) {
    if constexpr (check_filter<In, Out, Count>()) {
      return filter_call<typename operand_of<In>::for_kernel, operand_of<Out>::mark, Keep>{
          {describe(in), describe(out), describe(count)}, keep};
    } else {
      return refused_call{};
    }
  }

 public:
  template <class In, class Keep, class Out, class Count>
  [[nodiscard]] cudaError_t operator()(In in, Keep keep, Out out, Count count, stream_or_options how = {}) const {
    return call(in, keep, out, count).run(how);
  }

  template <class In, class Keep, class Out, class Count>
  [[nodiscard]] size_t scratch_bytes(In in, Keep keep, Out out, Count count, stream_or_options = {}) const {
    return call(in, keep, out, count).scratch_bytes();
  }
};

template <class T, cache_mark Mark, class Offset, class IsEnd>
struct predicate_splitter {
  const IsEnd& is_end;

  static size_t scratch_bytes(const selection& arrays) {
    return scratch_planner::bytes_for(tile_sums_bytes(arrays.max_tiles(split_places<T>)));
  }

  cudaError_t run(const selection& arrays, split_arguments<Offset> args, char* scratch, cudaStream_t stream) const {
    args.tiles = arrays.tiles(marked_by_words<T>, split_places<T>);
    return with_tile_sums(args.tiles.tiles(), scratch, stream, [&](tile_sums sums) {
      args.sums = sums;
      return launch(split_kernel<T, Mark, Offset, IsEnd>,
                    {args.tiles.tiles(), select_tuning::threads, stage_bytes<IsEnd> + split_list_bytes}, stream, is_end,
                    args);
    });
  }
};

template <int States, class T, cache_mark Mark, class Offset, class State, class Step>
struct finite_splitter {
  using tabulated = tabulator<States, ending_walker<States, T>, State, Step>;
  static constexpr unsigned threads = select_tuning::finite_threads, places_per_word = 16 * threads;
  static constexpr size_t tile_bytes = sizeof(posted_word) + tile_states<States>::tile_bytes;

  State init;
  const Step& step;

  // The counter of tiles, the sums, and the states.
  static size_t zeroed_bytes(size_t tiles) { return sizeof(posted_word) + tiles * tile_bytes; }

  static size_t scratch_bytes(const selection& arrays) {
    return scratch_planner::bytes_for(zeroed_bytes(arrays.max_tiles(select_tuning::min_slice_words * places_per_word)));
  }

  cudaError_t run(const selection& arrays, split_arguments<Offset> args, char* scratch, cudaStream_t stream) const {
    const auto kernel = finite_split_kernel<States, T, Mark, Offset, State, Step>;
    device_limits limits;
    WARPMEM_TRY(query_limits(limits, kernel));
    const auto shared = [](unsigned words) {
      return stage_bytes<tabulated> + finite_split_bytes(words * places_per_word);
    };
    unsigned words = select_tuning::max_slice_words;
    while (words > select_tuning::min_slice_words && shared(words) > limits.block_shared) words -= 2;
    args.tiles = arrays.tiles(true, words * places_per_word);
    const size_t tiles = args.tiles.tiles();
    const size_t resident = max<size_t>(limits.multiprocessor_shared / (shared(words) + limits.block_overhead), 1);
    WARPMEM_TRY(cudaMemsetAsync(scratch, 0, zeroed_bytes(tiles), stream));
    args.sums = tile_sums(scratch + sizeof(posted_word));
    const layout input[] = {arrays.in};
    return launch(kernel, {min(tiles, resident * limits.multiprocessors), threads, shared(words)}, stream, {step}, init,
                  args, tile_states<States>(scratch + (tiles + 1) * sizeof(posted_word)),
                  reinterpret_cast<unsigned*>(scratch), !under_window(input, stream));
  }
};

template <class Offset, class Splitter>
struct split_call {
  selection arrays;
  Splitter splitter;

  size_t scratch_bytes() const { return arrays.in.size() == 0 ? 0 : Splitter::scratch_bytes(arrays); }

  cudaError_t run(options how) const {
    if (!arrays.is_valid(used_scratch(how, scratch_bytes())) || arrays.in.size() > max_value<Offset>)
      return cudaErrorInvalidValue;
    if (arrays.in.size() == 0) {
      if (arrays.out.size() != 0) WARPMEM_TRY(cudaMemsetAsync(arrays.out.data, 0, sizeof(Offset), how.stream));
      return cudaMemsetAsync(arrays.counter(), 0, sizeof(size_t), how.stream);
    }
    const split_arguments<Offset> args{{arrays.in.data, arrays.in.end()},
                                       reinterpret_cast<Offset*>(arrays.out.data),
                                       arrays.out.size(),
                                       arrays.counter(),
                                       {},
                                       tile_sums(nullptr)};
    return with_scratch(how, scratch_bytes(),
                        [&](char* scratch) { return splitter.run(arrays, args, scratch, how.stream); });
  }
};

template <class Values, class Offsets, class Count>
constexpr bool check_split() {
  return check_span<Values>() && check_offsets<Offsets>() &&
         check_output<span<typename span_traits<Offsets>::element>>() && check_count<Count>();
}

class split_function {
  template <class Values, class IsEnd, class Offsets, class Count>
  static auto call(Values values, const IsEnd& is_end, Offsets offsets, Count count) {
    if constexpr (check_split<Values, Offsets, Count>()) {
      using splitter = predicate_splitter<value_of<Values>, mark_of<Values>, value_of<Offsets>, IsEnd>;
      return split_call<value_of<Offsets>, splitter>{{describe(values), describe(offsets), describe(count)}, {is_end}};
    } else {
      return refused_call{};
    }
  }

  template <class Values, class State, int States, class Step, class Offsets, class Count>
  static auto call(Values values, State init, const finite_step<States, Step>& step, Offsets offsets, Count count) {
    if constexpr (check_split<Values, Offsets, Count>() && check_finite<States, sizeof(value_of<Values>), State>()) {
      using splitter = finite_splitter<States, value_of<Values>, mark_of<Values>, value_of<Offsets>, State, Step>;
      return split_call<value_of<Offsets>, splitter>{{describe(values), describe(offsets), describe(count)},
                                                     {init, step.step}};
    } else {
      return refused_call{};
    }
  }

  template <class Values, class State, class Step, class Offsets, class Count>
  static refused_call call(Values, State, const Step&, Offsets, Count) {
    static_assert(sizeof(Step) == 0, "split: a step with a state must be given as finite<States>(step)");
    return {};
  }

 public:
  template <class Values, class IsEnd, class Offsets, class Count>
  [[nodiscard]] cudaError_t operator()(Values values, IsEnd is_end, Offsets offsets, Count count,
                                       stream_or_options how = {}) const {
    return call(values, is_end, offsets, count).run(how);
  }

  template <class Values, class State, class Step, class Offsets, class Count, not_stream<Count> = 0>
  [[nodiscard]] cudaError_t operator()(Values values, State init, Step step, Offsets offsets, Count count,
                                       stream_or_options how = {}) const {
    return call(values, init, step, offsets, count).run(how);
  }

  template <class Values, class IsEnd, class Offsets, class Count>
  [[nodiscard]] size_t scratch_bytes(Values values, IsEnd is_end, Offsets offsets, Count count,
                                     stream_or_options = {}) const {
    return call(values, is_end, offsets, count).scratch_bytes();
  }

  template <class Values, class State, class Step, class Offsets, class Count, not_stream<Count> = 0>
  [[nodiscard]] size_t scratch_bytes(Values values, State init, Step step, Offsets offsets, Count count,
                                     stream_or_options = {}) const {
    return call(values, init, step, offsets, count).scratch_bytes();
  }
};

}  // namespace detail
WARPMEM_NAMESPACE_END
