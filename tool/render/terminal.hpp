// What the parts of the terminal's report share.
#pragma once

#include "render/report.hpp"

namespace warpmem::render {

inline constexpr const char *bold = "1", *faint = "2", *yellow = "1;33", *cyan = "1;36", *blue = "1;34";

inline std::string paint(const terminal_style& style, const char* code, const std::string& text) {
  return style.colour ? fmt::format("\x1b[{}m{}\x1b[0m", code, text) : text;
}

// One launch of a kernel, and the traffic of each of its lines.
std::string traffic_table(const kernel_view& view, rules::source_files& sources, const terminal_style& style);

}  // namespace warpmem::render
