// Thrust and CUB: sorts, scans that look back at earlier blocks, and reductions.
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/transform.h>

#include <cub/device/device_histogram.cuh>

#include "common.cuh"

struct is_odd {
  __device__ bool operator()(int x) const { return x % 2 != 0; }
};
struct by_last_digits {
  __device__ bool operator()(int a, int b) const { return a % 1000 < b % 1000; }
};
struct halve {
  __device__ float operator()(int x) const { return x * 0.5F; }
};

template <class T>
void print(const char* name, const thrust::device_vector<T>& values) {
  print_digest(name, thrust::raw_pointer_cast(values.data()), values.size());
}

int main() {
  constexpr int count = 50021;
  const thrust::device_ptr<int> source(random_array<int>(count, 1 << 30));
  thrust::device_vector<int> keys(source, source + count), other(count);
  thrust::device_vector<float> reals(count);

  std::printf("reduce %lld\n", thrust::reduce(keys.begin(), keys.end(), 0LL));
  thrust::transform(keys.begin(), keys.end(), reals.begin(), halve{});
  print("transform", reals);
  thrust::inclusive_scan(keys.begin(), keys.end(), other.begin(), thrust::bit_xor<int>{});
  print("scan", other);
  std::printf("copy_if %td\n", thrust::copy_if(keys.begin(), keys.end(), other.begin(), is_odd{}) - other.begin());
  thrust::stable_sort(other.begin(), other.end(), by_last_digits{});
  print("merge sort", other);
  thrust::stable_sort_by_key(keys.begin(), keys.end(), reals.begin());
  print("radix sort", reals);

  size_t bytes = 0;
  int* bins = random_array<int>(100, 1);
  check(cub::DeviceHistogram::HistogramEven(nullptr, bytes, source.get(), bins, 101, 0, 1 << 30, count));
  check(cub::DeviceHistogram::HistogramEven(random_array<char>(bytes + 1, 1), bytes, source.get(), bins, 101, 0,
                                            1 << 30, count));
  print_digest("histogram", bins, 100);
}
