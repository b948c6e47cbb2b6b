// Runs scalar_code. Its addresses, in every state space, are the host's.
#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>
#include <cstring>
#include <limits>

#include "native/scalar_code.hpp"

namespace warpmem::python {
namespace {

using enum opcode;
using word = std::uint64_t;
__extension__ using wide = __int128;
__extension__ using unsigned_wide = unsigned __int128;

constexpr word low_bits(word count) { return count >= 64 ? ~word{0} : (word{1} << count) - 1; }

// A register may be wider than an instruction's type, and what lies above that means nothing.
word widened(word value, scalar_type type) {
  const unsigned spare = 64 - type.bits;
  return type.is_signed ? static_cast<std::int64_t>(value << spare) >> spare : value << spare >> spare;
}

wide as_integer(word value, scalar_type type) {
  return type.is_signed ? wide{static_cast<std::int64_t>(widened(value, type))} : wide{widened(value, type)};
}

double as_real(word value, scalar_type type) {
  return type.bits == 32 ? std::bit_cast<float>(static_cast<std::uint32_t>(value)) : std::bit_cast<double>(value);
}

word bits_of(float value) { return std::bit_cast<std::uint32_t>(value); }
word bits_of(double value) { return std::bit_cast<word>(value); }

template <class Number>
unsigned outcome_of(Number a, Number b) {
  return a < b ? less : a == b ? equal : a > b ? greater : unordered;
}

word permuted(word bytes, word selectors) {
  word result = 0;
  for (unsigned i = 0; i < 4; ++i, selectors >>= 4) {
    const word byte = bytes >> 8 * (selectors & 7) & 0xff;
    result |= ((selectors & 8) == 0 ? byte : (byte >> 7) * 0xff) << 8 * i;
  }
  return result;
}

word extracted(word value, word first, word length, scalar_type type) {
  if (length == 0) return 0;
  const word shifted = static_cast<word>(as_integer(value, type) >> std::min<word>(first, 64));
  return widened(shifted, {static_cast<std::uint8_t>(std::min<word>(length, 64)), type.is_signed});
}

word integer_result(const operation& o, const word* values) {
  const scalar_type type = o.type;
  const word a = widened(values[o.a], type), b = widened(values[o.b], type), c = values[o.c];
  const auto number = [&](word value) { return as_integer(value, type); };
  const auto places = static_cast<std::uint32_t>(values[o.b]);
  switch (o.code) {
    case add:
      return a + b;
    case subtract:
      return a - b;
    case multiply:
    case multiply_wide:
      return a * b;
    case multiply_high:
      return static_cast<unsigned_wide>(number(a)) * number(b) >> type.bits;
    case divide:
      return b == 0 ? ~word{0} : type.is_signed ? static_cast<word>(number(a) / number(b)) : a / b;
    case remainder:
      return b == 0 ? ~word{0} : type.is_signed ? static_cast<word>(number(a) % number(b)) : a % b;
    case minimum:
      return number(a) < number(b) ? a : b;
    case maximum:
      return number(a) < number(b) ? b : a;
    case negate:
      return 0 - a;
    case absolute:
      return number(a) < 0 ? 0 - a : a;
    case bit_and:
      return a & b;
    case bit_or:
      return a | b;
    case bit_xor:
      return a ^ b;
    case bit_not:
      return ~a;
    case shift_left:
      return places >= 64 ? 0 : a << places;
    case shift_right:
      return number(a) >> std::min(places, 64U);
    case funnel_left:
      return (b << 32 | a) << c % 32 >> 32;
    case funnel_right:
      return (b << 32 | a) >> c % 32;
    case extract:
      return extracted(a, places & 0xff, c & 0xff, type);
    case insert: {
      const word first = c & 0xff, field = first >= 64 ? 0 : low_bits(values[o.d] & 0xff) << first;
      return (b & ~field) | (a << first % 64 & field);
    }
    case permute:
      return permuted(b << 32 | a, c);
    case count_bits:
      return std::popcount(a);
    case leading_zeros:
      return type.bits - std::bit_width(a);
    case highest_bit:
      return std::bit_width(number(a) < 0 ? ~a : a) - word{1};
    case reverse_bits: {
      word reversed = 0;
      for (unsigned i = 0; i < type.bits; ++i) reversed = reversed << 1 | (a >> i & 1);
      return reversed;
    }
    default:
      throw std::logic_error("an instruction does not take integers");
  }
}

template <class Real>
word real_result(const operation& o, const word* values) {
  const auto real = [&](slot from) { return static_cast<Real>(as_real(values[from], o.type)); };
  const Real a = real(o.a), b = real(o.b);
  switch (o.code) {
    case add:
      return bits_of(a + b);
    case subtract:
      return bits_of(a - b);
    case multiply:
      return bits_of(a * b);
    case divide:
      return bits_of(a / b);
    case fused_multiply_add:
      return bits_of(std::fma(a, b, real(o.c)));
    case minimum:
      return bits_of(std::fmin(a, b));
    case maximum:
      return bits_of(std::fmax(a, b));
    case negate:
      return bits_of(-a);
    case absolute:
      return bits_of(std::abs(a));
    case reciprocal:
      return bits_of(1 / a);
    case square_root:
      return bits_of(std::sqrt(a));
    case copy_sign:
      return bits_of(std::copysign(b, a));
    default:
      throw std::logic_error("an instruction does not take floating-point numbers");
  }
}

// One of the two types is a floating-point one.
word converted(const operation& o, word value) {
  if (!o.source_type.is_float) {
    const wide integer = as_integer(value, o.source_type);
    return o.type.bits == 32 ? bits_of(static_cast<float>(integer)) : bits_of(static_cast<double>(integer));
  }
  const double real = o.to_integer ? std::nearbyint(as_real(value, o.source_type)) : as_real(value, o.source_type);
  if (o.type.is_float) return o.type.bits == 32 ? bits_of(static_cast<float>(real)) : bits_of(real);
  const wide most = low_bits(o.type.bits - o.type.is_signed), least = o.type.is_signed ? -most - 1 : 0;
  return std::isnan(real) ? 0 : std::clamp(static_cast<wide>(std::clamp(real, -0x1p64, 0x1p64)), least, most);
}

// Out of line, so that the compiler keeps it between the changes of the rounding mode.
[[gnu::noinline]] word rounded_result(const operation& o, const word* values) {
  if (o.code == convert) return converted(o, values[o.a]);
  return o.type.bits == 32 ? real_result<float>(o, values) : real_result<double>(o, values);
}

word result_in_mode(const operation& o, const word* values) {
  if (o.round == rounding::nearest) return rounded_result(o, values);
  constexpr int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  const int before = std::fegetround();
  std::fesetround(modes[static_cast<int>(o.round)]);
  const volatile word result = rounded_result(o, values);
  std::fesetround(before);
  return result;
}

// Copies of a constant size need no call.
void copy_value(void* to, const void* from, unsigned bits) {
  if (bits == 64) std::memcpy(to, from, 8);
  if (bits == 32) std::memcpy(to, from, 4);
  if (bits == 16) std::memcpy(to, from, 2);
  if (bits == 8) std::memcpy(to, from, 1);
}

void execute(std::span<const operation> operations, word* values, const std::function<void(word*)>& serve) {
  for (std::size_t next = 0; next < operations.size();) {
    const operation& o = operations[next++];
    if (((values[o.guard] & 1) != 0) != o.runs_if) continue;
    const word a = values[o.a];
    auto* const address = reinterpret_cast<word*>(a + o.offset);
    switch (o.code) {
      case move:
        values[o.result] = a;
        break;
      case select:
        values[o.result] = (values[o.c] & 1) != 0 ? a : values[o.b];
        break;
      case compare: {
        const unsigned found = o.type.is_float ? outcome_of(as_real(a, o.type), as_real(values[o.b], o.type))
                                               : outcome_of(as_integer(a, o.type), as_integer(values[o.b], o.type));
        values[o.result] = static_cast<word>((found & o.outcomes) != 0);
        break;
      }
      case load: {
        word loaded = 0;
        copy_value(&loaded, address, o.type.bits);
        values[o.result] = widened(loaded, o.type);
        break;
      }
      case store:
        copy_value(address, &values[o.b], o.type.bits);
        break;
      case jump:
        next = o.offset;
        break;
      case jump_through_table:
        next += static_cast<std::uint32_t>(a);
        break;
      case ask_host:
        serve(address);
        break;
      case convert:
        values[o.result] = o.type.is_float || o.source_type.is_float ? result_in_mode(o, values)
                                                                     : widened(widened(a, o.source_type), o.type);
        break;
      default:
        values[o.result] = o.type.is_float ? result_in_mode(o, values) : integer_result(o, values);
    }
  }
}

}  // namespace

void run(const scalar_code& code, std::span<const std::byte> arguments, const std::function<void(word*)>& serve) {
  struct alignas(64) line {  // as aligned as any variable
    std::byte bytes[64];
  };
  std::vector<line> lines(code.frame_bytes / sizeof(line) + 1);
  auto* const frame = reinterpret_cast<std::byte*>(lines.data());
  std::vector<word> values = code.values;
  for (const slot each : code.frame_addresses) values[each] += reinterpret_cast<word>(frame);
  for (const auto [offset, size] : code.parameters) {
    const std::size_t taken = (size + sizeof(word) - 1) / sizeof(word) * sizeof(word);
    if (taken > arguments.size()) throw std::logic_error("a plan got too few arguments");
    std::memcpy(frame + offset, arguments.data(), size);
    arguments = arguments.subspan(taken);
  }
  if (!arguments.empty()) throw std::logic_error("a plan got too many arguments");
  execute(code.operations, values.data(), serve);
}

}  // namespace warpmem::python
