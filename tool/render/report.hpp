// The formats of a report. They show what the profile and the rules worked out, and count nothing themselves.
#pragma once

#include <set>

#include "profile/journal.hpp"
#include "render/words.hpp"
#include "support/outcome.hpp"

namespace warpmem::render {

// The launch that stands for a kernel: that of its worst finding, or else its first.
struct kernel_view {
  std::shared_ptr<const profile::launch> launch;
  // Over all its launches.
  std::size_t launches = 0;
  double nanoseconds = 0, dram_bytes = 0;
  std::array<double, model::limit_names.size()> time_by_limit{};
  std::set<std::string> doubts{}, remarks{};
};

struct report {
  // Applies the rules to the journal's launches.
  report(profile::journal& journal, support::run_outcome outcome, rules::source_files& sources);

  profile::journal& journal;
  support::run_outcome outcome;
  std::size_t launches = 0;
  std::vector<kernel_view> kernels;                // in the order of their first launches
  std::map<std::string, std::string> short_names;  // of the kernels
  std::vector<rules::finding> findings;
};

struct terminal_style {
  bool colour = false;
  bool show_ptx = false;
  bool show_tables = false;  // and every kernel
  bool show_notes = false;
};

std::string terminal(const report& shown, rules::source_files& sources, const terminal_style& style);
// These give their text in parts, since a report of many launches is larger than the memory that it should take.
using text_sink = std::function<void(std::string_view)>;
void json(const report& shown, rules::source_files& sources, const text_sink& write);
void sarif(const report& shown, rules::source_files& sources, const text_sink& write);
void html(const report& shown, rules::source_files& sources, const text_sink& write);

// Whether a file that starts so is a report of the tool's.
bool starts_report(std::string_view start);

// What a run's last lines say of refused launches, faults in children and the lack of any launch. Often nothing.
std::vector<std::string> closing_remarks(const support::run_outcome& outcome);

// What `warpmem rules` and `warpmem rules NAME` print.
std::string rule_list();
std::string rule_page(const rules::rule& which);

}  // namespace warpmem::render
