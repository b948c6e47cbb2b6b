#pragma once

#include <string>

namespace warpmem::sass {

// Triton 3.6 names the callers of inlined code only in a comment: `.loc 2 9 4 // a.py:9:4 @[ b.py:28:3 ]`.
// Gives the PTX with those as directives, on the same lines.
std::string with_commented_call_sites(std::string ptx);

}  // namespace warpmem::sass
