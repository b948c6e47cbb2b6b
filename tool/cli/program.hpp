// From the command line's FILE.cu or PROGRAM to a command that runs on the stand-in runtime.
#pragma once

#include <cstdint>

#include "cli/stand_ins.hpp"
#include "support/gpu.hpp"

namespace warpmem::cli {

// What to compile for.
struct target {
  const support::gpu* gpu = &support::default_gpu;
  bool is_specific = false;

  // "90a"
  [[nodiscard]] std::string suffix() const { return std::to_string(gpu->architecture) + (is_specific ? "a" : ""); }
};

struct program_options {
  std::vector<std::string> inputs;      // source files, or one program
  std::vector<std::string> arguments;   // what follows `--`
  std::vector<std::string> nvcc_flags;  // -I, -D, -std and the like, each as one word
  std::string compiler_flag;            // the first that was typed, but for an architecture; empty for none
  const support::gpu* gpu = &support::default_gpu;
  bool is_specific = false;            // sm_90a, and not sm_90
  std::uint64_t max_instructions = 0;  // for each launch; 0 for no limit
  unsigned threads = 0;                // 0 for one a core
};

bool is_source_file(const std::filesystem::path& path);
// PTX, a cubin or a fatbin.
bool is_device_code_file(const std::filesystem::path& path);
// Python or pytest, under any of their usual names.
bool is_python_command(const std::filesystem::path& path);
// Whether the inputs are nvcc's, and not a program.
bool needs_compiling(const program_options& options);

// The nvcc on PATH, or else the one under CUDA_HOME, CUDA_PATH or /usr/local/cuda. Throws failure.
std::filesystem::path find_nvcc();
// Empty if there is none.
std::filesystem::path find_ptxas();

// Runs nvcc on the inputs with the user's flags, the architecture, -lineinfo and `extra_flags` (such as "-ptx").
// nvcc's messages go to standard error. Throws failure.
void compile(const program_options& options, const std::vector<std::string>& extra_flags,
             const std::filesystem::path& output);

struct prepared_program {
  std::vector<std::string> command;
  support::environment variables;
  bool calls_runtime = false;  // if not, only its children can launch kernels
};

// Compiles source inputs into `folder`, or checks that a built program can be run. Throws failure.
prepared_program prepare_program(const program_options& options, const std::filesystem::path& folder);

}  // namespace warpmem::cli
