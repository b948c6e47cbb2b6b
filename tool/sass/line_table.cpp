#include "sass/line_table.hpp"

#include <elf.h>

#include <algorithm>
#include <map>
#include <optional>

namespace warpmem::sass {
namespace {

std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) throw cubin_error("the cubin is cut short");
  return bytes.substr(offset, size);
}

template <class T>
T read_at(std::string_view bytes, std::uint64_t offset) {
  T value{};
  slice(bytes, offset, sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

struct cursor {
  std::string_view bytes;
  std::uint64_t at = 0;

  template <class T>
  T read() {
    at += sizeof(T);
    return read_at<T>(bytes, at - sizeof(T));
  }

  // A negative number comes back in two's complement.
  std::uint64_t leb128(bool is_signed = false) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 63; shift += 7) {
      const auto byte = read<std::uint8_t>();
      value |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return is_signed && (byte & 0x40) != 0 ? value | ~std::uint64_t{0} << (shift + 7) : value;
    }
    throw cubin_error("a number in the cubin's line table is too long");
  }
};

class elf_file {
 public:
  explicit elf_file(std::string_view bytes) : bytes_(bytes), header_(read_at<Elf64_Ehdr>(bytes, 0)) {
    if (!bytes.starts_with(ELFMAG) || header_.e_ident[EI_CLASS] != ELFCLASS64) throw cubin_error("not a cubin");
  }

  [[nodiscard]] unsigned size() const { return header_.e_shnum; }
  [[nodiscard]] Elf64_Shdr header(unsigned index) const {
    return read_at<Elf64_Shdr>(slice(bytes_, header_.e_shoff, size() * sizeof(Elf64_Shdr)), index * sizeof(Elf64_Shdr));
  }
  [[nodiscard]] std::string_view contents(unsigned index) const {
    return slice(bytes_, header(index).sh_offset, header(index).sh_size);
  }
  [[nodiscard]] std::optional<unsigned> find(const std::string& name) const {
    const std::string_view names = contents(header_.e_shstrndx), wanted(name.c_str(), name.size() + 1);
    for (unsigned index = 0; index < size(); ++index) {
      if (names.substr(std::min<std::size_t>(header(index).sh_name, names.size())).starts_with(wanted)) return index;
    }
    return std::nullopt;
  }

 private:
  std::string_view bytes_;
  Elf64_Ehdr header_;
};

// For each address that a section's relocations fill in, the code from that address on.
std::map<std::uint64_t, std::string_view> relocated_code(const elf_file& elf, unsigned section) {
  std::map<std::uint64_t, std::string_view> code;
  for (unsigned index = 0; index < elf.size(); ++index) {
    const Elf64_Shdr header = elf.header(index);
    if ((header.sh_type != SHT_REL && header.sh_type != SHT_RELA) || header.sh_info != section) continue;
    for (cursor in{elf.contents(index)}; in.at < in.bytes.size();) {
      const auto entry = in.read<Elf64_Rel>();
      const auto addend = header.sh_type == SHT_RELA ? in.read<std::uint64_t>() : 0;
      const auto symbol =
          read_at<Elf64_Sym>(elf.contents(header.sh_link), ELF64_R_SYM(entry.r_info) * sizeof(Elf64_Sym));
      const std::string_view text = elf.contents(symbol.st_shndx);
      code[entry.r_offset] = slice(text, symbol.st_value + addend, text.size() - symbol.st_value - addend);
    }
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
  const elf_file elf(cubin);
  const std::optional<unsigned> table = elf.find(".nv_debug_line_sass");
  if (!table) throw cubin_error("the cubin has no line table");
  const auto relocations = relocated_code(elf, *table);
  std::vector<machine_instruction> instructions;
  for (cursor in{elf.contents(*table)}; in.at < in.bytes.size();) {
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
