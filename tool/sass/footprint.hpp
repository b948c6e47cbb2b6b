// What a kernel's machine code takes of a multiprocessor. It decides which launches can start.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace warpmem::sass {

struct footprint {
  std::uint32_t registers = 0;
  std::uint32_t shared_bytes = 0;  // static, with the padding up to the start of the dynamic memory
  std::uint32_t local_bytes = 0;
  std::uint32_t barriers = 0;
};

// Nothing if the cubin, which is for `architecture`, has no such kernel. Throws cubin_error.
std::optional<footprint> read_footprint(std::string_view cubin, unsigned architecture, const std::string& kernel);

}  // namespace warpmem::sass
