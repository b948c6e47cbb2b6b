#pragma once

#include <nlohmann/json.hpp>

#include "support/command.hpp"

namespace warpmem::test {

struct explained : command_result {
  nlohmann::json report;  // null if none was written
};

// `warpmem explain --json ... ARGUMENTS`
inline explained explain(std::vector<std::string> arguments, const support::environment& variables = {}) {
  const support::temporary_folder folder;
  const std::filesystem::path path = folder.path() / "report.json";
  arguments.insert(arguments.begin(), {"explain", "--json", path});
  command_result result = run_tool(std::move(arguments), variables);
  return {std::move(result), exists(path) ? nlohmann::json::parse(read_file(path)) : nlohmann::json()};
}

}  // namespace warpmem::test
