// From the command line's FILE.cu or PROGRAM to a process that runs on the stand-in runtime.
#pragma once

#include <cstdint>

#include "cli/common.hpp"

namespace warpmem::cli {

struct program_options {
  std::vector<std::string> inputs;      // source files, or one program
  std::vector<std::string> arguments;   // what follows `--`
  std::vector<std::string> nvcc_flags;  // -I, -D, -std and the like, as nvcc takes them
  unsigned architecture = 0;            // 90 for --arch sm_90; 0 if not given
  std::uint64_t max_instructions = 0;   // for each launch; 0 for no limit
  unsigned threads = 0;                 // 0 for one a core
};

bool is_source_file(const std::filesystem::path& path);

// The folder that holds this command's bin, lib and include.
std::filesystem::path own_prefix();

// The nvcc on PATH, or else the one under CUDA_HOME, CUDA_PATH or /usr/local/cuda. Throws failure.
std::filesystem::path find_nvcc();

// Runs nvcc on the inputs with the user's flags, the architecture, -lineinfo and `extra_flags` (such as "-ptx").
// nvcc's messages go to standard error. Throws failure.
void compile(const program_options& options, const std::vector<std::string>& extra_flags,
             const std::filesystem::path& output);

// Compiles source inputs into `folder`, or checks that a built program can be run. Returns the program's path.
std::filesystem::path prepare_program(const program_options& options, const temporary_folder& folder);

// Throws failure if this processor lacks what the executor was built for.
void require_processor();

// Runs a prepared program with options.arguments. Returns as run_process does.
int run_program(const std::filesystem::path& program, const program_options& options, environment variables = {});

}  // namespace warpmem::cli
