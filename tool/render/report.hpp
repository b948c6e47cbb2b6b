// The formats of a report. They show what the profile and the rules worked out, and count nothing themselves.
#pragma once

#include "rules/findings.hpp"

namespace warpmem::render {

struct report {
  std::span<const profile::launch> launches;
  std::span<const rules::finding> findings;
  int program_status = 0;
};

struct terminal_style {
  bool colour = false;
  bool show_ptx = false;
};

std::string terminal(const report& shown, rules::source_files& sources, const terminal_style& style);
std::string json(const report& shown, rules::source_files& sources);
std::string html(const report& shown, rules::source_files& sources);

// What `warpmem rules` and `warpmem rules NAME` print.
std::string rule_list();
std::string rule_page(const rules::rule& which);

// Text that a terminal shows as it is: control characters and bytes that are not UTF-8 become \xNN.
std::string printable(std::string_view text);

// The launch that stands for a kernel: that of its worst finding, or else its first.
struct kernel_view {
  const profile::launch* launch = nullptr;
  std::size_t launches = 0;
};
std::vector<kernel_view> kernels_of(const report& shown);

}  // namespace warpmem::render
