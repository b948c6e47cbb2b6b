// The 128 bytes that describe a tensor and the box that one copy moves. Programs treat them as opaque, so the layout is
// our own. As on a GPU, a kernel may start from zeros and set each field.
#pragma once

#include <array>
#include <cstdint>

#include "executor/machine/data_type.hpp"

namespace warpmem::executor {

struct tensor_map {
  static constexpr unsigned max_rank = 5, max_box = 256, max_step = 8;
  static constexpr unsigned alignment = 64;
  static constexpr unsigned chunk_bytes = 16;  // what addresses and strides are multiples of, and what a swizzle moves
  static constexpr unsigned address_bits = 57, stride_bits = 40;

  // As tensormap.replace numbers them.
  enum class element : std::uint8_t { u8, u16, u32, s32, u64, s64, f16, f32, f32_ftz, f64, bf16, tf32, tf32_ftz };

  std::uint64_t address = 0;
  std::uint64_t ignored = 0;                          // Triton and CUTLASS clear a bit here, for some drivers' sake
  std::array<std::uint64_t, max_rank - 1> strides{};  // in bytes, from the second dimension on
  // Each is one less than the tensor's size, the box's size and the step between elements.
  std::array<std::uint32_t, max_rank> last{}, box_last{}, skipped{};
  std::uint8_t last_dimension = 0;
  element type = element::u8;
  std::uint8_t interleave = 0, swizzle = 0;  // 0 for none, or else they span 8 << interleave and 16 << swizzle bytes
  std::uint8_t fills_with_nan = 0;
  std::array<std::uint8_t, 15> zeros{};

  [[nodiscard]] unsigned rank() const { return last_dimension + 1U; }
  [[nodiscard]] data_type element_type() const;
  [[nodiscard]] unsigned element_bytes() const { return element_type().bits / 8U; }
  // How many elements a copy moves along a dimension. The first has no steps, whatever the map says.
  [[nodiscard]] std::uint32_t count(unsigned dimension) const {
    return box_last[dimension] / (skipped[dimension] + 1) + 1;
  }
  // What a GPU would not accept, or null. The other functions need a map that has no problem.
  [[nodiscard]] const char* problem() const;
};
static_assert(sizeof(tensor_map) == 128);

}  // namespace warpmem::executor
