#include "cli/suppressions.hpp"

#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "ptx/module.hpp"
#include "support/failure.hpp"

namespace warpmem::cli {
namespace {

constexpr std::uintmax_t max_file_bytes = 1 << 20;

std::string trimmed(std::string_view text) {
  constexpr const char* blanks = " \t";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return std::string(text.substr(0, text.find_last_not_of(blanks) + 1));
}

void require_readable(const std::string& file) {
  const auto refuse = [&](const char* reason) {
    throw support::failure(fmt::format("cannot read the suppressions in {}: {}", file, reason));
  };
  if (access(file.c_str(), R_OK) != 0) refuse(std::strerror(errno));
  if (!std::filesystem::is_regular_file(file)) refuse("it is not a regular file");
  if (std::filesystem::file_size(file) > max_file_bytes) refuse("it is larger than 1 MiB");
}

bool is_kind(const std::string& name) {
  return name == "*" || std::ranges::any_of(support::hazard_names, [&](const auto& each) { return name == each.name; });
}

std::string kind_list() {
  std::string list;
  for (const support::hazard_name& each : support::hazard_names) list += fmt::format("{}, ", each.name);
  return list + "or *";
}

bool matches_glob(const std::string& pattern, const std::string& text) {
  return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

// A pattern may leave out a path's folders, and its line.
bool matches_line(const std::string& pattern, const support::source_position& at) {
  return at.line != 0 &&
         std::ranges::any_of(std::array{at.file, fmt::format("{}:{}", at.file, at.line)}, [&](const std::string& text) {
           return matches_glob(pattern, text) || matches_glob("*/" + pattern, text);
         });
}

// It may leave out a kernel's namespaces, template arguments and parameters.
bool matches_kernel(const std::string& pattern, const std::string& mangled) {
  const std::string name = ptx::demangle(mangled);
  for (const char* before : {"", "void ", "*::"}) {
    for (const char* after : {"", "[<(]*"}) {
      if (!name.empty() && matches_glob(before + pattern + after, name)) return true;
    }
  }
  return false;
}

}  // namespace

suppressions::suppressions(const std::vector<std::string>& files) {
  rules::source_files reader;
  for (const std::string& file : files) {
    require_readable(file);
    std::size_t number = 0;
    for (const std::string& whole : reader.lines(file)) {
      const std::string place = fmt::format("{}:{}", file, ++number);
      if (whole.find('\0') != std::string::npos) throw support::failure(place + ": the file is not UTF-8 text");
      const std::string line = trimmed(std::string_view(whole).substr(0, whole.find('#')));
      if (line.empty()) continue;
      const std::size_t colon = std::min(line.find(':'), line.size());
      entry made{trimmed(line.substr(0, colon)), trimmed(line.substr(std::min(colon + 1, line.size())))};
      if (!is_kind(made.kind) || made.pattern.empty()) {
        throw support::failure(fmt::format("{}: '{:.80}' is not KIND:PATTERN, such as race:app.cu:12. A kind is {}",
                                           place, line, kind_list()));
      }
      entries_.push_back(std::move(made));
    }
  }
}

bool suppressions::silences(const support::hazard& found, rules::source_files& sources) const {
  const std::string kind = name_of(found.kind).name;
  for (const support::hazard_place& place : found.places) {
    std::vector<support::source_position> lines = place.callers;
    lines.insert(lines.end(), {place.at, place.inside, place.launched_at});
    const auto has_comment = [&](const support::source_position& at) {
      return rules::is_allowed(at.file, at.line, kind, sources);
    };
    const auto covers = [&](const entry& each) {
      return (each.kind == "*" || each.kind == kind) &&
             (matches_kernel(each.pattern, place.kernel) ||
              std::ranges::any_of(lines, [&](const auto& at) { return matches_line(each.pattern, at); }));
    };
    if (std::ranges::any_of(lines, has_comment) || std::ranges::any_of(entries_, covers)) return true;
  }
  return false;
}

}  // namespace warpmem::cli
