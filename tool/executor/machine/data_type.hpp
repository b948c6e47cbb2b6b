#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace warpmem::executor {

// A PTX type. It is small enough to be kept in an operation.
struct data_type {
  enum class family : std::uint8_t {
    predicate,
    bits,
    unsigned_integer,
    signed_integer,
    ieee,
    bfloat,
    tf32,
    e4m3,
    e5m2
  };
  family kind = family::bits;
  std::uint8_t bits = 32;  // of the whole
  std::uint8_t count = 1;  // 2 for f16x2 and the like

  [[nodiscard]] constexpr bool is_signed() const { return kind == family::signed_integer; }
  [[nodiscard]] constexpr bool is_float() const { return kind >= family::ieee; }
  [[nodiscard]] constexpr bool is_wide() const { return bits == 64; }
  [[nodiscard]] constexpr data_type element() const { return {kind, static_cast<std::uint8_t>(bits / count), 1}; }
  [[nodiscard]] constexpr data_type with_bits(unsigned width) const {
    return {kind, static_cast<std::uint8_t>(width), 1};
  }
  bool operator==(const data_type&) const = default;
};

inline constexpr data_type pred{data_type::family::predicate, 1};
inline constexpr data_type u32{data_type::family::unsigned_integer, 32};
inline constexpr data_type s32{data_type::family::signed_integer, 32};
inline constexpr data_type u64{data_type::family::unsigned_integer, 64};
inline constexpr data_type s64{data_type::family::signed_integer, 64};
inline constexpr data_type f16{data_type::family::ieee, 16};
inline constexpr data_type bf16{data_type::family::bfloat, 16};
inline constexpr data_type f32{data_type::family::ieee, 32};
inline constexpr data_type f64{data_type::family::ieee, 64};

std::optional<data_type> parse_type(std::string_view name);

}  // namespace warpmem::executor
