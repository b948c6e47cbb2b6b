// Measures the constants of tool/model/card.hpp on this machine's GPU, and prints them as a file for tool/model/cards.
#include <string>

#include "timing.cuh"

namespace {

constexpr size_t mib = 1 << 20, large = 1024 * mib;  // far more than any L2
constexpr size_t cached = 8 * mib;                   // fits the L2 that one multiprocessor sees
constexpr int threads = 256, sector = 32, rounds = 64;

enum class use { read, write, copy, add };

__global__ void nothing() {}

// Two vectors a thread, which keeps the blocks in the order that suits DRAM best.
template <use How>
__global__ void sweep(const uint4* from, uint4* to) {
  const size_t first = blockIdx.x * size_t{2} * blockDim.x + threadIdx.x;
  const uint4 a = How == use::write ? uint4{} : from[first], b = How == use::write ? uint4{} : from[first + blockDim.x];
  if (How == use::read && (a.x ^ a.y ^ a.z ^ a.w ^ b.x ^ b.y ^ b.z ^ b.w) != 1) return;
  to[first] = a;
  to[first + blockDim.x] = b;
}

// Runs of `Lanes` adjacent words, each at the start of a random line.
template <use How, int Lanes>
__global__ void scatter(unsigned* words, unsigned lines, unsigned rounds) {
  unsigned sum = 0;
#pragma unroll 16
  for (unsigned round = 0; round < rounds; ++round) {
    const size_t line = __umulhi(scramble(static_cast<unsigned>(thread_id()) / Lanes * rounds + round), lines);
    unsigned* at = words + line * 32 + threadIdx.x % Lanes;
    if (How == use::read) sum += __ldcg(at);
    if (How == use::write) *at = round;
    if (How == use::add) atomicAdd(at, round);
  }
  if (sum == 1) *words = sum;
}

// Each warp moves 512 adjacent bytes at a time, at random places among `mask + 1` such.
template <use How>
__global__ void stream(uint4* vectors, unsigned mask, unsigned rounds) {
  unsigned sum = 0;
  const unsigned first = scramble(thread_id() / 32), step = scramble(first) | 1;
#pragma unroll 8
  for (unsigned round = 0; round < rounds; ++round) {
    uint4* at = vectors + ((first + round * step) & mask) * 32 + threadIdx.x % 32;
    const uint4 value = How == use::read ? __ldcg(at) : * at = {};
    sum += value.x ^ value.y ^ value.z ^ value.w;
  }
  if (sum == 1) vectors->x = sum;
}

// The mask is 0, which the compiler does not know, and so it cannot combine the lanes.
template <class T>
__global__ void add_to_one(T* sum, unsigned mask) {
  atomicAdd(sum + (threadIdx.x & mask), T{1});
}

__constant__ unsigned table[256];
__global__ void read_constants(unsigned* out) {
  unsigned sum = 0;
  for (unsigned round = 0; round < rounds; ++round) sum += table[(7 * threadIdx.x + round) % 256];
  if (sum == 1) *out = sum;
}

// Walks `hops` lines in a scrambled order, each address waiting for the last value. The words are all zero.
template <bool UsesL1>
__global__ void chase(const unsigned* zeros, unsigned lines, unsigned first, int hops, long long* cycles) {
  unsigned value = 0;
  const long long start = clock64();
  for (int hop = 0; hop < hops; ++hop) {
    const unsigned* at = zeros + size_t{(first + hop) * 40503 & (lines - 1)} * 32;
    value = UsesL1 ? __ldg(at + value) : __ldcg(at + value);
  }
  *cycles = clock64() - start + value;
}

__global__ void spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) continue;
}

class calibration {
 public:
  calibration() {
    check(cudaGetDeviceProperties(&device_, 0));
    for (uint4** each : {&from_, &to_}) {
      check(cudaMalloc(each, large));
      check(cudaMemset(*each, 0, large));
    }
    check(cudaMallocManaged(&cycles_, sizeof *cycles_));
    constexpr long long long_spin = 1 << 24;
    gigahertz_ = long_spin / nanoseconds([] { spin<<<1, 1>>>(long_spin); });
  }

  void print_card() {
    std::printf("// %s, as measured by explain_calibrate.\n", device_.name);
    print("architecture", device_.major * 10 + device_.minor);
    print("multiprocessors", device_.multiProcessorCount);
    // The L1 cache is what is left beside the largest shared memory, which the toolkit does not tell.
    print("l1_kib", device_.sharedMemPerMultiprocessor / 1024.0 + (device_.major == 7 ? 32 : 28));
    print("l2_kib", device_.l2CacheSize / 1024.0);
    print("gigahertz", gigahertz_);
    constexpr int many_blocks = 1 << 21;
    print("blocks", many_blocks / nanoseconds([] { nothing<<<many_blocks, threads>>>(); }));
    print_dram();
    print_l2();
    print_latencies();
    print_set_aside();
  }

 private:
  template <class Work>
  static double nanoseconds(Work work) {
    // The events and the launch take some time of their own.
    return 1000.0 * (median_microseconds(work) - median_microseconds([] { nothing<<<1, 1>>>(); }));
  }

  static void print(const char* name, double value) { std::printf(".%s = %.5g,\n", name, value); }

  [[nodiscard]] unsigned* words() const { return reinterpret_cast<unsigned*>(to_); }

  template <use How>
  [[nodiscard]] double swept_bytes() const {
    const double time = nanoseconds([&] { sweep<How><<<large / 32 / threads, threads>>>(from_, to_); });
    return (How == use::copy ? 2.0 : 1.0) * large / time;
  }

  template <use How>
  [[nodiscard]] double streamed_sectors(int blocks, int block_threads, unsigned each) const {
    const double time = nanoseconds([&] { stream<How><<<blocks, block_threads>>>(to_, cached / 512 - 1, each); });
    return 16.0 * each * blocks * block_threads / sector / time;
  }

  template <class T>
  [[nodiscard]] double hot_atomics() const {
    constexpr int blocks = 2048;
    return blocks * threads / nanoseconds([&] { add_to_one<<<blocks, threads>>>(reinterpret_cast<T*>(to_), 0); });
  }

  template <use How, int Lanes>
  [[nodiscard]] double scattered_lines(size_t bytes) const {
    constexpr int blocks = 2048 * Lanes;
    const double time = nanoseconds([&] { scatter<How, Lanes><<<blocks, threads>>>(words(), bytes / 128, rounds); });
    return 1.0 * blocks * threads / Lanes * rounds / time;
  }

  void print_dram() const {
    print("dram_read_bytes", swept_bytes<use::read>());
    print("dram_write_bytes", swept_bytes<use::write>());
    print("dram_copy_bytes", swept_bytes<use::copy>());
    print("dram_scattered_reads", scattered_lines<use::read, 1>(large));
    print("dram_scattered_writes", scattered_lines<use::write, 8>(large));
  }

  void print_l2() const {
    constexpr int blocks = 8192;
    print("l2_read_sectors", streamed_sectors<use::read>(blocks, threads, rounds));
    print("l2_write_sectors", streamed_sectors<use::write>(blocks, threads, rounds));
    print("l2_scattered_reads", scattered_lines<use::read, 1>(cached));
    print("l2_scattered_writes", scattered_lines<use::write, 8>(cached));
    print("l2_partial_writes", scattered_lines<use::write, 1>(cached));
    print("l2_scattered_atomics", scattered_lines<use::add, 1>(cached));
    print("l2_atomic_sectors", 4 * scattered_lines<use::add, 32>(cached));
    print("hot_float_atomics", hot_atomics<float>());
    print("hot_integer_atomics", hot_atomics<unsigned>());
    print("port_read_sectors", streamed_sectors<use::read>(1, 1024, 16 * rounds));
    print("port_write_sectors", streamed_sectors<use::write>(1, 1024, 16 * rounds));
    const double addresses = 1.0 * blocks * threads * rounds / device_.multiProcessorCount;
    print("constant_addresses", addresses / nanoseconds([&] { read_constants<<<blocks, threads>>>(words()); }));
  }

  template <bool UsesL1>
  [[nodiscard]] double latency(size_t bytes) const {
    constexpr int hops = 8192;
    check(cudaMemset(to_, 0, large));
    // Going over the same lines again finds them in a cache, and going on does not.
    for (const unsigned first : {0, bytes < cached ? 0 : hops}) {
      chase<UsesL1><<<1, 1>>>(words(), bytes / 128, first, UsesL1 ? 8 * hops : hops, cycles_);
    }
    check(cudaDeviceSynchronize());
    return *cycles_ / gigahertz_ / (UsesL1 ? 8 * hops : hops);
  }

  void print_latencies() const {
    print("l1_latency", latency<true>(16384));
    print("l2_latency", latency<false>(mib));
    print("dram_latency", latency<false>(large / 4));
  }

  void print_set_aside() const {
    constexpr size_t ways = 16;
    std::string figures;
    const double usual = swept_bytes<use::copy>();
    for (size_t way = 0; way * device_.l2CacheSize / ways <= static_cast<size_t>(device_.persistingL2CacheMaxSize) &&
                         device_.major >= 8;
         ++way) {
      check(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, way * device_.l2CacheSize / ways));
      figures += (way == 0 ? "" : ", ") + std::to_string(usual / swept_bytes<use::copy>()).substr(0, 5);
    }
    std::printf(".copy_time_by_set_aside = {%s},\n", figures.c_str());
  }

  cudaDeviceProp device_{};
  uint4 *from_ = nullptr, *to_ = nullptr;
  long long* cycles_ = nullptr;
  double gigahertz_ = 0;
};

}  // namespace

int main() { calibration().print_card(); }
