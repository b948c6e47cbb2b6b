// Measures the executor against its targets. Run it under `warpmem run`.
#include <sys/resource.h>

#include <algorithm>
#include <chrono>

#include "../recorded/common.cuh"
#include "workloads.cuh"

constexpr int side = 384;

__attribute__((noinline)) void plain_product(const float* a, const float* b, float* c, int n) {
  for (int row = 0; row < n; ++row) {
    for (int column = 0; column < n; ++column) {
      float sum = 0;
      for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
      c[row * n + column] = sum;
    }
  }
}

template <class Job>
double best_milliseconds(Job job) {
  double best = 1e30;
  for (int run = 0; run < 9; ++run) {
    const auto start = std::chrono::steady_clock::now();
    job();
    check(cudaDeviceSynchronize());
    best = std::min(best, std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

bool report(const char* what, double figure, double target) {
  std::printf("%-66s %6.2f (target: at most %g)%s\n", what, figure, target, figure <= target ? "" : " MISSED");
  return figure <= target;
}

template <int Tile>
bool measure_product(const char* what) {
  const float* a = random_array<float>(side * side, 10);
  const float* b = random_array<float>(side * side + 1, 10);
  float* c = random_array<float>(side * side, 1);
  const std::vector<float> host_a = to_host(a, side * side), host_b = to_host(b, side * side);
  std::vector<float> host_c(side * side);
  const double plain = best_milliseconds([&] { plain_product(host_a.data(), host_b.data(), host_c.data(), side); });
  const double emulated = best_milliseconds(
      [&] { tiled_product<Tile><<<dim3(side / Tile, side / Tile), dim3(Tile, Tile)>>>(a, b, c, side); });
  if (to_host(c, side * side) != host_c) check(cudaErrorUnknown);
  std::printf("triple loop %.1f ms, emulated %.1f ms\n", plain, emulated);
  return report(what, emulated / plain, 8);
}

int main() {
  bool met = measure_product<16>("384 x 384 product in tiles of 16, in times the triple loop");
  met &= measure_product<32>("384 x 384 product in tiles of 32, in times the triple loop");

  constexpr size_t count = 40'000'000;
  float *x = nullptr, *y = nullptr;
  check(cudaMalloc(&x, count * sizeof(float)));
  check(cudaMalloc(&y, count * sizeof(float)));
  check(cudaMemset(x, 0, count * sizeof(float)));
  const auto time = [&](size_t n) { return best_milliseconds([&] { scale<<<(n + 255) / 256, 256>>>(x, y, n); }); };
  const double small = time(count / 10), large = time(count);
  std::printf("4 M elements %.1f ms, 40 M elements %.1f ms\n", small, large);
  met &= report("ten times the elements, in times the time", large / small, 13);

  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const double allocated = 2e-6 * count * sizeof(float);
  met &= report("peak memory in MB, with 320 MB allocated", usage.ru_maxrss * 1.024e-3, 2 * allocated + 200);
  return met ? 0 : 1;
}
