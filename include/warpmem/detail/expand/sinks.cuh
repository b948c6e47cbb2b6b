// Where the `put` of a step leads: to a count, to a buffer in shared memory, or to the output itself.
#pragma once

#include <warpmem/detail/walk/walker.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

template <class Sink>
struct putter {
  Sink* sink;

  template <class T>
  WARPMEM_DEVICE void operator()(const T& value) const {
    sink->put(value);
  }
};

// What one call of a step puts.
struct put_counter {
  size_t count;

  template <class T>
  WARPMEM_DEVICE void put(const T&) {
    ++count;
  }
};

// A walk in shared memory has fewer than 2^16 steps, so those that put little can be counted in 32 bits. Of most steps
// the compiler can see that they do.
struct count_sink {
  static constexpr size_t little = 1 << 16;

  size_t earlier = 0;
  unsigned in_walk = 0;

  WARPMEM_DEVICE size_t count() const { return earlier + in_walk; }
  WARPMEM_DEVICE void begin_walk() { *this = {count(), 0}; }
  WARPMEM_DEVICE void skip(size_t elements) { earlier += elements; }

  // Calls `use(put)`.
  template <class Use>
  WARPMEM_DEVICE void lend(Use use) {
    put_counter own{0};
    use(putter<put_counter>{&own});
    in_walk += own.count < little ? static_cast<unsigned>(own.count) : 0;
    earlier += own.count < little ? 0 : own.count;
  }
};

// Calls `use(put)`, with a put that leads to `sink`.
template <class Sink, class Use>
WARPMEM_DEVICE void with_put(Sink& sink, Use use) {
  if constexpr (cuda::std::is_same_v<Sink, count_sink>) {
    sink.lend(use);
  } else {
    use(putter<Sink>{&sink});
  }
}

template <class Out, class T>
WARPMEM_DEVICE void put_at(char* to, const T& value) {
  constexpr bool converts = cuda::std::is_convertible_v<const T&, Out>;
  static_assert(converts, "expand: what the step puts must convert to the output's element type");
  if constexpr (converts) reinterpret_cast<uninitialized<Out>*>(to)->set(static_cast<Out>(value));
}

// It has no branch. Too many puts stop one element past the end, and so write at most `overrun` bytes past it.
template <class Out>
struct shared_sink {
  static constexpr unsigned size = sizeof(Out), overrun = 2 * size;

  unsigned at, limit;  // addresses

  static WARPMEM_DEVICE shared_sink between(unsigned begin, unsigned end) { return {begin, end + size}; }

  template <class T>
  WARPMEM_DEVICE void put(const T& value) {
    put_at<Out>(shared_pointer(at), value);
    at = min(at + size, limit);
  }
  WARPMEM_DEVICE void require_full() const { require_row<call::expand>(at + size == limit, row_faults::length); }
};

// Too many puts are counted, and not stored.
template <class Out>
struct global_sink {
  char* at;
  char* end;

  template <class T>
  WARPMEM_DEVICE void put(const T& value) {
    if (at < end) put_at<Out>(at, value);
    at += sizeof(Out);
  }
  WARPMEM_DEVICE size_t bytes_left() const { return end - at; }
  WARPMEM_DEVICE void skip(size_t elements) {
    require_row<call::expand>(at <= end && elements <= bytes_left() / sizeof(Out), row_faults::length);
    at += elements * sizeof(Out);
  }
  WARPMEM_DEVICE void require_full() const { require_row<call::expand>(at == end, row_faults::length); }
};

// The state of a walk whose step puts.
template <class State, class Sink>
struct emitting {
  State state;
  Sink sink;
  bool out_of_range;  // whether a `finite` step has left its states
};

// Makes a fold's step of one that puts. `States` is 0 unless it is `finite`.
template <class Step, int States>
struct emitting_step {
  Step& step;

  template <class State, class Sink, class... Values>
  WARPMEM_DEVICE emitting<State, Sink> operator()(emitting<State, Sink> now, const Values&... values) const {
    with_put(now.sink, [&](auto put) { step(now.state, values..., put); });
    if constexpr (States != 0) {
      // It goes on from state 0, as the step's table does. Only a row that really comes here asserts.
      const bool in_range = static_cast<unsigned long long>(now.state) < States;
      now.out_of_range |= !in_range;
      now.state = in_range ? now.state : State{};
    }
    return now;
  }

  template <class State>
  static WARPMEM_DEVICE void before_walk(emitting<State, count_sink>& now, walk_start) {
    now.sink.begin_walk();
  }

  template <class State, class Sink, class Own = Step>
  WARPMEM_DEVICE auto done(emitting<State, Sink>& now) const -> decltype(cuda::std::declval<Own&>().done(now.state)) {
    return step.done(now.state);
  }
};

// Walks `bytes` bytes in shared memory from `state`, and returns where that ends.
template <class Walker, class Step, class State, class Sink, class Width>
WARPMEM_DEVICE emitting<State, Sink> walk_into(Sink sink, Step& step, const State& state, unsigned in, unsigned bytes,
                                               Width width) {
  uninitialized<emitting<State, Sink>> now;
  now.set({state, sink, false});
  Walker::walk(step, now, in, 0, bytes, width);
  return now.value;
}

}  // namespace detail
WARPMEM_NAMESPACE_END
