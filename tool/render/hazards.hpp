// The formats of what `warpmem check` finds.
#pragma once

#include "render/report.hpp"

namespace warpmem::render {

// "write of 4 bytes, thread (1, 0, 0) of block (0, 0, 0)"
std::string place_heading(const support::hazard_place& place);
// One report for the terminal, on several lines. It is not yet printable.
std::string hazard_text(const support::hazard& found, rules::source_files& sources);

void hazards_json(const support::run_outcome& outcome, const text_sink& write);
void hazards_sarif(const support::run_outcome& outcome, const text_sink& write);

}  // namespace warpmem::render
