// The parts of a SARIF 2.1.0 log, which `check` and `explain` both write.
#pragma once

#include "render/json_parts.hpp"

namespace warpmem::render {

value sarif_rule(std::string_view name, std::string_view title);
// `line` is 0 and `kernel` empty where they are unknown.
value sarif_location(const std::string& file, std::uint32_t line, const std::string& kernel, const std::string& text);
value sarif_result(std::string_view rule, const char* level, const std::string& text);
// It adds the outcome's faults.
std::string sarif_log(value rules, value results, const support::run_outcome& outcome);

}  // namespace warpmem::render
