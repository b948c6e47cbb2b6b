// Everyday slips in matrices, loops and launches, each beside the fix that `warpmem explain` names for it.
// pairs.cuh says how to run it.
#include <cmath>

#include "pairs.cuh"

namespace {

__device__ unsigned x_id() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ unsigned y_id() { return blockIdx.y * blockDim.y + threadIdx.y; }

// The side of a square of words that fills the part of the arrays, as a multiple of 128.
unsigned side_of(size_t part) { return std::max(static_cast<unsigned>(std::sqrt(bytes / 4 / part)) / 128, 1U) * 128; }

__global__ void copy_matrix(const unsigned* from, unsigned* to, unsigned n) {
  to[y_id() * n + x_id()] = from[y_id() * n + x_id()];
}

template <bool InRegister>
__global__ void weigh_columns(const unsigned* matrix, const unsigned* weights, unsigned* sums, unsigned rows) {
  unsigned kept = 0;
  for (unsigned y = 0; y < rows; ++y)
    (InRegister ? kept : sums[x_id()]) += matrix[y * gridDim.x * blockDim.x + x_id()] * weights[y];
  if (InRegister) sums[x_id()] += kept;
}

template <bool Swapped>
__global__ void multiply(const unsigned* left, const unsigned* right, unsigned* to, unsigned n) {
  const unsigned row = Swapped ? x_id() : y_id(), column = Swapped ? y_id() : x_id();
  unsigned sum = 0;
  for (unsigned k = 0; k < n; ++k) sum += left[row * n + k] * right[k * n + column];
  to[row * n + column] = sum;
}

// Blocks are 16 wide, so a warp reads two rows of the tile at once.
template <int Pitch>
__global__ void filter_rows(const unsigned* from, unsigned* to) {
  __shared__ unsigned tile[16][Pitch];
  const unsigned row = blockIdx.x * 16 + threadIdx.y;
  for (unsigned x = threadIdx.x; x < 64; x += 16) tile[threadIdx.y][x] = from[row * 64 + x];
  __syncthreads();
  unsigned sum = 0;
  for (int tap = 0; tap < 48; ++tap) sum += tile[threadIdx.y][threadIdx.x + tap];
  to[row * 16 + threadIdx.x] = sum;
}

// Each thread has 8 by 8 results, of a block's 128 by 128.
template <bool Interleaved>
__global__ void write_tiles(unsigned* to, unsigned n) {
  for (unsigned y = 0; y < 8; ++y) {
    for (unsigned x = 0; x < 8; ++x) {
      to[(y_id() * 8 + y) * n + blockIdx.x * 128 + (Interleaved ? x * 16 + threadIdx.x : threadIdx.x * 8 + x)] =
          x * y + n;
    }
  }
}

template <class T, bool Combined>
__global__ void add_up(const unsigned* from, T* sums, unsigned length) {
  auto value = static_cast<T>(from[x_id()] & 3);
  for (int gap = 16; Combined && gap > 0; gap /= 2) value += __shfl_down_sync(~0U, value, gap);
  if (!Combined || threadIdx.x % 32 == 0) atomicAdd(sums + x_id() / length, value);
}

template <bool Private>
__global__ void histogram(const unsigned* keys, unsigned* bins, unsigned mask) {
  __shared__ unsigned own[Private ? 4096 : 1];
  for (unsigned i = threadIdx.x; Private && i <= mask; i += block) own[i] = 0;
  __syncthreads();
  for (unsigned i = 0; i < 64; ++i)
    atomicAdd((Private ? own : bins) + (keys[i * gridDim.x * block + x_id()] & mask), 1);
  __syncthreads();
  for (unsigned i = threadIdx.x; Private && i <= mask; i += block) atomicAdd(bins + i, own[i]);
}

template <class T>
__global__ void copy_each(const T* from, T* to) {
  to[x_id()] = from[x_id()];
}

__global__ void copy_by_some(const unsigned* from, unsigned* to, unsigned lanes) {
  const unsigned first = x_id() / 32 * 1024;
  for (unsigned i = threadIdx.x % 32; threadIdx.x % 32 < lanes && i < 1024; i += lanes) to[first + i] = from[first + i];
}

void matrices() {
  const unsigned n = side_of(1), small = side_of(128);
  for (const unsigned width : {2, 4}) {
    report("thin block", "threads", static_cast<int>(width),
           launch_of(copy_matrix, dim3(n / width, n / 128), dim3(width, 128), in, out, n),
           launch_of(copy_matrix, dim3(n / 32, n / (4 * width)), dim3(32, 4 * width), in, out, n));
  }
  for (const unsigned rows : {16, 128}) {
    report("sum in memory", "rows", static_cast<int>(rows),
           launch_of(weigh_columns<false>, bytes / 4 / rows, in, indices, out, rows),
           launch_of(weigh_columns<true>, bytes / 4 / rows, in, indices, out, rows));
  }
  const dim3 grid(small / 32, small / 8), flat(32, 8), square(16, 16);
  report("product with x and y swapped", "", 0, launch_of(multiply<true>, grid, flat, in, indices, out, small),
         launch_of(multiply<false>, grid, flat, in, indices, out, small));
  const launch padded = launch_of(filter_rows<80>, dim3(bytes / 4096), square, in, out);
  report("two rows a warp", "pitch", 64, launch_of(filter_rows<64>, dim3(bytes / 4096), square, in, out), padded);
  report("two rows a warp", "pitch", 65, launch_of(filter_rows<65>, dim3(bytes / 4096), square, in, out), padded);
  report("a tile for each thread", "side", 8, launch_of(write_tiles<false>, dim3(n / 128, n / 128), square, out, n),
         launch_of(write_tiles<true>, dim3(n / 128, n / 128), square, out, n));
}

void atomics() {
  for (const unsigned length : {32, 1024, 1 << 30}) {
    report("atomic sums of floats", "length", static_cast<int>(std::min(length, 999999U)),
           launch_of(add_up<float, false>, bytes / 64, in, out, length),
           launch_of(add_up<float, true>, bytes / 64, in, out, length));
  }
  for (const unsigned bins : {16, 256, 4096}) {
    report("histogram in global memory", "bins", static_cast<int>(bins),
           launch_of(histogram<false>, bytes / 1024, in, out, bins - 1),
           launch_of(histogram<true>, bytes / 1024, in, out, bins - 1));
  }
}

void launches() {
  for (const unsigned threads : {16, 32, 64, 96}) {
    report("small blocks, words", "threads", static_cast<int>(threads),
           launch_of(copy_each<unsigned>, dim3(bytes / 4 / threads), dim3(threads), in, out),
           launch_of(copy_each<unsigned>, bytes / 4, in, out));
    report("small blocks, vectors", "threads", static_cast<int>(threads),
           launch_of(copy_each<uint4>, dim3(bytes / 16 / threads), dim3(threads), in, out),
           launch_of(copy_each<uint4>, bytes / 16, in, out));
  }
  for (const unsigned lanes : {1, 4, 8}) {
    report("idle lanes", "lanes", static_cast<int>(lanes), launch_of(copy_by_some, bytes / 128, in, out, lanes),
           launch_of(copy_by_some, bytes / 128, in, out, 32));
  }
}

}  // namespace

int main(int argc, char** argv) {
  set_up(argc, argv);
  matrices();
  atomics();
  launches();
}
