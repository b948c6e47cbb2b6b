// A cubin's line tables are DWARF 2 line programs: .nv_debug_line_sass to PTX lines, and .debug_line to the source's.
#pragma once

#include "sass/cubin.hpp"

namespace warpmem::sass {

struct line_table {
  struct row {
    std::string_view code;   // what it covers, which may be nothing
    std::uint32_t file = 0;  // a position in `files`
    std::uint32_t line = 0;
    std::optional<std::size_t> inlined_at;  // the position of an earlier row
  };

  std::vector<std::string> files{""};  // the first is for a row that names none
  std::vector<row> rows;
};

// Empty if there is no such section. Throws cubin_error.
line_table read_line_table(const support::elf_file& cubin, std::string_view section);

}  // namespace warpmem::sass
