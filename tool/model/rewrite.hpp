// PTX is not what the GPU runs. This stage says what ptxas made of each PTX instruction of a function.
#pragma once

#include <span>

#include "sass/cubin.hpp"

namespace warpmem::model {

// One machine access, relative to the PTX instruction's address.
struct piece {
  std::uint32_t offset = 0;
  std::uint32_t width = 0;
  auto operator<=>(const piece&) const = default;
};

struct rewrite {
  enum class form : std::uint8_t {
    kept,
    removed,   // merged into a neighbour, dead, repeated, or an array that stays in registers
    widened,   // it stands for its neighbours too: one piece, at the address rounded down
    narrowed,  // only `pieces` of the vector are accessed
    retried,   // a shared atomic that became a loop of a load and a compare-and-swap
  };
  form kind = form::kept;
  std::vector<piece> pieces;
  bool is_uneven = false;  // ptxas's copies of the instruction differ in width, and the widest stands for all
  unsigned copies = 0;     // how often ptxas repeated it
  // ptxas turned the guard of the store this many instructions later into an exit, and moved this load past that.
  std::uint32_t sunk_by = 0;
  std::vector<sass::machine_access> spills;
};

// A loop that ptxas unrolled into a loop of four rounds, then a step of two, then a step of one.
struct unrolled_loop {
  std::uint32_t first = 0, last = 0;  // indices of instructions; `last` branches back to `first`
};

struct function_rewrite {
  std::vector<rewrite> instructions;
  std::vector<unrolled_loop> loops;
};

// Bytes a lane of a PTX load or store.
std::uint32_t width_of(const ptx::instruction& instruction);

// `code` may hold other functions' accesses too. The function's text starts after line `previous_end`.
function_rewrite match(const ptx::function& function, std::uint32_t previous_end,
                       std::span<const sass::machine_access> code);

}  // namespace warpmem::model
