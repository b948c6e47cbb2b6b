// How a `finite` step that puts cuts a row. A part's summary is its map of states, and what it puts from each.
#pragma once

#include <warpmem/detail/expand/sinks.cuh>
#include <warpmem/detail/parts/finite.cuh>
#include <warpmem/detail/parts/part_walker.cuh>
#include <warpmem/detail/parts/tuning.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// What a tabulator needs, to make the table of next states and keep the step beside it.
template <class Walker>
struct putting_walker : Walker {
  static constexpr bool keeps_step = true;

  // The rows' ends have checked the step.
  template <class, class, bool>
  static WARPMEM_DEVICE constexpr bool check() {
    return true;
  }

  template <class Step, class State>
  static WARPMEM_DEVICE void advance(Step& step, uninitialized<State>& state, const typename Walker::input& value) {
    emitting_step<Step, 0> adapted{step};
    uninitialized<emitting<State, count_sink>> now;
    now.set({state.value, {}, false});
    Walker::advance(adapted, now, value);
    state.set(now.value.state);
  }
};

template <int States>
struct counted_map {
  state_map<States> map;
  size_t counts[States];
};

template <class Rows, int States>
class counted_walker;

// See combining_algebra.
template <int States, call Call>
struct counted_algebra {
  using summary = counted_map<States>;
  template <class Rows>
  using walker_for = counted_walker<Rows, States>;

  template <class, class>
  static WARPMEM_DEVICE constexpr bool check() {
    return true;
  }

  template <class State>
  static WARPMEM_DEVICE void require_state(const State&) {}
  static WARPMEM_DEVICE constexpr bool joins_cheaply() { return true; }
  static WARPMEM_DEVICE summary identity() { return {state_map<States>::identity(), {}}; }

  static WARPMEM_DEVICE summary join(const summary& left, const summary& right, size_t) {
    summary both{right.map.after(left.map), {}};
#pragma unroll
    for (unsigned first = 0; first < States; ++first)
      both.counts[first] = left.counts[first] + right.counts[left.map.next(first)];
    return both;
  }

  template <class State, class Sink>
  static WARPMEM_DEVICE emitting<State, Sink> apply(emitting<State, Sink> now, const summary& part, size_t) {
    const auto first = static_cast<unsigned>(now.state);
    const unsigned last = part.map.look_up(first) & 0xff;
    require_finite<Call>(last < state_map<States>::fault);
    now.sink.skip(part.counts[first]);
    now.state = static_cast<State>(last);
    return now;
  }
};

// A warp's walk along one part. The table tells each lane its state, and the lane then calls the step itself.
template <class Rows, int States>
class counted_walker : part_walker<Rows> {
  using base = part_walker<Rows>;
  using walker = typename Rows::walker;
  using map = state_map<States>;
  using slice = typename base::slice;

 public:
  using base::base;

  // Returns the whole part's segment. Lane s follows the part from state s. Those soon meet, in most machines, and
  // then share one count.
  template <class Algebra, class Step>
  WARPMEM_DEVICE segment<Algebra> summarise(const Algebra& algebra, Step& step, row_rest part) {
    auto found = segment<Algebra>::empty(algebra);
    found.length = part.bytes;
    unsigned now = min<unsigned>(lane(), States - 1), fault = 0;
    size_t count = 0;
    while (part.bytes != 0) {
      const tile own = load_tile(step, part, this->capacity_);
      const unsigned before = now;
      for (unsigned left = (1u << States) - 1; left != 0;) {
        const unsigned first = __shfl_sync(all_lanes, before, __ffs(left) - 1);
        const auto counted = walk(count_sink{}, step, own, own.through.before_lane(lane(), first));
        const size_t sum = warp_sum(counted.sink.count());
        const unsigned last = __shfl_sync(all_lanes, static_cast<unsigned>(counted.state), 31);
        const bool out_of_range = __any_sync(all_lanes, counted.out_of_range) != 0;
        if (before == first) {
          count += sum;
          now = last;
          fault |= out_of_range ? map::fault : 0;
        }
        left &= ~__ballot_sync(all_lanes, before == first);
      }
      this->copier_.release(warp_team{this->lanes_});
      part = {part.in + own.size, nullptr, part.bytes - own.size};
    }
    counted_map<States> all{};
#pragma unroll
    for (unsigned first = 0; first < States; ++first) {
      all.map.at[first / 4] |= __shfl_sync(all_lanes, now | fault, first) << first % 4 * 8;
      all.counts[first] = __shfl_sync(all_lanes, count, first);
    }
    found.summary.set(all);
    return found;
  }

  // Expands the part from `state`, which all lanes hold.
  template <class Algebra, class Step, class State, class Out>
  WARPMEM_DEVICE void transduce(const Algebra&, Step& step, row_rest part,
                                uninitialized<emitting<State, global_sink<Out>>>& state) {
    auto& now = state.value;
    float growth = parts_tuning::first_growth;  // of the last tile
    while (part.bytes != 0) {
      const unsigned usable = this->capacity_ - 32 - shared_sink<Out>::overrun;
      const tile own = load_tile(step, part, static_cast<unsigned>(__fdividef(usable, 1 + growth)));
      const unsigned first = own.through.before_lane(lane(), static_cast<unsigned>(now.state));
      const auto counted = walk(count_sink{}, step, own, first);
      require_finite<call::expand>(!counted.out_of_range);
      const size_t through = warp_inclusive_sum(lane(), counted.sink.count()),
                   total = __shfl_sync(all_lanes, through, 31);
      char* const to = now.sink.at;
      now.sink.skip(total);
      now.state = static_cast<State>(__shfl_sync(all_lanes, static_cast<unsigned>(counted.state), 31));
      write<Out>(step, own, first, part.in, to,
                 {(through - counted.sink.count()) * sizeof(Out), through * sizeof(Out)});
      this->copier_.release(warp_team{this->lanes_});
      growth = __fdividef(static_cast<float>(total * sizeof(Out)), own.size) * parts_tuning::growth_margin;
      part = {part.in + own.size, nullptr, part.bytes - own.size};
    }
  }

 private:
  struct tile {
    unsigned buffer, size;
    slice own;
    map through;  // from the tile's start to the end of the caller's slice
  };

  WARPMEM_DEVICE unsigned lane() const { return this->lanes_.rank; }

  template <class Step>
  WARPMEM_DEVICE tile load_tile(Step& step, const row_rest& part, unsigned capacity) {
    const unsigned size = this->template next_tile<walker>(part, max(capacity, base::overhead + 32 * base::granule));
    const tile_buffers<Rows> buffers(this->memory_ + base::barrier_bytes, misalignment(part.in, 128));
    this->load(buffers.in, part, size);
    const slice own = this->slice_of(size);
    uninitialized<map> found;
    found.set(map::identity());
    if constexpr (States > 1) {
      finite_table<States> table = step.table;
      table.has_faults = false;  // the walks find those that matter
      mapping_step<States> mapper{{}, table};
      walker::walk(mapper, found, buffers.in + own.begin, 0, own.bytes, unroll::by_16);
      found.set(found.value.through_lane(lane()));
    }
    return {buffers.in, size, own, found.value};
  }

  template <class Step>
  static WARPMEM_DEVICE auto adapted(Step& step) {
    return emitting_step<cuda::std::remove_reference_t<decltype(step.outputs.ready)>, States>{step.outputs.ready};
  }

  template <class Sink, class Step>
  static WARPMEM_DEVICE auto walk(Sink sink, Step& step, const tile& all, unsigned first) {
    auto putting = adapted(step);
    using state = typename decltype(step.outputs)::state_type;
    return walk_into<walker>(sink, putting, static_cast<state>(first), all.buffer + all.own.begin, all.own.bytes,
                             unroll::by_16);
  }

  // Writes the tile's outputs to `to`, of which the caller's are `own`. As many lanes as fit share the buffer at a
  // time.
  template <class Out, class Step>
  WARPMEM_DEVICE void write(Step& step, const tile& all, unsigned first, const char* in, char* to, index_range own) {
    const warp_team team{this->lanes_};
    const unsigned buffer = round_up(all.buffer + all.size, 16) + 16;
    const unsigned room = this->memory_ + this->capacity_ - buffer - 16 - shared_sink<Out>::overrun;
    if (own.size() > room) {
      using state = typename decltype(step.outputs)::state_type;
      auto putting = adapted(step);
      uninitialized<emitting<state, global_sink<Out>>> direct;
      direct.set({static_cast<state>(first), {to + own.begin, to + own.end}, false});
      walker::walk_global(putting, direct, in + all.own.begin, nullptr, all.own.bytes);
      direct.value.sink.require_full();
    }
    bool waits = own.size() != 0 && own.size() <= room;
    for (unsigned waiting; (waiting = __ballot_sync(all_lanes, waits)) != 0;) {
      const size_t begin = __shfl_sync(all_lanes, own.begin, __ffs(waiting) - 1);
      const unsigned start = buffer + misalignment(to + begin, 16);
      const bool now = waits && own.end - begin <= room;
      const unsigned end = now ? static_cast<unsigned>(own.end - begin) : 0;
      if (now) {
        walk(shared_sink<Out>::between(start + end - static_cast<unsigned>(own.size()), start + end), step, all, first)
            .sink.require_full();
        waits = false;
      }
      const unsigned bytes = warp_max(all_lanes, end);
      this->copier_.release(team);
      this->copier_.template store<decltype(this->rows_.target)::mark>(this->lanes_, to + begin, shared_pointer(start),
                                                                       bytes);
      if (team.is_leader()) this->copier_.wait_for_buffers();
      team.sync();
    }
  }
};

}  // namespace detail
WARPMEM_NAMESPACE_END
