// Device code as programs and files hold it: PTX, a cubin or a fatbin.
#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace warpmem::sass {

// What the executor and ptxas need of it.
struct device_code {
  std::vector<std::string> texts;  // PTX, to be linked together
  bool allows_fusion = true;       // false if built with -fmad=false
  unsigned max_registers = 0;      // from -maxrregcount; 0 for no limit
  std::string ptxas;               // the one that built it, if that is known

  std::string cubin;  // empty if it has none for the device
  // Set if the PTX was taken from machine code of an earlier generation, which the device itself could not run.
  unsigned foreign_architecture = 0;

  void serialize(auto& archive) { archive(texts, allows_fusion, max_registers, ptxas, cubin, foreign_architecture); }
};

// what() names the cause, and what to do about it.
class image_error : public std::runtime_error {
 public:
  enum class cause : std::uint8_t { damaged, damaged_ptx, newer_ptx, newer_cubin, no_ptx };
  image_error(cause why, const std::string& message) : std::runtime_error(message), why(why) {}
  cause why;
};

// These give the code for a device of that architecture, and throw image_error.
// The fatbins are linked together, the result of the linking first. Each span starts with one.
device_code read_fatbins(const std::vector<std::span<const std::byte>>& fatbins, unsigned device);
// `bytes` may go on past the image's end. If `ptx` is given, it is what a cubin was made from.
device_code read_image(std::string_view bytes, unsigned device, std::string_view ptx = {});

}  // namespace warpmem::sass
