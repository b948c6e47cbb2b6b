// What a built program needs, read from its ELF file.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace warpmem::cli {

struct elf_summary {
  std::vector<std::string> needed_libraries;
  bool has_device_code = false;
  bool imports_runtime = false;  // it calls a shared CUDA runtime
};

// Nothing for a file that is not 64-bit ELF, such as a script. Throws failure for one that is damaged.
std::optional<elf_summary> read_elf(const std::filesystem::path& path);

}  // namespace warpmem::cli
