// With -lineinfo or -G, ptxas keeps its input in the cubin. NVIDIA does not document this.
#pragma once

#include "sass/cubin.hpp"

namespace warpmem::sass {

// One text for each file that was linked, or none. Lines keep their numbers. The .loc and .file directives, which ptxas
// leaves out, are made again from the line tables, with no columns. Throws cubin_error.
std::vector<std::string> read_embedded_ptx(const support::elf_file& cubin);

}  // namespace warpmem::sass
