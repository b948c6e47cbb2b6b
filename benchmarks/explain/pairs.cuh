// Times slow kernels beside their mended forms, a line for each pair. That needs a GPU with 2 GiB free.
// Given a line's number, from 0, it launches only that slow kernel, on little data, for `warpmem explain` to judge.
#pragma once
#include <functional>

#include "timing.cuh"

using launch = std::function<void()>;

inline constexpr int block = 256;
inline size_t bytes = size_t{512} << 20;
inline unsigned *in, *out, *indices;
inline long lines_to_skip = -1;

inline void set_up(int argc, char** argv) {
  if (argc > 1) lines_to_skip = std::strtol(argv[1], nullptr, 10), bytes = 256 << 10;
  for (unsigned** each : {&in, &out, &indices}) *each = random_words(bytes);
}

template <class... Parameters, class... Arguments>
launch launch_of(void (*kernel)(Parameters...), dim3 grid, dim3 threads, Arguments... arguments) {
  return [=] { kernel<<<grid, threads>>>(Parameters(arguments)...); };
}

template <class... Parameters, class... Arguments>
launch launch_of(void (*kernel)(Parameters...), size_t threads, unsigned* first, Arguments... arguments) {
  return launch_of(kernel, dim3(threads / block), dim3(block), first, arguments...);
}

inline void report(const char* pattern, const char* knob, int value, const launch& slow, const launch& mended) {
  if (lines_to_skip < 0) {
    const float before = median_microseconds(slow), after = median_microseconds(mended);
    std::printf("%-36s %-10s %6d %9.0f us %9.0f us %6.2fx\n", pattern, knob, value, before, after, before / after);
  } else if (lines_to_skip-- == 0) {
    slow();
    check(cudaDeviceSynchronize());
    std::exit(0);
  }
}
