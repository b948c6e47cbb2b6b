// What the command asks of the program behind `--kernel`, which launches one kernel that has no main().
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sass/image.hpp"

namespace warpmem::lone {

// As the user typed them.
struct launch_options {
  std::string name;
  std::string grid, block;  // "X[,Y[,Z]]"
  std::optional<std::uint32_t> shared_bytes;
  std::vector<std::string> arguments;
  void serialize(auto& archive) { archive(name, grid, block, shared_bytes, arguments); }
};

// The program's one argument is a file that holds this.
struct request {
  sass::device_code code;
  std::string kernel;  // mangled
  launch_options options;
  std::vector<std::string> command;  // the user's, up to --kernel
  void serialize(auto& archive) { archive(code, kernel, options, command); }
};

}  // namespace warpmem::lone
