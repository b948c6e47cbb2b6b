#pragma once

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "support/command.hpp"

namespace warpmem::test {

struct explained : command_result {
  nlohmann::json report;  // null if none was written
};

inline std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

inline std::string parameter_name(const testing::TestParamInfo<std::string>& info) { return info.param; }

// Launches five kernels, and then ends as its argument says.
inline std::string program() { return program_path("explain_launches"); }

// `warpmem explain --json ... ARGUMENTS`
inline explained explain(std::vector<std::string> arguments, const support::environment& variables = {}) {
  const support::temporary_folder folder;
  const std::filesystem::path path = folder.path() / "report.json";
  arguments.insert(arguments.begin(), {"explain", "--json", path});
  command_result result = run_tool(std::move(arguments), variables);
  return {std::move(result), exists(path) ? nlohmann::json::parse(read_file(path)) : nlohmann::json()};
}

}  // namespace warpmem::test
