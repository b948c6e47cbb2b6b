// ldmatrix and stmatrix, with the rows of their 8 by 8 matrices at many pitches. Each launch is one warp.
#include "harness.cuh"

// Lane l gives the address of row l / `sharing`, which lies `pitch` times 16 bytes after the one before.
template <int Matrices, bool Stores>
__global__ void move_matrices(unsigned* out, unsigned pitch, unsigned sharing) {
  __shared__ uint4 rows[32 * 17];
  const auto at = static_cast<unsigned>(__cvta_generic_to_shared(rows + threadIdx.x / sharing * pitch));
  for (unsigned i = threadIdx.x; i < 32 * 17; i += 32) rows[i] = {i, i, i, i};
  __syncwarp();
  unsigned a = threadIdx.x, b = 1, c = 2, d = 3;
  if (Stores && Matrices == 1)
    asm volatile("stmatrix.sync.aligned.m8n8.x1.shared.b16 [%0], {%1};" ::"r"(at), "r"(a) : "memory");
  if (Stores && Matrices == 4) {
    asm volatile("stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(at), "r"(a), "r"(b),
                 "r"(c), "r"(d)
                 : "memory");
  }
  if (!Stores && Matrices == 1)
    asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(a) : "r"(at) : "memory");
  if (!Stores && Matrices == 2) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];"
                 : "=r"(a), "=r"(b)
                 : "r"(at)
                 : "memory");
  }
  if (!Stores && Matrices == 4) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
                 : "r"(at)
                 : "memory");
  }
  __syncwarp();
  out[threadIdx.x] = a + b + c + d + rows[0].x;
}

int main() {
  unsigned* out = random_array<unsigned>(32, 1);
  for (const unsigned pitch : {1, 2, 4, 8, 9, 16}) {
    for (const unsigned sharing : {1, 2, 8}) {
      move_matrices<1, false><<<1, 32>>>(out, pitch, sharing);
      move_matrices<2, false><<<1, 32>>>(out, pitch, sharing);
      move_matrices<4, false><<<1, 32>>>(out, pitch, sharing);
    }
    move_matrices<1, true><<<1, 32>>>(out, pitch, 1);
    move_matrices<4, true><<<1, 32>>>(out, pitch, 1);
  }
  check(cudaDeviceSynchronize());
}
