// atom and red. Lanes take their turns in order. No host atomics are needed: a kernel with one that can reach global
// memory runs on one host thread.
#include <algorithm>
#include <cmath>

#include "executor/instructions/instructions.hpp"
#include "executor/instructions/soft_float.hpp"
#include "executor/machine/lanes.hpp"

namespace warpmem::executor {
namespace {

using std::uint64_t;

constexpr std::size_t max_elements = 8;

enum class atomic_operation : std::uint8_t {
  add,
  inc,
  dec,
  min,
  max,
  bit_and,
  bit_or,
  bit_xor,
  exchange,
  compare_exchange
};

struct atomic_settings {
  data_type of;
  atomic_operation what : 4;
  std::uint8_t count : 4;  // of a vector, in the first element's operation; 0 in the others
  std::uint8_t polls : 1;
  std::uint8_t element : 7;
};
static_assert(sizeof(atomic_settings) == sizeof(op::mode));

uint64_t add_floats(uint64_t old, uint64_t value, data_type of, bool is_global) {
  if (of == f64) return std::bit_cast<uint64_t>(std::bit_cast<double>(old) + std::bit_cast<double>(value));
  // The adder at L2 flushes subnormals, and the loop that stands in for it in shared memory does not.
  const auto flush = [&](std::uint32_t bits) {
    return is_global && (bits & 0x7f800000) == 0 ? bits & 0x80000000 : bits;
  };
  const float sum = std::bit_cast<float>(flush(old)) + std::bit_cast<float>(flush(value));
  return std::isnan(sum) ? 0x7fffffff : flush(std::bit_cast<std::uint32_t>(sum));
}

uint64_t add_halves(uint64_t old, uint64_t value, data_type of) {
  uint64_t result = 0;
  for (unsigned shift = 0; shift < of.bits; shift += 16) {
    const auto part = [&](uint64_t bits) { return to_double(decode(bits >> shift & 0xffff, of.element())); };
    result |= encode_nearest(part(old) + part(value), of.element()) << shift;
  }
  return result;
}

uint64_t updated_value(const atomic_settings& how, uint64_t old, uint64_t value, uint64_t replacement, bool is_global) {
  const uint64_t sign = how.of.is_signed() ? uint64_t{1} << (how.of.bits - 1) : 0;
  switch (how.what) {
    case atomic_operation::add:
      if (!how.of.is_float()) return old + value;
      return how.of.element().bits == 16 ? add_halves(old, value, how.of) : add_floats(old, value, how.of, is_global);
    case atomic_operation::inc:
      return old >= value ? 0 : old + 1;
    case atomic_operation::dec:
      return old == 0 || old > value ? value : old - 1;
    case atomic_operation::min:
      return std::min(old ^ sign, value ^ sign) ^ sign;
    case atomic_operation::max:
      return std::max(old ^ sign, value ^ sign) ^ sign;
    case atomic_operation::bit_and:
      return old & value;
    case atomic_operation::bit_or:
      return old | value;
    case atomic_operation::bit_xor:
      return old ^ value;
    case atomic_operation::exchange:
      return value;
    default:
      return old == value ? replacement : old;
  }
}

void exchange_128(warp& w, const op& o, unsigned lane, atomic_operation what, std::byte* bytes) {
  const auto get = [&](slot from) {
    return std::array{w.values<uint64_t>(from)[lane], w.values<uint64_t>(upper_half(from))[lane]};
  };
  std::array<uint64_t, 2> old;
  std::memcpy(old.data(), bytes, sizeof old);
  if (what == atomic_operation::exchange || old == get(o.arg[1])) std::memcpy(bytes, get(o.arg[2]).data(), sizeof old);
  w.values<uint64_t>(o.arg[0])[lane] = old[0];
  w.values<uint64_t>(upper_half(o.arg[0]))[lane] = old[1];
}

template <class T>
uint64_t update(std::byte* bytes, const atomic_settings& how, uint64_t value, uint64_t replacement, bool is_global) {
  T old;
  std::memcpy(&old, bytes, sizeof old);
  const auto updated = static_cast<T>(updated_value(how, old, static_cast<T>(value), replacement, is_global));
  std::memcpy(bytes, &updated, sizeof updated);
  return old;
}

const op* atomic(warp& w, const op& o, lane_mask lanes) {
  const auto how = std::bit_cast<atomic_settings>(o.mode);
  const std::uint32_t size = how.of.bits / 8;
  const std::uint32_t width = size * std::max<unsigned>(how.count, 1);
  lane_addresses addresses;
  lane_pointers pointers;
  read_addresses(w, address_of(o), addresses);
  locate(w, o, lanes, {access_kind::atomic, o.space, width, width, how.element == 0}, addresses, pointers);
  const std::vector<std::byte>& shared = w.parent.shared_memory;
  const bool is_wide = how.of.is_wide();
  uint64_t digest = lanes;
  for (const unsigned lane : lanes_of{lanes}) {
    if (size == 16) {
      exchange_128(w, o, lane, how.what, pointers[lane]);
      continue;
    }
    const bool is_global =
        reinterpret_cast<uint64_t>(pointers[lane]) - reinterpret_cast<uint64_t>(shared.data()) >= shared.size();
    const auto run = size == 8 ? update<uint64_t> : size == 4 ? update<std::uint32_t> : update<std::uint16_t>;
    const uint64_t old = run(pointers[lane], how, read_lane(w, o.arg[1], lane, is_wide),
                             read_lane(w, o.arg[2], lane, is_wide), is_global);
    write_lane(w, o.arg[0], lane, is_wide, old);
    digest = digest * 1000003 + addresses[lane] * 31 + old;
  }
  if (how.polls) w.note_poll(o, digest);
  return &o + 1;
}

}  // namespace

uint64_t atomic_integer(int operation, data_type of, uint64_t old, uint64_t value) {
  return updated_value(atomic_settings{of, static_cast<atomic_operation>(operation), 0, 0, 0}, old, value, 0, true);
}

void lower_atomic(builder& b) {
  const data_type of = b.type();
  const int found = b.which({"add", "inc", "dec", "min", "max", "and", "or", "xor", "exch", "cas"});
  const auto what = static_cast<atomic_operation>(found);
  if (found < 0 || (of.is_float() && what != atomic_operation::add) ||
      (of.bits == 128 && what < atomic_operation::exchange)) {
    builder::refuse();
  }
  const bool returns = b.is("atom");
  std::size_t position = returns ? 1 : 0;
  address_operand at = b.address(position++, b.space());
  const std::span<const ptx::operand> values = b.elements(position++);
  if (values.size() > max_elements || !std::has_single_bit(values.size()) ||
      (returns && b.elements(0).size() != values.size()))
    builder::refuse();
  const bool polls = returns && values.size() == 1 && b.registers.is_ever_read(b.operand(0).name);
  if (at.space != ptx::state_space::shared) {
    b.whole.is_ordered = true;
    b.whole.may_wait_for_blocks |= polls && what >= atomic_operation::exchange;
  }

  // An element's result may be a later element's source, so a vector's results wait in temporaries.
  const bool is_vector = values.size() > 1;
  std::array<slot, max_elements> results{};
  for (std::size_t i = 0; i < values.size(); ++i) {
    const slot value = b.in_raw(values[i], of);
    const slot replacement = what == atomic_operation::compare_exchange ? b.in_raw(position++, of) : value;
    results[i] = returns && !is_vector ? b.out(b.elements(0)[i], of) : b.temporary(of);
    const atomic_settings how{of, what, static_cast<std::uint8_t>(i == 0 ? values.size() : 0), polls,
                              static_cast<std::uint8_t>(i)};
    b.emit(atomic, {results[i], value, replacement}, at).mode = std::bit_cast<decltype(op::mode)>(how);
    at.offset = static_cast<std::int64_t>(static_cast<uint64_t>(at.offset) + of.bits / 8);
  }
  for (std::size_t i = 0; returns && is_vector && i < values.size(); ++i) {
    b.copy(b.out(b.elements(0)[i], of), results[i], of);
  }
}

}  // namespace warpmem::executor
