// From launches to the findings that a user sees.
#pragma once

#include <map>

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
  const profile::launch* launch = nullptr;
  const profile::access* access = nullptr;
  std::uint64_t excess = 0;
};

// One finding at most for each line of each kernel, the worst first. They point into `launches`.
std::vector<finding> check(std::span<const profile::launch> launches, source_files& sources);

// Whether the text has the comment `warpmem: allow(NAME, ...)` with this rule's name.
bool allows(std::string_view line, std::string_view rule_name);

}  // namespace warpmem::rules
