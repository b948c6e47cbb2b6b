// The lines of the user's files, and the comments in them that silence a rule.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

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

// Whether the text has the comment `warpmem: allow(NAME, ...)` with this rule's name.
bool allows(std::string_view line, std::string_view rule_name);
// Whether a line has that comment, or a comment alone on the line above does.
bool is_allowed(const std::string& file, std::uint32_t line, std::string_view name, source_files& sources);

}  // namespace warpmem::rules
