// What the files that describe the command line share.
#pragma once

#include <CLI/CLI.hpp>

#include "cli/explain.hpp"

namespace warpmem::cli {

inline const CLI::Validator filled([](const std::string& text) { return text.empty() ? "it is empty" : ""; }, "");

// The options of every command that runs a program. `examples` end its help.
void add_program_options(CLI::App& command, program_options& options, const char* examples);

// `explain` and the commands that go with it.
class explain_commands {
 public:
  explain_commands(CLI::App& app, program_options& program);

  // Runs the one that the parsed command line names.
  [[nodiscard]] int run() const;

 private:
  const program_options& program_;
  explain_options explaining_;
  compare_options comparing_;
  std::string rule_name_;
  CLI::App *explain_, *compare_, *rules_;
};

}  // namespace warpmem::cli
