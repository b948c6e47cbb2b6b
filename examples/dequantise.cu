// 4-bit dequantisation: each byte of a file holds two indices into a code book of 16 floats.
#include <cmath>

#include <warpmem/warpmem.cuh>

#include "support/example.cuh"

using byte = unsigned char;

struct dequantise_op {
  using code_book = warpmem::table<float, 16>;
  using storage = code_book::storage;

  warpmem::span<const float> codes;

  __device__ auto stage(const cooperative_groups::thread_block& block, storage& shared) const {
    return
        [book = code_book::stage(block, shared, codes)](byte pair) { return float2{book(pair % 16), book(pair / 16)}; };
  }
};

__global__ void plain_dequantise(const byte* in, const float* codes, float2* out, size_t count) {
  const size_t i = support::thread_index();
  if (i < count) out[i] = {codes[in[i] % 16], codes[in[i] / 16]};
}

void dequantise(const support::arguments& args) {
  const support::bytes file = support::read_file(args[0]);
  std::vector<float> levels(16);
  for (int i = 0; i < 16; ++i) levels[i] = std::sinh((static_cast<float>(i) - 7.5f) / 5);
  std::vector<float2> expected;
  for (const byte pair : file) expected.push_back({levels[pair % 16], levels[pair / 16]});

  const size_t times = support::repeats_for(file.size() * 9);
  const support::device_array<byte> in(support::repeated(file, times));
  const support::device_array<float> codes(levels);
  const support::device_array<float2> out(in.size());
  support::compare(
      "4-bit codes to floats", 9 * in.size(), out, support::repeated(expected, times),
      [&] {
        plain_dequantise<<<support::blocks_for(in.size()), 256>>>(in.data(), codes.data(), out.data(), in.size());
      },
      [&] { support::check(warpmem::transform(in.span(), out.span(), dequantise_op{codes.span()})); });
}

int main(int argc, char** argv) { return support::run(argc, argv, 1, 1, "FILE", dequantise); }
