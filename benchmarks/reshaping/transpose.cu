// transpose of square and of narrow matrices, beside the usual kernel with a tile of 32 by 32.
#include <cmath>
#include <warpmem/device/move.cuh>

#include "reshaping/peers.cuh"

namespace bench {
namespace {

template <int Size>
struct alignas(Size & -Size) element {
  byte at[Size];
};

constexpr unsigned side = 32, block_rows = 8;

template <class T>
__global__ void tiled_transpose(const T* in, T* out, size_t rows, size_t columns) {
  __shared__ T tile[side][side + 1];
  const size_t across = (columns + side - 1) / side, top = blockIdx.x / across * side,
               left = blockIdx.x % across * side;
  for (unsigned y = threadIdx.y; y < side; y += block_rows) {
    if (top + y < rows && left + threadIdx.x < columns)
      tile[y][threadIdx.x] = in[(top + y) * columns + left + threadIdx.x];
  }
  __syncthreads();
  for (unsigned y = threadIdx.y; y < side; y += block_rows) {
    if (left + y < columns && top + threadIdx.x < rows)
      out[(left + y) * rows + top + threadIdx.x] = tile[threadIdx.x][y];
  }
}

template <int Size>
void transpose_job(const std::string& shape, size_t rows, size_t columns) {
  const auto in = array<const element<Size>>(buffer::in, rows * columns);
  const auto out = array<element<Size>>(buffer::out, rows * columns);
  const unsigned tiles = blocks_for(rows, side) * blocks_for(columns, side);
  compare(
      "transpose/" + std::to_string(Size) + ", " + shape, 2.0 * in.size_bytes(), bytes_of(out),
      {{"tiled",
        [=] { tiled_transpose<<<tiles, dim3(side, block_rows), 0, stream()>>>(in.data(), out.data(), rows, columns); }},
       {"warpmem", with_scratch(warpmem::transpose, warpmem::uniform(in, columns), out)}});
}

template <int Size>
void transpose_jobs() {
  const size_t count = settings().bytes / Size,
               root = static_cast<size_t>(std::sqrt(static_cast<double>(count))) / 64 * 64;
  transpose_job<Size>("square", root, root);
  transpose_job<Size>("odd square", root - 1, root - 3);
  transpose_job<Size>("64 rows", 64, count / 64);
  transpose_job<Size>("64 columns", count / 64, 64);
  transpose_job<Size>("77 rows", 77, (count / 77 - 1) | 1);
  transpose_job<Size>("301 columns", (count / 301 - 1) | 1, 301);
}

const suite jobs(reshaping_suites + 4, [] {
  transpose_job<1>("3 rows", 3, settings().bytes / 3);
  transpose_job<1>("3 columns", settings().bytes / 3, 3);
  transpose_jobs<1>();
  transpose_jobs<2>();
  transpose_jobs<3>();
  transpose_jobs<4>();
  transpose_jobs<8>();
  transpose_jobs<12>();
  transpose_jobs<16>();
});

}  // namespace
}  // namespace bench
