// Random accesses and barriers, judged by the plainest race detector: a whole vector clock for each thread, and a list
// of all accesses for each byte. An odd seed has one racing access, and an even one has none.
#pragma once

#include <array>
#include <random>

#include "case.cuh"

namespace random_program {

constexpr int blocks = 3, block_threads = 72, threads = blocks * block_threads, steps = 40, bytes = 512;

enum class action : int { load, store, atomic, block_barrier, warp_barrier };

struct step {
  action what;
  int width;
  bool is_shared;
  unsigned group;       // the lanes of a warp barrier, which the other lanes pass by
  int offset[threads];  // -1 for a thread that does nothing
};

__device__ inline unsigned load(const char* at, int width) {
  unsigned a = 0, b = 0, c = 0, d = 0;
  if (width == 1) asm volatile("ld.u8 %0, [%1];" : "=r"(a) : "l"(at));
  if (width == 4) asm volatile("ld.u32 %0, [%1];" : "=r"(a) : "l"(at));
  if (width == 16) asm volatile("ld.v4.u32 {%0, %1, %2, %3}, [%4];" : "=r"(a), "=r"(b), "=r"(c), "=r"(d) : "l"(at));
  return a + b + c + d;
}

__device__ inline void store(char* at, int width, unsigned value) {
  if (width == 1) asm volatile("st.u8 [%0], %1;" ::"l"(at), "r"(value));
  if (width == 4) asm volatile("st.u32 [%0], %1;" ::"l"(at), "r"(value));
  if (width == 16) asm volatile("st.v4.u32 [%0], {%1, %1, %1, %1};" ::"l"(at), "r"(value));
}

// A fence orders nothing here, but the checks cannot take their short cuts in a kernel that has one.
template <bool HasFence>
__global__ void perform(const step* program, char* global, unsigned* out) {
  __shared__ alignas(16) char shared[bytes];
  for (int i = threadIdx.x; i < bytes; i += block_threads) shared[i] = 0;
  __syncthreads();
  for (const step* each = program; each != program + steps; ++each) {
    const int offset = each->offset[global_id()];
    char* at = (each->is_shared ? shared : global) + offset;
    if (HasFence && offset % 3 == 0) __threadfence();
    if (each->what == action::block_barrier) __syncthreads();
    if (each->what == action::warp_barrier && (each->group >> threadIdx.x % 32 & 1) != 0) __syncwarp(each->group);
    if (offset < 0) continue;
    if (each->what == action::load) out[global_id()] += load(at, each->width);
    if (each->what == action::store) store(at, each->width, global_id() * 0x01010101U);
    if (each->what == action::atomic) atomicAdd(reinterpret_cast<unsigned*>(at), 1);
  }
}

class reference {
 public:
  reference() {
    for (int thread = 0; thread < threads; ++thread) clocks_[thread][thread] = 1;
  }

  bool races(const step& now, int thread, int offset) {
    for (int i = 0; i < now.width; ++i) {
      for (const access& old : history(now, thread, offset + i)) {
        const bool conflicts = old.what != now.what || old.what == action::store;
        if (conflicts && old.time > clocks_[thread][old.thread]) return true;
      }
    }
    return false;
  }

  void add(const step& now, int thread, int offset) {
    for (int i = 0; i < now.width; ++i)
      history(now, thread, offset + i).push_back({now.what, thread, clocks_[thread][thread]});
  }

  void meet(const step& barrier) {
    const int size = barrier.what == action::block_barrier ? block_threads : 32;
    for (int block = 0; block < blocks; ++block) {
      for (int first = 0; first < block_threads; first += size) {
        std::vector<int> members;
        for (int i = first; i < std::min(first + size, block_threads); ++i) {
          if (size != 32 || (barrier.group >> i % 32 & 1) != 0) members.push_back(block * block_threads + i);
        }
        join(members);
      }
    }
  }

 private:
  struct access {
    action what;
    int thread, time;
  };

  std::vector<access>& history(const step& now, int thread, int offset) {
    return histories_[(now.is_shared ? 1 + thread / block_threads : 0) * bytes + offset];
  }

  void join(const std::vector<int>& members) {
    std::array<int, threads> all{};
    for (const int each : members) {
      for (int i = 0; i < threads; ++i) all[i] = std::max(all[i], clocks_[each][i]);
    }
    for (const int each : members) ++(clocks_[each] = all)[each];
  }

  std::vector<std::array<int, threads>> clocks_{threads};
  std::vector<std::vector<access>> histories_{(1 + blocks) * bytes};
};

// With `racer` at -1 it leaves out every access that would race, and counts them. Otherwise it keeps that one.
inline std::vector<step> generate(unsigned seed, int racer, int& left_out) {
  std::mt19937 numbers(seed);
  const auto below = [&](int limit) { return static_cast<int>(numbers() % limit); };
  std::vector<step> program(steps);
  reference judge;
  left_out = 0;
  for (step& each : program) {
    each.what = static_cast<action>(below(5));
    each.width = each.what == action::atomic ? 4 : 1 << 2 * below(3);
    each.is_shared = below(2) == 0;
    each.group = below(2) == 0 ? ~0U : numbers();
    std::fill_n(each.offset, threads, -1);
    if (each.what >= action::block_barrier) {
      judge.meet(each);
      continue;
    }
    const int first = below(bytes), stride = below(5), sharing = 1 << below(3) * 2, one_in = 1 << below(3) * 2;
    const int span = 1 + below(bytes / each.width);
    for (int thread = 0; thread < threads; ++thread) {
      const int element = stride == 4 ? below(span) : thread / sharing * stride % span;
      const int offset = (first + element) * each.width % bytes;
      if (below(one_in) != 0) continue;
      if (!judge.races(each, thread, offset)) {
        judge.add(each, thread, each.offset[thread] = offset);
      } else if (left_out++ == racer) {
        each.offset[thread] = offset;
      }
    }
  }
  return program;
}

inline void run(unsigned seed) {
  int left_out = 0;
  std::vector<step> program = generate(seed, -1, left_out);
  if (seed % 2 == 1) program = generate(seed, static_cast<int>(std::mt19937(seed)() % left_out), left_out);
  step* copy = nullptr;
  require(cudaMalloc(&copy, steps * sizeof(step)));
  require(cudaMemcpy(copy, program.data(), steps * sizeof(step), cudaMemcpyHostToDevice));
  (seed % 4 < 2 ? perform<false> : perform<true>)<<<blocks, block_threads>>>(copy, zeros<char>(), zeros<unsigned>());
}

}  // namespace random_program
