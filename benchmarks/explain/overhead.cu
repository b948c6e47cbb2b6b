// Workloads for overhead.sh: `overhead NAME ROUNDS` runs one and prints the process's peak memory in MiB.
#include <sys/resource.h>

#include <string>

#include "timing.cuh"

namespace {

constexpr unsigned side = 384, words = 1 << 20;

__global__ void product(const float* a, float* c, unsigned rounds) {
  __shared__ float left[16][16], right[16][16];
  const unsigned x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16 + y, column = blockIdx.x * 16 + x;
  float sum = 0;
  for (unsigned step = 0; step < rounds * side; step += 16) {
    left[y][x] = a[row * side + step % side + x] > 0;
    right[y][x] = a[(step % side + y) * side + column] > 0;
    __syncthreads();
    for (int k = 0; k < 16; ++k) sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  c[row * side + column] = sum;
}

__global__ void stream(const unsigned* in, unsigned* out, unsigned rounds) {
  for (unsigned i = 0; i < 16 * rounds; ++i) out[thread_id()] += in[(thread_id() + i * 4096) % words];
}

__global__ void rows(const unsigned char* in, unsigned* out, unsigned rounds) {
  unsigned state = 0;
  for (unsigned i = 0; i < 1024 * rounds; ++i) state = state * 31 + in[thread_id() * 256 + i % 256];
  out[thread_id()] = state;
}

// No request resembles the one before it, which is the model's worst case.
__global__ void gather(const unsigned* in, unsigned* out, unsigned rounds) {
  unsigned sum = 0;
  for (unsigned i = 0; i < 8 * rounds; ++i) sum += in[in[(thread_id() + i * 4096) % words] % words];
  out[thread_id()] = sum;
}

__global__ void histogram(const unsigned* in, unsigned* out, unsigned rounds) {
  __shared__ unsigned bins[256];
  bins[threadIdx.x] = 0;
  __syncthreads();
  for (unsigned i = 0; i < 8 * rounds; ++i) atomicAdd(bins + in[(thread_id() + i * 4096) % words] % 256, 1);
  __syncthreads();
  out[thread_id()] = bins[threadIdx.x];
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const std::string name = argv[1];
  const int rounds = std::stoi(argv[2]);
  unsigned *in = random_words(4 * words), *out = random_words(4 * words);
  if (name == "product") {
    product<<<dim3(side / 16, side / 16), dim3(16, 16)>>>(reinterpret_cast<float*>(in), reinterpret_cast<float*>(out),
                                                          rounds);
  }
  if (name == "stream") stream<<<words / 256, 256>>>(in, out, rounds);
  if (name == "rows") rows<<<words / 64 / 256, 256>>>(reinterpret_cast<unsigned char*>(in), out, rounds);
  if (name == "gather") gather<<<words / 256, 256>>>(in, out, rounds);
  if (name == "histogram") histogram<<<words / 256, 256>>>(in, out, rounds);
  check(cudaDeviceSynchronize());
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::printf("%ld\n", usage.ru_maxrss / 1024);
}
