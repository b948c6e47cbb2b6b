// What the fuzzers call. Each takes any bytes, and may not crash, hang or throw.
#pragma once

#include <string_view>

namespace warpmem::test {

// Parses the text, and lowers and runs each kernel for a while.
void fuzz_ptx(std::string_view text);
void fuzz_fatbin(std::string_view bytes);

}  // namespace warpmem::test
