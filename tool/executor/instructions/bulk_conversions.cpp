#include "executor/instructions/bulk_conversions.hpp"

#include <cmath>

#include "executor/instructions/half_bits.hpp"
#include "executor/instructions/instructions.hpp"

namespace warpmem::executor {
namespace {

using std::uint32_t, std::uint64_t;

struct load_settings {
  std::uint16_t fills_with_nan, rounds;
};

struct reduction_settings {
  data_type::family kind;
  std::uint8_t bits;
  bulk_reduction what;
  bool flushes;
};

uint32_t without_subnormal(uint32_t bits) { return (bits & 0x7f800000) == 0 ? bits & 0x80000000 : bits; }

uint32_t nearest_tf32(uint32_t bits) {
  constexpr uint32_t dropped = 13, kept = UINT32_MAX << dropped;
  if (std::isnan(std::bit_cast<float>(bits))) return 0x7fffffff & kept;
  return (bits + (~kept >> 1) + (bits >> dropped & 1)) & kept;
}

void load_chunk(std::byte* to, const std::byte* from, uint32_t size, uint32_t settings) {
  constexpr uint32_t nan_of_every_type = 0x7ff77ff7;
  const auto how = std::bit_cast<load_settings>(settings);
  std::array<uint32_t, tensor_map::chunk_bytes / sizeof(uint32_t)> words;
  words.fill(how.fills_with_nan != 0 ? nan_of_every_type : 0);
  std::copy_n(from, size, reinterpret_cast<std::byte*>(words.data()));
  for (uint32_t& each : std::span(words).first(how.rounds != 0 ? size / sizeof(uint32_t) : 0)) {
    each = nearest_tf32(each);
  }
  std::memcpy(to, words.data(), sizeof words);
}

template <class Format>
uint32_t reduce_halves(bulk_reduction what, uint32_t old, uint32_t value) {
  const float a = Format::widen(old), b = Format::widen(value);
  if (what == bulk_reduction::add) return Format::narrow(a + b);
  const bool is_less = a == b ? std::signbit(a) : a < b;
  return Format::narrow(std::isnan(b) || (!std::isnan(a) && is_less == (what == bulk_reduction::min)) ? a : b);
}

uint64_t reduce_floats(const reduction_settings& how, uint64_t old, uint64_t value) {
  if (how.kind == data_type::family::bfloat) return reduce_halves<bf16_bits>(how.what, old, value);
  if (how.bits == 16) return reduce_halves<f16_bits>(how.what, old, value);
  if (how.bits == 64) {
    const auto a = std::bit_cast<double>(old), b = std::bit_cast<double>(value);
    return std::isnan(b) ? value : std::isnan(a) ? old : std::bit_cast<uint64_t>(a + b);  // a NaN is not made quiet
  }
  const auto settled = [&](uint32_t bits) { return how.flushes ? without_subnormal(bits) : bits; };
  const float sum = std::bit_cast<float>(settled(old)) + std::bit_cast<float>(settled(value));
  return std::isnan(sum) ? 0x7fffffff : settled(std::bit_cast<uint32_t>(sum));
}

uint64_t reduce_element(const reduction_settings& how, uint64_t old, uint64_t value) {
  const data_type of{how.kind, how.bits};
  return of.is_float() ? reduce_floats(how, old, value) : atomic_integer(static_cast<int>(how.what), of, old, value);
}

void reduce_chunk(std::byte* to, const std::byte* from, uint32_t size, uint32_t settings) {
  const auto how = std::bit_cast<reduction_settings>(settings);
  const uint32_t width = how.bits / 8U;
  for (uint32_t i = 0; i < size; i += width) {
    uint64_t old = 0, value = 0;
    std::memcpy(&old, to + i, width);
    std::memcpy(&value, from + i, width);
    const uint64_t result = reduce_element(how, old, value);
    std::memcpy(to + i, &result, width);
  }
}

}  // namespace

bulk_reduction reduction_of(builder& b) {
  if (!b.has("reduce")) return bulk_reduction::none;
  const int found = b.which({"add", "inc", "dec", "min", "max", "and", "or", "xor"});
  if (found < 0) builder::refuse();
  b.whole.is_ordered = true;
  return static_cast<bulk_reduction>(found);
}

bool can_reduce(bulk_reduction what, data_type of) {
  using enum bulk_reduction;
  if (of.is_float()) return what == add || (of.bits == 16 && (what == min || what == max));
  if (what == inc || what == dec) return of == u32;
  return of.bits >= 32 && (of != s64 || what == min || what == max);
}

void convert_on_load(async_copies::copy& made, const tensor_map& map) {
  const load_settings how{map.fills_with_nan != 0 && made.source_size < made.size,
                          map.type >= tensor_map::element::tf32};
  if (how.fills_with_nan != 0 || how.rounds != 0) made.convert = load_chunk;
  made.how = std::bit_cast<uint32_t>(how);
}

void reduce_on_store(async_copies::copy& made, bulk_reduction what, data_type of, bool flushes) {
  if (what != bulk_reduction::none) made.convert = reduce_chunk;
  made.how = std::bit_cast<uint32_t>(reduction_settings{of.kind, of.bits, what, flushes});
}

}  // namespace warpmem::executor
