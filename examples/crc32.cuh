// CRC-32, as zlib computes it: a step over bytes, and how the CRCs of two adjacent parts combine.
//
// A CRC is a polynomial over GF(2), with x^0 in the top bit. A row starts from all ones, and its result is inverted.
#pragma once

#include <cstdint>
#include <vector>

#include <warpmem/block/table.cuh>

namespace crc32 {

using std::uint32_t;

constexpr uint32_t start = ~0u;

// [step]
struct step {
  using crc_table = warpmem::table<uint32_t, 256>;
  using storage = crc_table::storage;

  warpmem::span<const uint32_t> entries;

  // The kernel calls this once a block, and steps with what it returns.
  __device__ auto stage(const cooperative_groups::thread_block& block, storage& shared) const {
    return [table = crc_table::stage(block, shared, entries)](uint32_t crc, unsigned char byte) {
      return table((crc ^ byte) & 0xff) ^ crc >> 8;
    };
  }
};
// [step]

struct finish {
  __device__ uint32_t operator()(uint32_t crc, size_t) const { return ~crc; }
};

__host__ __device__ inline uint32_t times_x(uint32_t value) {
  constexpr uint32_t polynomial = 0xedb88320;
  return value >> 1 ^ (value & 1) * polynomial;
}

__host__ __device__ inline uint32_t multiply(uint32_t left, uint32_t right) {
  uint32_t product = 0;
  for (int bit = 31; bit >= 0; --bit, right = times_x(right)) product ^= (left >> bit & 1) * right;
  return product;
}

// [combine]
// Stepping over n more bytes multiplies a CRC by x^(8n), and adds the CRC that those bytes give from 0.
struct combine {
  warpmem::span<const uint32_t> powers;  // x^(8n) for n = 1, 2, 4...

  __device__ uint32_t operator()(uint32_t left, uint32_t right, size_t right_length) const {
    for (; right_length != 0; right_length &= right_length - 1) {
      const int lowest_bit = __ffsll(static_cast<long long>(right_length)) - 1;
      left = multiply(left, powers[lowest_bit]);
    }
    return left ^ right;
  }
};
// [combine]

// The step without a table.
__host__ __device__ inline uint32_t bitwise_step(uint32_t crc, unsigned char byte) {
  crc ^= byte;
  for (int bit = 0; bit < 8; ++bit) crc = times_x(crc);
  return crc;
}

inline uint32_t on_cpu(const unsigned char* bytes, size_t count) {
  uint32_t crc = start;
  for (size_t i = 0; i < count; ++i) crc = bitwise_step(crc, bytes[i]);
  return ~crc;
}

inline std::vector<uint32_t> step_entries() {
  std::vector<uint32_t> entries(256);
  for (size_t byte = 0; byte < entries.size(); ++byte) entries[byte] = bitwise_step(0, byte);
  return entries;
}

inline std::vector<uint32_t> combine_powers() {
  constexpr uint32_t x_to_the_8 = 0x80000000 >> 8;
  std::vector<uint32_t> powers{x_to_the_8};
  while (powers.size() < 8 * sizeof(size_t)) powers.push_back(multiply(powers.back(), powers.back()));
  return powers;
}

}  // namespace crc32
