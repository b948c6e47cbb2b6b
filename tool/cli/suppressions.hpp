// The reports of `check` that the user accepts: by a comment on a line, or in a file.
#pragma once

#include "rules/findings.hpp"
#include "support/hazard.hpp"

namespace warpmem::cli {

class suppressions {
 public:
  // Each line of a file is KIND:PATTERN. Throws failure.
  explicit suppressions(const std::vector<std::string>& files);

  bool silences(const support::hazard& found, rules::source_files& sources) const;

 private:
  struct entry {
    std::string kind, pattern;
  };

  std::vector<entry> entries_;
};

}  // namespace warpmem::cli
