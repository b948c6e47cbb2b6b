// The library's host code, as NVRTC compiled it, in a form that the CPU can run quickly.
//
// NVRTC has no host compiler. So the package has it compile a whole call, checks and plan included, as the code of one
// thread. That thread never runs on a GPU: it is decoded here and interpreted, and its CUDA calls go to the driver.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "ptx/module.hpp"

namespace warpmem::python {

// An index in the values of a run: a register or a constant.
using slot = std::uint32_t;
inline constexpr slot zero_slot = 0, one_slot = 1;

struct scalar_type {
  std::uint8_t bits = 64;
  bool is_signed = false, is_float = false;
};

// clang-format off
enum class opcode : std::uint8_t {
  move, select, compare, load, store, jump, jump_through_table, ask_host, convert, real,
  add, subtract, multiply, multiply_high, multiply_wide, divide, remainder, minimum, maximum, negate, absolute,
  bit_and, bit_or, bit_xor, bit_not, shift_left, shift_right, funnel_left, funnel_right, extract, insert, permute,
  count_bits, leading_zeros, highest_bit, reverse_bits, fused_multiply_add, reciprocal, square_root, copy_sign,
};
// clang-format on

// The outcomes for which a comparison holds.
enum outcome : std::uint8_t { less = 1, equal = 2, greater = 4, unordered = 8 };

enum class rounding : std::uint8_t { nearest, to_zero, down, up };

struct operation {
  opcode code = opcode::move;
  opcode real_code = opcode::move;  // what `real` does, with floating-point numbers
  scalar_type type, source_type;    // the second is a conversion's
  std::uint8_t outcomes = 0;
  rounding round = rounding::nearest;
  bool to_integer = false;  // a conversion rounds to a whole number
  bool jumps_if = true;     // the value that a jump needs of `a`
  slot result = 0, a = 0, b = 0, c = 0, d = 0;
  std::int32_t offset = 0;  // of an access, or the index that a jump goes to
};

struct scalar_code {
  struct parameter {
    std::size_t offset, size;  // in the frame
  };

  std::vector<operation> operations;
  std::vector<std::uint64_t> values;  // at the start of a run
  std::vector<slot> frame_addresses;  // these values are offsets in the frame
  std::size_t frame_bytes = 0;
  std::vector<parameter> parameters;
  std::vector<std::vector<std::max_align_t>> variables;  // the module's, which are only read
};

// Gives what stands for a kernel's address.
using kernel_finder = std::function<std::uint64_t(const std::string& name)>;

// The functions that `entry` calls are inlined. Throws std::runtime_error for what host code should not hold.
scalar_code decode(const ptx::module& module, std::string_view entry, const kernel_finder& find_kernel);

// Each parameter takes its size from `arguments`, rounded up to 8 bytes. `serve` gets each message for the host.
void run(const scalar_code& code, std::span<const std::byte> arguments,
         const std::function<void(std::uint64_t* message)>& serve);

}  // namespace warpmem::python
