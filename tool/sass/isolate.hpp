#pragma once

#include <string>
#include <string_view>

namespace warpmem::sass {

// The PTX with the other kernels and the debugging data replaced by empty lines, so that line numbers stay.
// ptxas reads the whole of its input, and a Thrust program's megabytes would cost half a second for each kernel.
// With no name, all the kernels stay.
std::string isolate_kernel(std::string_view ptx, std::string_view kernel);

}  // namespace warpmem::sass
