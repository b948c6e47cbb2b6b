// An allocation, as the runtime describes it to the checks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace warpmem::hazards {

struct memory_range {
  std::uint64_t address = 0, size = 0;
  std::byte* host = nullptr;
  std::string description;  // "the 400-byte device allocation at 0x200000100000"
  bool starts_unwritten = false;
  bool is_host_visible = false;
  bool is_pinned = false;
  bool owns_pages = true;  // if not, its first and last page may hold other data of the program's
};

// Equal rows at a pitch, in equal slices.
struct memory_box {
  std::uint64_t address = 0;
  std::uint64_t width = 0, height = 1, depth = 1;
  std::uint64_t pitch = 0, slice = 0;

  [[nodiscard]] std::uint64_t rows() const { return height * depth; }
  [[nodiscard]] std::uint64_t row(std::uint64_t index) const {
    return address + index / height * slice + index % height * pitch;
  }
};

}  // namespace warpmem::hazards
