// The loads and stores in the machine code that ptxas made, each with the PTX line that it came from.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "ptx/syntax.hpp"
#include "support/elf.hpp"

namespace warpmem::sass {

struct machine_access {
  std::uint32_t ptx_line = 0;
  // A line that runs as often as this instruction. A spill's own line is often that of the value's definition.
  std::uint32_t block_line = 0;
  ptx::state_space space = ptx::state_space::generic;
  bool is_store = false;
  std::uint32_t width = 0;  // bytes a lane
  std::int32_t offset = 0;  // the constant part of the address
  std::uint64_t block = 0;  // where its basic block starts
  bool is_guarded = false;
};

using cubin_error = support::elf_error;

// Reads the output of `ptxas -lineinfo` for an architecture of 75 or more, in address order. Throws cubin_error.
std::vector<machine_access> read_cubin(std::string_view cubin, unsigned architecture);

}  // namespace warpmem::sass
