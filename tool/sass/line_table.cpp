#include "sass/line_table.hpp"

#include <algorithm>
#include <map>

#include "sass/cursor.hpp"

namespace warpmem::sass {
namespace {

// For each address that a section's relocations fill in, the code from that address on.
std::map<std::uint64_t, std::string_view> relocated_code(const support::elf_file& elf, std::size_t section) {
  std::map<std::uint64_t, std::string_view> code;
  for (const auto& [offset, target] : elf.relocations_of(section)) {
    const std::string_view text = elf.contents(target.section);
    code[offset] = slice(text, target.value, text.size() - target.value);
  }
  return code;
}

// Runs the line program of one unit, and calls visit(code, line) for each stretch of code that has one line.
template <class Visit>
void run_line_program(cursor& in, const std::map<std::uint64_t, std::string_view>& relocations, Visit visit) {
  const std::uint64_t length = in.read<std::uint32_t>(), end = in.at + length;
  if (const auto version = in.read<std::uint16_t>(); version != 2 && version != 3) {
    throw cubin_error("the cubin's line table has version " + std::to_string(version));
  }
  const std::uint64_t header_length = in.read<std::uint32_t>(), program = in.at + header_length;
  const auto address_unit = in.read<std::uint8_t>();
  ++in.at;  // default_is_stmt
  const auto line_base = in.read<std::int8_t>();
  const auto line_range = in.read<std::uint8_t>(), first_special = in.read<std::uint8_t>();
  const std::uint64_t operand_counts = in.at;
  if (line_range == 0) throw cubin_error("the cubin's line table is damaged");

  std::string_view code;
  std::uint64_t address = 0, line = 1, row_address = 0, row_line = 0;
  const auto add_row = [&] {
    if (row_line != 0 && row_address < std::min(address, code.size())) {
      visit(code.substr(row_address, address - row_address), static_cast<std::uint32_t>(row_line));
    }
    row_address = address;
    row_line = line;
  };
  for (in.at = program; in.at < end;) {
    const auto opcode = in.read<std::uint8_t>();
    if (opcode >= first_special) {
      address += (opcode - first_special) / line_range * address_unit;
      line += line_base + (opcode - first_special) % line_range;
      add_row();
    } else if (opcode == 0) {
      const std::uint64_t size = in.leb128();
      const std::string_view extended = slice(in.bytes, in.at, size);
      if (extended.starts_with('\1')) {  // DW_LNE_end_sequence
        address = code.size();
        add_row();
        address = row_line = 0;
        line = 1;
      } else if (extended.starts_with('\2')) {  // DW_LNE_set_address
        const auto found = relocations.find(in.at + 1);
        code = found != relocations.end() ? found->second : std::string_view();
        address = read_at<std::uint64_t>(extended, 1);
        row_line = 0;
      }
      in.at += size;
    } else if (opcode == 1) {  // DW_LNS_copy
      add_row();
    } else if (opcode == 2) {  // DW_LNS_advance_pc
      address += in.leb128() * address_unit;
    } else if (opcode == 3) {  // DW_LNS_advance_line
      line += in.leb128(true);
    } else if (opcode == 8) {  // DW_LNS_const_add_pc
      address += (255 - first_special) / line_range * address_unit;
    } else if (opcode == 9) {  // DW_LNS_fixed_advance_pc
      address += in.read<std::uint16_t>();
    } else {
      for (auto count = read_at<std::uint8_t>(in.bytes, operand_counts + opcode - 1); count > 0; --count) in.leb128();
    }
  }
}

}  // namespace

std::vector<machine_instruction> read_instructions(std::string_view cubin) {
  const support::elf_file elf(cubin);
  const support::elf_file::section* table = elf.find(".nv_debug_line_sass");
  if (table == nullptr) throw cubin_error("the cubin has no line table");
  const auto relocations = relocated_code(elf, table->index);
  std::vector<machine_instruction> instructions;
  for (cursor in{elf.contents(table->index)}; in.at < in.bytes.size();) {
    run_line_program(in, relocations, [&](std::string_view code, std::uint32_t line) {
      for (; code.size() >= instruction_bytes; code.remove_prefix(instruction_bytes)) {
        instructions.push_back({static_cast<std::uint64_t>(code.data() - cubin.data()), read_at<std::uint64_t>(code, 0),
                                read_at<std::uint64_t>(code, 8), line});
      }
    });
  }
  if (instructions.empty()) throw cubin_error("the cubin's line table covers no code");
  return instructions;
}

}  // namespace warpmem::sass
