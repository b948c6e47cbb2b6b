// The GPUs that the tool can emulate. Every part of the tool takes a GPU's limits from here.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace warpmem::support {

inline constexpr std::uint32_t kib = 1 << 10, mib = 1 << 20;

struct gpu {
  unsigned architecture = 0;  // 90 for sm_90
  std::string_view name;      // of the card that the figures are from
  std::uint32_t multiprocessors = 0;
  std::uint32_t threads_per_multiprocessor = 0;
  std::uint32_t blocks_per_multiprocessor = 0;
  std::uint32_t shared_bytes_per_multiprocessor = 0;
  std::uint32_t reserved_shared_bytes = 0;  // what the driver takes of that for each block
  std::uint32_t l2_bytes = 0;

  // The same on all of them.
  static constexpr std::uint32_t max_block_threads = 1024;
  static constexpr std::array<std::uint32_t, 3> max_block = {1024, 1024, 64};
  static constexpr std::array<std::uint32_t, 3> max_grid = {INT32_MAX, 65535, 65535};
  static constexpr std::uint32_t registers_per_multiprocessor = 65536;
  static constexpr std::uint32_t default_shared_bytes = 48 * kib;  // of a block whose kernel has not asked for more

  // Whether it has instructions of its own, under a name such as sm_90a.
  [[nodiscard]] constexpr bool has_specific_target() const { return architecture >= 90; }
  [[nodiscard]] constexpr std::uint32_t max_shared_bytes() const {
    return shared_bytes_per_multiprocessor - reserved_shared_bytes;
  }
};

// clang-format off
inline constexpr std::array<gpu, 6> gpus = {{
    // sm  name    count  threads  blocks  shared     reserved  L2
    {75,   "T4",    40,   1024,    16,      64 * kib, 0,         4 * mib},
    {80,   "A100", 108,   2048,    32,     164 * kib, kib,      40 * mib},
    {86,   "A10",   72,   1536,    16,     100 * kib, kib,       6 * mib},
    {87,   "Orin",  16,   1536,    16,     164 * kib, kib,       4 * mib},
    {89,   "L4",    58,   1536,    24,     100 * kib, kib,      48 * mib},
    {90,   "H100", 132,   2048,    32,     228 * kib, kib,      50 * mib},
}};
// clang-format on

// Null if there is none.
constexpr const gpu* find_gpu(unsigned architecture) {
  for (const gpu& each : gpus) {
    if (each.architecture == architecture) return &each;
  }
  return nullptr;
}

inline constexpr const gpu& default_gpu = *find_gpu(90);

}  // namespace warpmem::support
