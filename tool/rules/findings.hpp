// From launches to the findings that a user sees.
#pragma once

#include <map>
#include <memory>

#include "rules/rule.hpp"

namespace warpmem::rules {

// Reads each file once.
class source_files {
 public:
  // Without line ends. Empty if the file cannot be read.
  const std::vector<std::string>& lines(const std::string& path);
  // Empty if there is no such line.
  std::string_view line(const std::string& path, std::uint32_t number);

 private:
  std::map<std::string, std::vector<std::string>> files_;
};

struct finding {
  const rule* broken = nullptr;
  diagnosis said;
  // The worst case, in the launches that were checked.
  std::shared_ptr<const profile::launch> launch;
  std::size_t position = 0;  // of that launch among them
  const profile::access* access = nullptr;
  std::uint64_t excess = 0;
};

// Finds one finding at most for each line of each kernel. It keeps only the launches that those point into.
class checker {
 public:
  explicit checker(source_files& sources) : sources_(sources) {}

  void add(const profile::launch& launch);
  // The worst first.
  [[nodiscard]] std::vector<finding> findings() const;

 private:
  // A kernel, a file, a line and, where the line is unknown, a rule: such accesses need not be on one line.
  using place = std::tuple<std::string, std::string, std::uint32_t, std::string_view>;

  source_files& sources_;
  std::map<place, finding> by_line_;
  std::size_t launches_ = 0;
};

// Whether the text has the comment `warpmem: allow(NAME, ...)` with this rule's name.
bool allows(std::string_view line, std::string_view rule_name);
// Whether a line has that comment, or a comment alone on the line above does.
bool is_allowed(const std::string& file, std::uint32_t line, std::string_view name, source_files& sources);

}  // namespace warpmem::rules
