// MurmurHash3 (x86, 32 bits, seed 0) of every line of a text file.
#include <warpmem/device/sequences.cuh>

#include "support/example.cuh"

using std::uint32_t;

// [step]
struct murmur_step {
  __host__ __device__ uint32_t operator()(uint32_t hash, uint32_t piece, int count) const {
    piece *= 0xcc9e2d51;
    hash ^= (piece << 15 | piece >> 17) * 0x1b873593;
    return count < 4 ? hash : (hash << 13 | hash >> 19) * 5 + 0xe6546b64;
  }
};

struct murmur_finish {
  __host__ __device__ uint32_t operator()(uint32_t hash, size_t length) const {
    hash ^= static_cast<uint32_t>(length);
    hash = (hash ^ hash >> 16) * 0x85ebca6b;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35;
    return hash ^ hash >> 16;
  }
};
// [step]

__host__ __device__ uint32_t murmur(const unsigned char* text, size_t length) {
  uint32_t hash = 0, piece = 0;
  for (size_t i = 0; i < length; ++i) {
    piece |= uint32_t{text[i]} << (i % 4 * 8);
    if (i % 4 == 3 || i + 1 == length) {
      hash = murmur_step{}(hash, piece, i % 4 + 1);
      piece = 0;
    }
  }
  return murmur_finish{}(hash, length);
}

__global__ void plain_hash(const unsigned char* text, const uint32_t* offsets, uint32_t* hashes, size_t lines) {
  const size_t i = support::thread_index();
  if (i < lines) hashes[i] = murmur(text + offsets[i], offsets[i + 1] - offsets[i]);
}

void hash_lines(const support::arguments& args) {
  if (args.empty()) std::printf("hashing the lines of the CUDA toolkit's headers\n");
  const support::column lines = support::split_lines(
      args.empty() ? support::toolkit_headers(support::emulated() ? 1 << 20 : 1 << 26) : support::read_file(args[0]));
  std::vector<uint32_t> expected(lines.rows());
  for (size_t r = 0; r < lines.rows(); ++r) expected[r] = murmur(lines.row(r), lines.length(r));

  const support::device_lines text(lines);
  const support::device_array<uint32_t> hashes(text.rows());
  support::compare(
      "MurmurHash3 of each line", text.bytes_moved(), hashes, support::repeated(expected, text.times),
      [&] {
        plain_hash<<<support::blocks_for(text.rows()), 256>>>(text.values.data(), text.offsets.data(), hashes.data(),
                                                              text.rows());
      },
      [&] {
        // [call]
        const auto rows = warpmem::ragged(text.values.span(), text.offsets.span());
        support::check(warpmem::fold(warpmem::pieces<4>(rows), 0u, murmur_step{}, murmur_finish{}, hashes.span()));
        // [call]
      });
  support::print_results("line %zu: %08x\n", expected);
}

int main(int argc, char** argv) { return support::run(argc, argv, 0, 1, "[TEXT_FILE]", hash_lines); }
