#include "rules/sources.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace warpmem::rules {

constexpr std::uintmax_t max_source_bytes = 64 << 20;

const std::vector<std::string>& source_files::lines(const std::string& path) {
  const auto [entry, is_new] = files_.try_emplace(path);
  std::error_code ignored;
  // file_size fails, with the largest value, for anything but a regular file.
  if (!is_new || std::filesystem::file_size(path, ignored) > max_source_bytes) return entry->second;
  std::ifstream file(path, std::ios::binary);
  for (std::string text; std::getline(file, text);) {
    if (entry->second.empty() && text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
    if (text.ends_with('\r')) text.pop_back();
    // The compiler ends a line at a lone carriage return too.
    for (std::size_t start = 0, end = 0; end != std::string::npos; start = end + 1) {
      end = text.find('\r', start);
      entry->second.push_back(text.substr(start, end - start));
    }
  }
  return entry->second;
}

std::string_view source_files::line(const std::string& path, std::uint32_t number) {
  const std::vector<std::string>& text = lines(path);
  return number >= 1 && number <= text.size() ? std::string_view(text[number - 1]) : std::string_view();
}

bool allows(std::string_view line, std::string_view rule_name) {
  std::string text(line.substr(std::min({line.find("//"), line.find("/*"), line.find('#'), line.size()})));
  std::erase_if(text, [](char each) { return each == ' ' || each == '\t'; });
  constexpr std::string_view opening = "warpmem:allow(";
  for (std::size_t at = text.find(opening); at != std::string::npos; at = text.find(opening, at)) {
    at += opening.size();
    const std::string names = fmt::format(",{},", text.substr(at, text.find(')', at) - at));
    if (names.find(fmt::format(",{},", rule_name)) != std::string::npos) return true;
  }
  return false;
}

bool is_allowed(const std::string& file, std::uint32_t line, std::string_view name, source_files& sources) {
  const std::string_view above = sources.line(file, line - 1);
  const std::string_view start = above.substr(std::min(above.find_first_not_of(" \t"), above.size()), 2);
  return allows(sources.line(file, line), name) ||
         ((start == "//" || start == "/*" || start.starts_with('#')) && allows(above, name));
}

}  // namespace warpmem::rules
