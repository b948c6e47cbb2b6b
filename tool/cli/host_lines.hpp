// The source lines of the host's code, from the debugging information that addr2line reads.
#pragma once

#include <map>

#include "support/hazard.hpp"

namespace warpmem::cli {

class host_lines {
 public:
  // The innermost line of the user's code on the place's stack. Unknown without -g, or without addr2line.
  support::source_position find(const support::hazard_place& place);

 private:
  struct function_line {
    std::string function;  // mangled
    support::source_position at;
  };

  // The frame's own line, then those that it was inlined into.
  const std::vector<function_line>& lines_of(const support::host_frame& frame);

  std::map<support::host_frame, std::vector<function_line>> known_;
};

}  // namespace warpmem::cli
