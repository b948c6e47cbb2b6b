#pragma once

#include <string>

namespace warpmem::sass {

// Mends the .loc directives of PTX from Triton, and keeps the numbers of its lines.
// - Triton 3.6 names the callers of inlined code only in a comment: `.loc 2 9 4 // a.py:9:4 @[ b.py:28:3 ]`.
// - Triton 3.9 counts each line of inline assembly as a further line of the script, and a load is such assembly.
std::string with_true_lines(std::string ptx);

}  // namespace warpmem::sass
