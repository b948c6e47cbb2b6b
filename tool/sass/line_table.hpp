// A cubin is an ELF file. Its section .nv_debug_line_sass is a DWARF 2 line program from code addresses to PTX lines.
#pragma once

#include "sass/cubin.hpp"

namespace warpmem::sass {

inline constexpr std::size_t instruction_bytes = 16;

struct machine_instruction {
  std::uint64_t position = 0;  // in the file
  std::uint64_t low = 0, high = 0;
  std::uint32_t ptx_line = 0;
};

// Throws cubin_error.
std::vector<machine_instruction> read_instructions(std::string_view cubin);

}  // namespace warpmem::sass
