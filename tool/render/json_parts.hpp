// What the JSON reports of `explain` and `check` have in common.
#pragma once

#include <nlohmann/json.hpp>

#include "support/outcome.hpp"

namespace warpmem::render {

using value = nlohmann::ordered_json;

inline constexpr std::string_view json_start = R"({"version":1,"program_status":)";
inline constexpr std::string_view sarif_start = R"({"version":"2.1.0","runs":[{"tool":{"driver":{"name":"warpmem")";

inline value or_null(bool is_known, value known) { return is_known ? std::move(known) : value(); }

// Source files and paths need not be UTF-8.
inline std::string dump(const value& object) { return object.dump(-1, ' ', false, value::error_handler_t::replace); }

// The members "faults", "refused_launches" and "interrupted".
std::string outcome_members(const support::run_outcome& outcome);

}  // namespace warpmem::render
