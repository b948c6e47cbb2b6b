#include "support/command.hpp"

#include <fstream>
#include <sstream>

namespace warpmem::test {

command_result run_command(const std::vector<std::string>& command, const support::environment& variables) {
  const support::temporary_folder folder;
  const int status = support::run_process(command, {variables, folder.path() / "out", folder.path() / "err"});
  return {status, read_file(folder.path() / "out"), read_file(folder.path() / "err")};
}

command_result run_tool(std::vector<std::string> arguments, const support::environment& variables) {
  arguments.insert(arguments.begin(), tool_path());
  return run_command(arguments, variables);
}

std::filesystem::path tool_path() { return WARPMEM_TOOL; }
std::string program_path(const std::string& name) { return WARPMEM_PROGRAMS "/" + name; }
std::filesystem::path source_path(const std::string& relative) { return WARPMEM_SOURCES "/" + relative; }

std::string read_file(const std::filesystem::path& path) {
  const std::ifstream in(path, std::ios::binary);
  if (!in) throw std::runtime_error("cannot read " + path.string());
  std::ostringstream text;
  text << in.rdbuf();
  return text.str();
}

void write_file(const std::filesystem::path& path, const std::string& text) {
  create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << text;
}

}  // namespace warpmem::test
