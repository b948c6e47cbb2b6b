// Sorts the words of a pasted nvcc command line.
#pragma once

#include <span>

#include "cli/program.hpp"

namespace warpmem::cli {

// The GPU that `--arch TEXT` names, if it names one.
std::optional<target> find_target(std::string_view text);

class nvcc_flag_reader {
 public:
  explicit nvcc_flag_reader(program_options& options) : options_(options) {}

  // Reads the flag at the start of `words`, and gives the number of words that it has. Throws failure.
  std::size_t read(std::span<const std::string> words);

  // The GPU that suits the architectures that the flags named, if they named any.
  [[nodiscard]] std::optional<target> chosen_target() const;

 private:
  void add(const std::string& flag, const std::string& value);

  program_options& options_;
  std::vector<std::pair<unsigned, bool>> architectures_;  // and whether each has the suffix "a"
};

}  // namespace warpmem::cli
