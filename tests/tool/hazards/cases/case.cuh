#pragma once

#include <cstdio>
#include <cstdlib>
#include <utility>
#include <vector>

struct test_case {
  const char* name;
  std::vector<void (*)()> variants;
};

inline std::vector<test_case>& all_cases() {
  static std::vector<test_case> cases;
  return cases;
}

// Defines a function of the host in which M is the mutant's number, or 0.
#define CASE(name, mutants)                                                                    \
  template <int M>                                                                             \
  void run_##name();                                                                           \
  template <int... M>                                                                          \
  bool add_##name(std::integer_sequence<int, M...>) {                                          \
    all_cases().push_back({#name, {run_##name<M>...}});                                        \
    return true;                                                                               \
  }                                                                                            \
  inline const bool has_##name = add_##name(std::make_integer_sequence<int, (mutants) + 1>{}); \
  template <int M>                                                                             \
  void run_##name()

inline void require(cudaError_t status) {
  if (status != cudaSuccess) std::exit(3);
}

constexpr int array_size = 8192;

template <class T = int>
T* unwritten() {
  T* made = nullptr;
  require(cudaMalloc(&made, array_size * sizeof(T)));
  return made;
}

template <class T = int>
T* zeros() {
  T* made = unwritten<T>();
  require(cudaMemset(made, 0, array_size * sizeof(T)));
  require(cudaDeviceSynchronize());
  return made;
}

__device__ inline int global_id() { return blockIdx.x * blockDim.x + threadIdx.x; }
