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
  const auto number = [&](slot from) { return static_cast<Real>(as_real(values[from], o.type)); };
  const Real a = number(o.a), b = number(o.b);
  switch (o.real_code) {
    case compare:
      return static_cast<word>(((a < b ? less : a == b ? equal : a > b ? greater : unordered) & o.outcomes) != 0);
    case add:
      return bits_of(a + b);
    case subtract:
      return bits_of(a - b);
    case multiply:
      return bits_of(a * b);
    case divide:
      return bits_of(a / b);
    case fused_multiply_add:
      return bits_of(std::fma(a, b, number(o.c)));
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

double whole(double number, rounding how) {
  if (how == rounding::to_zero) return std::trunc(number);
  return how == rounding::down ? std::floor(number) : how == rounding::up ? std::ceil(number) : std::rint(number);
}

// One of the two types is a floating-point one.
word converted(const operation& o, word value) {
  if (!o.source_type.is_float) {
    const wide integer = as_integer(value, o.source_type);
    return o.type.bits == 32 ? bits_of(static_cast<float>(integer)) : bits_of(static_cast<double>(integer));
  }
  double number = as_real(value, o.source_type);
  if (o.to_integer) number = whole(number, o.round);
  if (o.type.is_float) return o.type.bits == 32 ? bits_of(static_cast<float>(number)) : bits_of(number);
  const wide most = low_bits(o.type.bits - o.type.is_signed), least = o.type.is_signed ? -most - 1 : 0;
  return std::isnan(number) ? 0 : std::clamp(static_cast<wide>(std::clamp(number, -0x1p64, 0x1p64)), least, most);
}

// Out of line, so that the compiler keeps it between the changes of the rounding mode.
[[gnu::noinline]] word rounded_result(const operation& o, const word* values) {
  if (o.real_code == convert) return converted(o, values[o.a]);
  return o.type.bits == 32 ? real_result<float>(o, values) : real_result<double>(o, values);
}

word result_in_mode(const operation& o, const word* values) {
  if (o.round == rounding::nearest || o.to_integer) return rounded_result(o, values);
  constexpr int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  const int before = std::fegetround();
  std::fesetround(modes[static_cast<int>(o.round)]);
  const volatile word result = rounded_result(o, values);
  std::fesetround(before);
  return result;
}

// Copies of a constant size need no call.
void copy_value(void* to, const void* from, unsigned bits) {
  bits == 64   ? std::memcpy(to, from, 8)
  : bits == 32 ? std::memcpy(to, from, 4)
  : bits == 16 ? std::memcpy(to, from, 2)
               : std::memcpy(to, from, 1);
}

word loaded(const void* from, scalar_type type) {
  word value = 0;
  copy_value(&value, from, type.bits);
  return widened(value, type);
}

unsigned integer_outcome(word a, word b, scalar_type type) {
  // At the top of a word, and with their signs flipped, all types compare as unsigned numbers.
  const word flip = word{type.is_signed} << 63, left = a << (64 - type.bits) ^ flip,
             right = b << (64 - type.bits) ^ flip;
  return 1U << (unsigned{left > right} + unsigned{left >= right});
}

// The commonest operations are here, where they cost one jump. Those need not clear what lies above their type.
void execute(std::span<const operation> operations, word* values, const std::function<void(word*)>& serve) {
  const operation *const first = operations.data(), *const end = first + operations.size();
  for (const operation* next = first; next < end;) {
    const operation& o = *next++;
    const word a = values[o.a], b = values[o.b];
    auto* const address = reinterpret_cast<word*>(a + o.offset);
    word& result = values[o.result];
    switch (o.code) {
      case move:
        result = a;
        break;
      case add:
        result = a + b;
        break;
      case subtract:
        result = a - b;
        break;
      case multiply:
        result = a * b;
        break;
      case bit_and:
        result = a & b;
        break;
      case bit_or:
        result = a | b;
        break;
      case bit_xor:
        result = a ^ b;
        break;
      case bit_not:
        result = ~a;
        break;
      case select:
        result = (values[o.c] & 1) != 0 ? a : b;
        break;
      case compare:
        result = static_cast<word>((integer_outcome(a, b, o.type) & o.outcomes) != 0);
        break;
      case convert:
        result = widened(widened(a, o.source_type), o.type);
        break;
      case load:
        result = loaded(address, o.type);
        break;
      case store:
        copy_value(address, &b, o.type.bits);
        break;
      case jump:
        if (((a & 1) != 0) == o.jumps_if) next = first + o.offset;
        break;
      case jump_through_table:
        next += static_cast<std::uint32_t>(a);
        break;
      case ask_host:
        serve(address);
        break;
      case real:
        result = result_in_mode(o, values);
        break;
      default:
        result = integer_result(o, values);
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
