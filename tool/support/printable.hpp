// Names, paths and source lines are the user's, and must not reach a terminal as control codes.
#pragma once

#include <string>
#include <string_view>

namespace warpmem::support {

enum class line_ends : bool { spelled_out, kept };

// Text that a terminal shows as it is: control characters and bytes that are not UTF-8 become \xNN.
std::string printable(std::string_view text, line_ends ends = line_ends::spelled_out);

// Writes "warpmem: ", the printable message and a line end to standard error.
void print_message(std::string_view message);

}  // namespace warpmem::support
