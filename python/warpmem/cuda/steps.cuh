// A program's step as the library takes it, and the trials that keep a wrong one from reaching an assertion.
// The including file defines advance(step, state, value).
#pragma once

#include <warpmem/device/steps.cuh>

#include "plan.cuh"

inline auto step_of(const scalars& named, const State& identity) {
#if defined(WARPMEM_STATES)
  return warpmem::finite<WARPMEM_STATES>(step_snippet{named});
#elif defined(WARPMEM_COMBINE)
  return warpmem::combining(step_snippet{named}, identity, combine_snippet{named});
#else
  return step_snippet{named};
#endif
}

#ifdef WARPMEM_STATES
// A block for each state, and a thread for each byte.
__global__ void tabulate(step_snippet step, int64_t* next) {
  const auto byte = static_cast<uint8_t>(threadIdx.x);
  Value value;
  memcpy(&value, &byte, 1);
  next[blockIdx.x * blockDim.x + threadIdx.x] = advance(step, static_cast<State>(blockIdx.x), value);
}

WARPMEM_PLAN plan_trial(queue on, array<int64_t> next, State, scalars named) {
  on.launch(tabulate, WARPMEM_STATES, 256, step_snippet{named}, next.data);
}
#endif

#ifdef WARPMEM_COMBINE
template <class Combine>
__global__ void combine_with_itself(Combine combine, State state, State* result) {
  if constexpr (cuda::std::is_invocable_v<Combine, State, State>) {
    *result = combine(state, state);
  } else {
    *result = combine(state, state, 0);
  }
}

WARPMEM_PLAN plan_trial(queue on, array<State> result, State init, scalars named) {
  on.launch(combine_with_itself<combine_snippet>, 1, 1, combine_snippet{named}, init, result.data);
}
#endif
