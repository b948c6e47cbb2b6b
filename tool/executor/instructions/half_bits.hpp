// f16 and bf16 to and from float, rounding to nearest, without branches so that loops over them vectorise.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

namespace warpmem::executor {

// Each reads or writes the low 16 bits.
struct f16_bits {
  static float widen(std::uint32_t bits) {
    // In a float's place, the fields are right but for the exponent's bias, which the product mends.
    const std::uint32_t magnitude = (bits & 0x7fff) << 13;
    const std::uint32_t finite = std::bit_cast<std::uint32_t>(std::bit_cast<float>(magnitude) * 0x1p112F);
    const std::uint32_t sign = (bits & 0x8000) << 16;
    constexpr std::uint32_t infinity = 0x7c00 << 13;
    return std::bit_cast<float>(magnitude > infinity ? 0x7fffffff
                                                     : sign | (magnitude == infinity ? 0x7f800000 : finite));
  }

  static std::uint32_t narrow(float value) {
    const std::uint32_t bits = std::bit_cast<std::uint32_t>(value), magnitude = bits & 0x7fffffff;
    // Adding a half leaves a subnormal result's bits, rounded, at the bottom of the float.
    const std::uint32_t subnormal = std::bit_cast<std::uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) - 0x3f000000;
    const std::uint32_t normal = (magnitude - (112U << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
    const std::uint32_t rounded = magnitude < 113U << 23 ? subnormal : normal < 0x7c00 ? normal : 0x7c00;
    return magnitude > 0x7f800000 ? 0x7fff : (bits >> 16 & 0x8000) | rounded;
  }
};

struct bf16_bits {
  static float widen(std::uint32_t bits) { return std::bit_cast<float>(bits << 16); }

  static std::uint32_t narrow(float value) {
    const auto bits = std::bit_cast<std::uint32_t>(value);
    return std::isnan(value) ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  }
};

}  // namespace warpmem::executor
