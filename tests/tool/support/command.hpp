// Runs the built tool, or any command, and keeps what it printed.
#pragma once

#include "support/process.hpp"

namespace warpmem::test {

struct command_result {
  int status = 0;
  std::string out, err;
};

command_result run_command(const std::vector<std::string>& command, const support::environment& variables = {});
// `warpmem ARGUMENTS`
command_result run_tool(std::vector<std::string> arguments, const support::environment& variables = {});

std::filesystem::path tool_path();
// A program that warpmem_test_program() built.
std::string program_path(const std::string& name);
// A path relative to the root of the sources.
std::filesystem::path source_path(const std::string& relative);

std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, const std::string& text);

}  // namespace warpmem::test
