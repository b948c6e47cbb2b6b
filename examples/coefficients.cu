// An 8 x 8 table of coefficients under a large 2-D array of indices: each cell evaluates the polynomial of its row.
#include <cmath>
#include <random>

#include <warpmem/warpmem.cuh>

#include "support/example.cuh"

using byte = unsigned char;

template <class Row>
__host__ __device__ float evaluate(const Row& coefficients, float x) {
  float sum = 0;
  for (int i = 0; i < 8; ++i) sum = fmaf(sum, x, coefficients[i]);
  return sum;
}

// [kernel]
using weights = warpmem::table<float, 8, 8>;  // a fourth argument overrides the placement

__global__ void weigh(const __grid_constant__ weights::handle source, const byte* indices, float* out, size_t cells) {
  __shared__ weights::storage storage;
  const auto table = weights::stage(cooperative_groups::this_thread_block(), storage, source);
  for (size_t i = support::thread_index(); i < cells; i += size_t{gridDim.x} * blockDim.x) {
    out[i] = evaluate(table.row(indices[i]), 0.75f);
  }
}
// [kernel]

// The common advice.
__constant__ float constant_table[8][8];

__global__ void plain_weigh(const byte* indices, float* out, size_t cells) {
  for (size_t i = support::thread_index(); i < cells; i += size_t{gridDim.x} * blockDim.x)
    out[i] = evaluate(constant_table[indices[i]], 0.75f);
}

void coefficients(const support::arguments&) {
  std::mt19937 random(1);
  std::vector<float> entries(64), expected;
  std::vector<byte> band(size_t{1001} * 64);
  for (float& entry : entries) entry = static_cast<float>(random() % 2001) / 1000 - 1;
  for (byte& index : band) expected.push_back(evaluate(&entries[size_t{8} * (index = random() % 8)], 0.75f));
  const size_t times = support::repeats_for(band.size() * 5);
  std::printf("%zu x 1001 cells; the plain kernel keeps the table in constant memory\n", 64 * times);

  // [owner]
  warpmem::table_owner<weights> owner;
  support::check(owner.assign(warpmem::as_span(entries)));
  // [owner]
  support::check(cudaMemcpyToSymbol(constant_table, entries.data(), sizeof(constant_table)));
  const support::device_array<byte> indices(support::repeated(band, times));
  const support::device_array<float> out(indices.size());
  const unsigned blocks = support::blocks_for(out.size() / 16);
  support::compare(
      "8 x 8 coefficients", 5 * out.size(), out, support::repeated(expected, times),
      [&] { plain_weigh<<<blocks, 256>>>(indices.data(), out.data(), out.size()); },
      [&] { weigh<<<blocks, 256>>>(owner.handle(), indices.data(), out.data(), out.size()); });
}

int main(int argc, char** argv) { return support::run(argc, argv, 0, 0, "", coefficients); }
