// Finds the first wrong offset or index, so that Python can raise an exception where a kernel would assert.
#include "plan.cuh"

// Negative numbers become huge, and so pass `end` too. `first_wrong` starts as the largest number.
__global__ void find_wrong(array<const Index> numbers, size_t end, bool must_rise, unsigned long long* first_wrong) {
  const size_t stride = size_t{gridDim.x} * blockDim.x;
  size_t found = ~size_t{0};
#pragma unroll 8
  for (size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < numbers.size; i += stride) {
    const Index number = numbers.data[i];
    if (static_cast<size_t>(number) >= end || (must_rise && i != 0 && number < numbers.data[i - 1]))
      found = min(found, i);
  }
  if (found != ~size_t{0}) atomicMin(first_wrong, found);
}

WARPMEM_PLAN plan_check(queue on, array<const Index> numbers, size_t end, size_t must_rise,
                        array<unsigned long long> first_wrong) {
  constexpr size_t threads = 256, per_block = 8 * threads, max_blocks = 1 << 16;
  cudaMemsetAsync(first_wrong.data, 0xff, sizeof(size_t), on.stream);
  on.launch(find_wrong, min(numbers.size / per_block + 1, max_blocks), threads, numbers, end, must_rise != 0,
            first_wrong.data);
}
