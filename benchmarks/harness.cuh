// The benchmark's frame: a job is several contenders that must give the same output, timed beside the copy ceiling.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <warpmem/device/options.cuh>

#include "support/gpu.cuh"

namespace bench {

using support::blocks_for;
using support::check;
using warpmem::span;

struct options {
  std::vector<std::string> filters, texts;
  std::string json, distribution = "uniform";
  size_t bytes = size_t{1} << 30;
  size_t seed = 1;
  bool peers = true;
};
const options& settings();

// Whether the filters choose the job called `name`.
bool wanted(const std::string& name);

// Three buffers, each a little over `settings().bytes`. The input holds random bytes, which are finite as floats.
enum class buffer { in, out, extra };
char* buffer_start(buffer which);

template <class T>
span<T> array(buffer which, size_t count, size_t offset = 0) {
  return {reinterpret_cast<T*>(buffer_start(which) + offset), count};
}

template <class T>
span<const char> bytes_of(span<T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

// The stream that all work goes to.
cudaStream_t stream();

// `call(args..., options)` is one of the library's. Any scratch memory is allocated once, outside the timing.
template <class Call, class... Args>
std::function<void()> with_scratch(Call call, Args... args) {
  const auto scratch = std::make_shared<support::device_array<std::byte>>(call.scratch_bytes(args...));
  return [=] { check(call(args..., warpmem::options{stream(), scratch->span()})); };
}

// Those listed before "warpmem" are its peers. The first gives the output that the others must match.
struct contender {
  std::string name;  // empty for one that only supplies that output, and is not timed
  std::function<void()> run;
  bool checked = true;  // false for one that does other work, as a point of reference
};

struct result {
  std::string job;
  double amount;     // of `unit`, done by one run
  std::string unit;  // "bytes", "lookups", or "" where only the time matters
  std::vector<std::pair<std::string, double>> seconds;
};

// A position-dependent hash of device memory.
unsigned long long digest(span<const char> bytes);

// What the contender called `name` reached, in percent of the ceiling.
double percent_of_ceiling(const result& measured, const std::string& name = "warpmem");

// The results so far.
const std::vector<result>& recorded();

// Prints a result and keeps it for the JSON.
void record(const result& measured);

// Checks that the contenders leave the same `output`, then times and records them. `short_runs` times a graph of many
// runs, for work that is shorter than a launch.
void compare(const std::string& job, double amount, span<const char> output, const std::vector<contender>& contenders,
             const std::string& unit = "bytes", bool short_runs = false);

// A file's jobs register themselves, so that the sweep can add files.
struct suite {
  suite(int order, void (*run)());
};
void run_suites(const options& given);

__host__ __device__ inline unsigned long long mix(unsigned long long x) {
  x = (x ^ x >> 31) * 0x9E3779B97F4A7C15ull;
  x = (x ^ x >> 29) * 0xD6E8FEB86659FD93ull;
  return x ^ x >> 32;
}

__device__ inline size_t thread_index() { return size_t{blockIdx.x} * blockDim.x + threadIdx.x; }

template <class T, class Make>
__global__ void generate_kernel(span<T> out, Make make) {
  if (thread_index() < out.size()) out[thread_index()] = make(thread_index());
}

// out[i] = make(i)
template <class T, class Make>
span<T> generate(span<T> out, Make make) {
  generate_kernel<<<blocks_for(out.size()), 256, 0, stream()>>>(out, make);
  return out;
}

}  // namespace bench
