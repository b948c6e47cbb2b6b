// fold and transduce of one step over one column, beside the loops that one would write.
#pragma once

#include <warpmem/warpmem.cuh>

#include "sequences/columns.cuh"

namespace bench {

struct hash_step {
  static constexpr unsigned basis = 2166136261u;
  __device__ unsigned operator()(unsigned state, byte value) const { return (state ^ value) * 16777619u; }
};

// A fold's step as a transduce's, which gives out the low byte of each state.
template <class Step>
struct emitting {
  Step step;

  template <class State>
  __device__ byte operator()(State& state, byte value) const {
    state = step(state, value);
    return static_cast<byte>(state);
  }
};

// A thread walks its row a byte at a time, or sixteen at a time between its edges.
template <bool Writes, bool Wide, class State, class Step>
__global__ void plain_loop(column rows, State state, emitting<Step> step, byte* out, State* results) {
  const size_t row = thread_index();
  if (row + 1 >= rows.offsets.size()) return;
  const byte* in = rows.values.data();
  unsigned at = rows.offsets[row];
  const unsigned end = rows.offsets[row + 1];
  const auto one = [&] {
    const byte made = step(state, in[at]);
    if (Writes) out[at] = made;
  };
  if constexpr (Wide) {
    for (; at < end && at % 16 != 0; ++at) one();
    for (; at + 16 <= end; at += 16) {
      const uint4 loaded = *reinterpret_cast<const uint4*>(in + at);
      unsigned from[4] = {loaded.x, loaded.y, loaded.z, loaded.w}, to[4] = {};
#pragma unroll
      for (int i = 0; i < 16; ++i) to[i / 4] |= unsigned{step(state, from[i / 4] >> (i % 4 * 8))} << (i % 4 * 8);
      if (Writes) *reinterpret_cast<uint4*>(out + at) = {to[0], to[1], to[2], to[3]};
    }
  }
  for (; at < end; ++at) one();
  if (!Writes) results[row] = state;
}

// Where a job's outputs go, and the bytes that it must move.
template <bool Writes, class State>
struct job_arrays {
  explicit job_arrays(const column& rows)
      : out(array<byte>(buffer::out, rows.values.size())),
        results(array<State>(buffer::out, rows.rows())),
        moved(rows.covered + rows.offsets.size_bytes() + (Writes ? rows.covered : results.size_bytes())) {}

  span<const char> output() const { return Writes ? bytes_of(out) : bytes_of(results); }

  span<byte> out;
  span<State> results;
  size_t moved;
};

constexpr unsigned loop_threads = 128;

template <bool Writes, class State, class Step>
std::vector<contender> plain_loops(const column& rows, State init, Step step) {
  const job_arrays<Writes, State> arrays(rows);
  const auto loop = [=](auto kernel) {
    return [=] {
      kernel<<<blocks_for(rows.rows(), loop_threads), loop_threads, 0, stream()>>>(
          rows, init, {step}, arrays.out.data(), arrays.results.data());
    };
  };
  return {{"byte loop", loop(plain_loop<Writes, false, State, Step>)},
          {"16-byte loop", loop(plain_loop<Writes, true, State, Step>)}};
}

// A call of transduce or fold over `shape`, which is some view of `rows`.
template <bool Writes, class Shape, class State, class Step>
std::function<void()> library_call(const column& rows, Shape shape, State init, Step step) {
  const job_arrays<Writes, State> arrays(rows);
  if constexpr (Writes) {
    return with_scratch(warpmem::transduce, shape, init, step, arrays.out);
  } else {
    return with_scratch(warpmem::fold, shape, init, step, arrays.results);
  }
}

// The loops take `plain`, which is a fold's step, and the library takes `step`. `more` run after them.
template <bool Writes, class State, class Plain, class Step>
void step_job(const std::string& name, const column& rows, State init, Plain plain, Step step,
              const std::vector<contender>& more = {}) {
  const job_arrays<Writes, State> arrays(rows);
  std::vector<contender> contenders = plain_loops<Writes>(rows, init, plain);
  contenders.push_back({"warpmem", library_call<Writes>(rows, warpmem::ragged(rows.values, rows.offsets), init, step)});
  contenders.insert(contenders.end(), more.begin(), more.end());
  compare(name, arrays.moved, arrays.output(), contenders);
}

}  // namespace bench
