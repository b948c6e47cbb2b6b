// What the fuzzers call. Each takes any bytes, and may not crash, hang or throw. It returns why it turned them away, or
// nothing if it used them all.
#pragma once

#include <string>
#include <string_view>

namespace warpmem::test {

// Parses the text, and lowers and runs each kernel for a while. A kernel may fault.
std::string fuzz_ptx(std::string_view text);
std::string fuzz_fatbin(std::string_view bytes);
// Reads all that the tool ever does of a cubin: its PTX and lines, its kernels' needs, and its loads and stores.
std::string fuzz_cubin(std::string_view bytes);

}  // namespace warpmem::test
