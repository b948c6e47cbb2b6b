#include "sass/triton_lines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "ptx/module.hpp"

namespace warpmem::sass {
namespace {

constexpr std::string_view site_opening = " @[ ";

// From "b.py:28:3" to "1 28 3". Empty if the module names no such file.
std::string position_of(std::string_view site, const std::map<std::uint32_t, std::string>& files) {
  site = site.substr(0, site.find_last_of("0123456789") + 1);
  const std::size_t colon = site.substr(0, site.rfind(':')).rfind(':');
  if (colon == std::string_view::npos) return {};
  std::string numbers(site.substr(colon));
  if (numbers.find_first_not_of("0123456789:") != std::string::npos) return {};
  std::ranges::replace(numbers, ':', ' ');
  const std::string name = fmt::format("/{}", site.substr(0, colon));
  for (const auto& [index, path] : files) {
    if (("/" + path).ends_with(name)) return std::to_string(index) + numbers;
  }
  return {};
}

std::string with_directives(std::string_view line, const std::map<std::uint32_t, std::string>& files) {
  const std::size_t comment = line.find("//");
  std::string text, inlined_at;
  std::string_view sites = line.substr(comment);
  for (std::size_t at = 0; (at = sites.rfind(site_opening)) != std::string_view::npos; sites = sites.substr(0, at)) {
    const std::string position = position_of(sites.substr(at + site_opening.size()), files);
    if (position.empty()) continue;
    text += fmt::format(".loc {}{} ", position, inlined_at);
    inlined_at = ", inlined_at " + position;
  }
  return fmt::format("{}{}{}", text, line.substr(0, comment), inlined_at);
}

}  // namespace

std::string with_true_lines(std::string ptx) {
  if (ptx.find(".py\"") == std::string::npos) return ptx;
  const ptx::module declarations(ptx);
  std::istringstream lines(ptx);
  std::string result;
  bool is_in_assembly = false;
  for (std::string line; std::getline(lines, line);) {
    const std::string_view text = std::string_view(line).substr(std::min(line.find_first_not_of(" \t"), line.size()));
    if (text.starts_with("// begin inline asm")) is_in_assembly = true;
    if (text.starts_with("// end inline asm")) is_in_assembly = false;
    if (text.starts_with(".loc\t") || text.starts_with(".loc ")) {
      const std::size_t sites = line.find(site_opening);
      if (is_in_assembly) {
        line.clear();
      } else if (sites != std::string::npos && line.find("//") < sites &&
                 line.find("inlined_at") == std::string::npos) {
        line = with_directives(line, declarations.files());
      }
    }
    result += line + '\n';
  }
  return result;
}

}  // namespace warpmem::sass
