#include "sass/line_program.hpp"

#include <algorithm>
#include <map>

#include "sass/cursor.hpp"

namespace warpmem::sass {
namespace {

enum standard_opcode : std::uint8_t {
  extended_opcode = 0,
  copy_row = 1,
  advance_pc = 2,
  advance_line = 3,
  set_file = 4,
  const_add_pc = 8,
  fixed_advance_pc = 9,
};
// The last is NVIDIA's own. Its first operand counts the sequence's rows from 1, and is 0 outside inlined code.
constexpr std::uint8_t end_sequence = 1, set_address = 2, set_inlined_at = 0x90;

using code_by_offset = std::map<std::uint64_t, std::string_view>;

// For each address that a section's relocations fill in, the code from that address on.
code_by_offset relocated_code(const support::elf_file& elf, std::size_t section) {
  code_by_offset code;
  for (const auto& [offset, target] : elf.relocations_of(section)) {
    const std::string_view text = elf.contents(target.section);
    code[offset] = slice(text, target.value, text.size() - target.value);
  }
  return code;
}

// Runs the program of one unit.
class line_machine {
 public:
  line_machine(cursor& in, const code_by_offset& relocations, line_table& out)
      : in_(in), relocations_(relocations), out_(out) {}

  void run() {
    const std::uint64_t length = in_.read<std::uint32_t>(), end = in_.at + length;
    read_header();
    while (in_.at < end) step(in_.read<std::uint8_t>());
  }

 private:
  void read_header() {
    if (const auto version = in_.read<std::uint16_t>(); version != 2 && version != 3) {
      throw cubin_error("the cubin's line table has version " + std::to_string(version));
    }
    const std::uint64_t header_length = in_.read<std::uint32_t>(), program = in_.at + header_length;
    address_unit_ = in_.read<std::uint8_t>();
    ++in_.at;                              // default_is_stmt
    line_base_ = in_.read<std::int8_t>();  // NOLINT(bugprone-signed-char-misuse): it is a signed number
    line_range_ = in_.read<std::uint8_t>();
    first_special_ = in_.read<std::uint8_t>();
    if (line_range_ == 0 || first_special_ == 0) throw cubin_error("the cubin's line table is damaged");
    operand_counts_ = in_.at;
    in_.at += first_special_ - 1;
    read_files();
    in_.at = program;
  }

  void read_files() {
    std::vector<std::string_view> folders;
    for (std::string_view each; !(each = in_.text()).empty();) folders.push_back(each);
    for (std::string_view name; !(name = in_.text()).empty();) {
      const std::uint64_t folder = in_.leb128() - 1;
      in_.leb128();  // its time
      in_.leb128();  // its size
      std::string& path = out_.files.emplace_back(name);
      if (folder < folders.size() && !name.starts_with('/')) path.insert(0, std::string(folders[folder]) + "/");
    }
  }

  void step(std::uint8_t opcode) {
    if (opcode >= first_special_) {
      address_ += (opcode - first_special_) / line_range_ * address_unit_;
      line_ += line_base_ + (opcode - first_special_) % line_range_;
      add_row();
    } else if (opcode == extended_opcode) {
      step_extended();
    } else if (opcode == copy_row) {
      add_row();
    } else if (opcode == advance_pc) {
      address_ += in_.leb128() * address_unit_;
    } else if (opcode == advance_line) {
      line_ += in_.leb128(true);
    } else if (opcode == set_file) {
      file_ = in_.leb128();
    } else if (opcode == const_add_pc) {
      address_ += (UINT8_MAX - first_special_) / line_range_ * address_unit_;
    } else if (opcode == fixed_advance_pc) {
      address_ += in_.read<std::uint16_t>();
    } else {
      for (auto count = read_at<std::uint8_t>(in_.bytes, operand_counts_ + opcode - 1); count > 0; --count)
        in_.leb128();
    }
  }

  void step_extended() {
    const std::uint64_t size = in_.leb128();
    cursor operands{slice(in_.bytes, in_.at, size)};
    const std::uint8_t opcode = size != 0 ? operands.read<std::uint8_t>() : 0;
    if (opcode == end_sequence) {
      close_row(code_.size());
      address_ = 0;
      line_ = file_ = 1;
      inlined_at_.reset();
      first_row_ = out_.rows.size();
    } else if (opcode == set_address) {
      const auto found = relocations_.find(in_.at + 1);
      code_ = found != relocations_.end() ? found->second : std::string_view();
      address_ = operands.read<std::uint64_t>();
      open_row_start_.reset();
    } else if (opcode == set_inlined_at) {
      const std::uint64_t row = operands.leb128() - 1;
      inlined_at_ = row < out_.rows.size() - first_row_ ? std::optional(first_row_ + row) : std::nullopt;
    }
    in_.at += size;
  }

  void close_row(std::uint64_t end) {
    if (open_row_start_ && *open_row_start_ < std::min(end, code_.size())) {
      out_.rows.back().code = code_.substr(*open_row_start_, end - *open_row_start_);
    }
    open_row_start_.reset();
  }

  void add_row() {
    close_row(address_);
    const std::size_t file = file_ - 1 < out_.files.size() - first_file_ ? first_file_ + file_ - 1 : 0;
    out_.rows.push_back({{}, static_cast<std::uint32_t>(file), static_cast<std::uint32_t>(line_), inlined_at_});
    open_row_start_ = address_;
  }

  cursor& in_;
  const code_by_offset& relocations_;
  line_table& out_;
  std::size_t first_file_ = out_.files.size(), first_row_ = out_.rows.size();

  std::uint8_t address_unit_ = 1, line_range_ = 1, first_special_ = 1;
  int line_base_ = 0;
  std::uint64_t operand_counts_ = 0;

  std::string_view code_;
  std::uint64_t address_ = 0, line_ = 1, file_ = 1;
  std::optional<std::size_t> inlined_at_;
  std::optional<std::uint64_t> open_row_start_;
};

}  // namespace

line_table read_line_table(const support::elf_file& cubin, std::string_view section) {
  line_table table;
  const support::elf_file::section* found = cubin.find(section);
  if (found == nullptr) return table;
  const code_by_offset relocations = relocated_code(cubin, found->index);
  for (cursor in{cubin.contents(found->index)}; in.at < in.bytes.size();) line_machine(in, relocations, table).run();
  return table;
}

}  // namespace warpmem::sass
