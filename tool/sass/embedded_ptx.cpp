#include "sass/embedded_ptx.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "ptx/module.hpp"
#include "sass/line_program.hpp"

namespace warpmem::sass {
namespace {

// In a linked cubin each text's section has a suffix, and the line table gives that name as the file's.
constexpr std::string_view text_section = ".nv_debug_ptx_txt";
constexpr std::size_t max_inlining_depth = 256;

// From a line of PTX to a row of the source's table.
using source_rows = std::map<std::uint32_t, std::size_t>;

// The two tables meet at the machine code.
std::map<std::string, source_rows, std::less<>> join(const line_table& to_ptx, const line_table& to_source) {
  std::map<const char*, std::size_t> by_start;
  for (std::size_t i = 0; i < to_source.rows.size(); ++i) {
    if (!to_source.rows[i].code.empty()) by_start[to_source.rows[i].code.data()] = i;
  }
  std::map<std::string, source_rows, std::less<>> by_section;
  for (const line_table::row& row : to_ptx.rows) {
    const auto after = by_start.upper_bound(row.code.data());
    if (row.code.empty() || after == by_start.begin()) continue;
    const auto [start, source] = *std::prev(after);
    if (row.code.data() >= start + to_source.rows[source].code.size()) continue;
    const std::string& name = to_ptx.files[row.file];
    by_section[name.starts_with(text_section) ? name : std::string(text_section)].emplace(row.line, source);
  }
  return by_section;
}

// The call sites come first, each in a directive of its own, as nvcc writes them.
std::string location_directives(const line_table& source, std::size_t innermost) {
  std::vector<const line_table::row*> chain;
  for (std::optional<std::size_t> at = innermost; at && chain.size() < max_inlining_depth;) {
    chain.push_back(&source.rows[*at]);
    at = chain.back()->inlined_at;
  }
  std::string text, site;
  for (auto each = chain.rbegin(); each != chain.rend(); ++each) {
    const std::string position = fmt::format("{} {} 0", (*each)->file, (*each)->line);
    text += fmt::format(".loc {}{} ", position, site);
    site = ", inlined_at " + position;
  }
  return text;
}

std::string file_directives(const line_table& source) {
  std::string text;
  for (std::size_t i = 1; i < source.files.size(); ++i) {
    text += fmt::format(".file {} \"{}\"\n", i, ptx::escaped_path(source.files[i]));
  }
  return text;
}

// Each line ends in a NUL.
std::vector<std::string_view> lines_in(std::string_view section) {
  std::vector<std::string_view> lines;
  while (!section.empty()) {
    lines.push_back(section.substr(0, section.find('\0')));
    section.remove_prefix(std::min(lines.back().size() + 1, section.size()));
  }
  return lines;
}

// A .loc has left an empty line, so the lines between two empty ones share a location. Code that ptxas dropped, or
// merged into other code, has none that is known.
std::string restore(const std::vector<std::string_view>& lines, const source_rows& known, const line_table& source) {
  std::string text;
  std::ptrdiff_t depth = 0;
  bool is_in_statement = false, has_location = false;
  for (auto line = lines.begin(); line != lines.end(); ++line) {
    const std::string_view code = line->substr(0, line->find("//"));
    if (const std::size_t last = code.find_last_not_of(" \t\r"); last != std::string_view::npos) {
      depth += std::ranges::count(code, '{') - std::ranges::count(code, '}');
      is_in_statement = std::string_view(";:{}").find(code[last]) == std::string_view::npos;
      has_location &= depth > 0;
    }
    if (line->empty() && depth > 0 && !is_in_statement) {
      const auto next_empty = std::find(line + 1, lines.end(), std::string_view());
      const auto found = known.upper_bound(line - lines.begin() + 1);
      if (found != known.end() && found->first <= next_empty - lines.begin()) {
        text += location_directives(source, found->second);
        has_location = true;
      } else if (has_location && next_empty != line + 1) {
        text += ".loc 1 0 0";
      }
    }
    text.append(*line).push_back('\n');
  }
  return text + file_directives(source);
}

}  // namespace

std::vector<std::string> read_embedded_ptx(const support::elf_file& cubin) {
  const line_table source = read_line_table(cubin, ".debug_line");
  auto known = join(read_line_table(cubin, ".nv_debug_line_sass"), source);
  std::vector<std::string> texts;
  for (const support::elf_file::section& each : cubin.sections()) {
    if (!each.name.starts_with(text_section)) continue;
    texts.push_back(restore(lines_in(cubin.contents(each.index)), known[std::string(each.name)], source));
  }
  return texts;
}

}  // namespace warpmem::sass
