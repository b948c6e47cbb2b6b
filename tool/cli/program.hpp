// From the command line's FILE.cu or PROGRAM to a command that runs on the stand-in runtime.
#pragma once

#include <cstdint>

#include "support/gpu.hpp"
#include "support/process.hpp"

namespace warpmem::cli {

struct program_options {
  std::vector<std::string> inputs;      // source files, or one program
  std::vector<std::string> arguments;   // what follows `--`
  std::vector<std::string> nvcc_flags;  // -I, -D, -std and the like, as nvcc takes them
  const support::gpu* gpu = &support::default_gpu;
  std::uint64_t max_instructions = 0;  // for each launch; 0 for no limit
  unsigned threads = 0;                // 0 for one a core
};

bool is_source_file(const std::filesystem::path& path);

// The folder that holds this command's bin, lib and include.
std::filesystem::path own_prefix();

// The path of core or of a door. Throws failure if it is not there.
std::filesystem::path private_file(const std::string& name);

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

// `own`, then a colon and the variable's value if it has one.
std::string before_inherited(const std::string& own, const char* variable);

}  // namespace warpmem::cli
