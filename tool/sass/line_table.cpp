#include "sass/line_table.hpp"

#include "sass/cursor.hpp"
#include "sass/line_program.hpp"

namespace warpmem::sass {

std::vector<machine_instruction> read_instructions(std::string_view cubin) {
  const support::elf_file elf(cubin);
  if (elf.find(".nv_debug_line_sass") == nullptr) throw cubin_error("the cubin has no line table");
  const line_table table = read_line_table(elf, ".nv_debug_line_sass");
  std::vector<machine_instruction> instructions;
  for (const line_table::row& row : table.rows) {
    if (row.line == 0) continue;
    for (std::string_view code = row.code; code.size() >= instruction_bytes; code.remove_prefix(instruction_bytes)) {
      instructions.push_back({static_cast<std::uint64_t>(code.data() - cubin.data()), read_at<std::uint64_t>(code, 0),
                              read_at<std::uint64_t>(code, 8), row.line});
    }
  }
  if (instructions.empty()) throw cubin_error("the cubin's line table covers no code");
  return instructions;
}

}  // namespace warpmem::sass
