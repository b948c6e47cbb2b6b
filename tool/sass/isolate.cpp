#include "sass/isolate.hpp"

#include <algorithm>

namespace warpmem::sass {
namespace {

std::string_view trimmed(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t"), text.size()));
}

bool starts_other_kernel(std::string_view line, std::string_view kernel) {
  constexpr std::string_view directive = ".entry ";
  const std::size_t at =
      line.starts_with('.') && !line.starts_with(".file") ? line.find(directive) : std::string_view::npos;
  if (at == std::string_view::npos || kernel.empty()) return false;
  const std::string_view name = trimmed(line.substr(at + directive.size()));
  return name.substr(0, name.find_first_of("( \t\r")) != kernel;
}

}  // namespace

std::string isolate_kernel(std::string_view ptx, std::string_view kernel) {
  std::string result;
  bool is_skipping = false;
  std::ptrdiff_t depth = 0;
  while (!ptx.empty()) {
    const std::string_view whole = ptx.substr(0, ptx.find('\n')), line = trimmed(whole.substr(0, whole.find("//")));
    ptx.remove_prefix(std::min(whole.size() + 1, ptx.size()));
    is_skipping = is_skipping || line.starts_with(".section") || starts_other_kernel(line, kernel);
    if (is_skipping) {
      depth += std::ranges::count(line, '{') - std::ranges::count(line, '}');
      is_skipping = depth > 0 || line.find_first_of("};") == std::string_view::npos;
    } else if (!line.starts_with(".loc ") && !line.starts_with(".loc\t") && !line.starts_with(".file")) {
      result += line;
    }
    result += '\n';
  }
  return result;
}

}  // namespace warpmem::sass
