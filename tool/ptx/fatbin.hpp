// Reads the container in which nvcc embeds device code.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace warpmem::ptx {

// what() starts with "damaged fatbin at byte N: ".
class fatbin_error : public std::runtime_error {
 public:
  fatbin_error(std::size_t offset, const std::string& message)
      : std::runtime_error("damaged fatbin at byte " + std::to_string(offset) + ": " + message) {}
};

struct fatbin_entry {
  enum class compression : std::uint8_t { none, lz4, zstd };
  std::size_t offset = 0;  // of its header
  bool is_ptx = false;
  bool is_cubin = false;
  unsigned architecture = 0;
  bool is_specific = false;    // for that architecture alone, as sm_90a is
  bool allows_fusion = true;   // false if built with -fmad=false
  unsigned max_registers = 0;  // from -maxrregcount; 0 for no limit
  compression method = compression::none;
  std::span<const std::byte> payload;
  std::uint64_t plain_size = 0;
};

// What the options that ptxas was given say, from a text that holds them. 0 is no limit.
bool allows_fusion(std::string_view options);
unsigned max_registers(std::string_view options);

bool starts_with_fatbin(std::span<const std::byte> bytes);
// `bytes` starts with a fatbin and may go on past its end. Throws fatbin_error.
std::vector<fatbin_entry> read_fatbin(std::span<const std::byte> bytes);

// These throw fatbin_error. The second leaves out the padding.
std::string extract(const fatbin_entry& entry);
std::string extract_text(const fatbin_entry& entry);

// The PTX that a GPU of this architecture would take, or null.
const fatbin_entry* choose_ptx(const std::vector<fatbin_entry>& entries, unsigned architecture);
// Likewise its machine code, which must be of its own generation.
const fatbin_entry* choose_cubin(const std::vector<fatbin_entry>& entries, unsigned architecture);
// The newest machine code that is no newer, of whichever generation.
const fatbin_entry* choose_any_cubin(const std::vector<fatbin_entry>& entries, unsigned architecture);

}  // namespace warpmem::ptx
