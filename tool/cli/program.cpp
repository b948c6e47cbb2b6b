#include "cli/program.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <iostream>

#include "cli/closed_libraries.hpp"
#include "cli/elf.hpp"

namespace warpmem::cli {
namespace {

namespace fs = std::filesystem;
namespace status = support::exit_status;

void check_object(const fs::path& program) {
  const std::optional<elf_summary> summary = read_elf(program);
  if (!summary) return;
  for (const closed_library& library : closed_libraries) {
    for (const std::string& needed : summary->needed_libraries) {
      if (needed.starts_with(library.file_prefix)) library.refuse();
    }
  }
  if (summary->has_device_code && !summary->imports_runtime) {
    throw failure(program.string() +
                      " has the CUDA runtime linked statically, so warpmem cannot stand in for it. Rebuild it:\n"
                      "  nvcc:   add -cudart shared\n"
                      "  Make:   NVCC_APPEND_FLAGS='-cudart shared -lineinfo' make -B\n"
                      "  CMake:  cmake -B build -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared -DCMAKE_CUDA_FLAGS=-lineinfo",
                  status::unsupported);
  }
  for (const std::string& needed : summary->needed_libraries) {
    if (needed.starts_with("libcudart.so") && needed != "libcudart.so.12" && needed != "libcudart.so.13") {
      throw failure("the program needs " + needed + ". Rebuild it with CUDA 12 or 13", status::unsupported);
    }
  }
}

// The device code may be in a shared library. The dynamic loader lists those, without running anything, as for ldd.
void check_program(const fs::path& program, const temporary_folder& folder) {
  check_object(program);
  const std::optional<elf_summary> summary = read_elf(program);
  if (!summary || summary->needed_libraries.empty()) return;
  const fs::path list = folder.path() / "libraries";
  run_process({program}, {{{"LD_TRACE_LOADED_OBJECTS", "1"}}, list, list});
  std::ifstream lines(list);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t start = line.find(" => "), end = line.rfind(" (0x");
    if (start < end && end != std::string::npos && end > start + 4)
      check_object(line.substr(start + 4, end - start - 4));
  }
}

// The stand-in that the program names. A script or a test driver may start anything, so it gets both.
std::vector<std::string> stand_ins_for(const fs::path& program) {
  const std::optional<elf_summary> summary = read_elf(program);
  for (const std::string major : {"13", "12"}) {
    if (summary && std::ranges::count(summary->needed_libraries, "libcudart.so." + major) != 0) {
      return {"libwarpmem_cudart" + major + ".so"};
    }
  }
  return {"libwarpmem_cudart13.so", "libwarpmem_cudart12.so"};
}

std::string before_inherited(const std::string& own, const char* variable) {
  const char* inherited = std::getenv(variable);
  return inherited != nullptr && *inherited != 0 ? own + ":" + inherited : own;
}

void preload_stand_ins(const fs::path& program, environment& variables) {
  const fs::path folder = own_prefix() / "lib" / "warpmem";
  if (folder.string().find_first_of(":;") != std::string::npos) {
    throw failure("the dynamic loader cannot load from " + folder.string() + ". Move warpmem to a path with no : or ;");
  }
  // LD_PRELOAD cannot hold a space, and LD_LIBRARY_PATH can.
  const bool by_name = folder.string().find(' ') != std::string::npos;
  if (by_name) variables["LD_LIBRARY_PATH"] = before_inherited(folder, "LD_LIBRARY_PATH");
  std::string list;
  for (const std::string& name : stand_ins_for(program)) {
    if (!exists(folder / name))
      throw failure("the installation is incomplete: there is no " + (folder / name).string());
    list += (list.empty() ? "" : ":") + (by_name ? name : (folder / name).string());
  }
  variables["LD_PRELOAD"] = before_inherited(list, "LD_PRELOAD");
}

}  // namespace

fs::path own_prefix() { return fs::read_symlink("/proc/self/exe").parent_path().parent_path(); }

fs::path prepare_program(const program_options& options, const temporary_folder& folder) {
  const std::string& first = options.inputs.at(0);
  fs::path program = first;
  if (is_source_file(first)) {
    program = folder.path() / "program";
    compile(options, {"-cudart", "shared"}, program);
  } else {
    if (options.inputs.size() > 1) {
      throw failure("unexpected '" + options.inputs[1] + "'. A program's own arguments go after --");
    }
    if (!options.nvcc_flags.empty())
      throw failure(first + " is not a source file, so compiler flags do not apply to it");
    if (!exists(program) && first.find('/') == std::string::npos) program = find_on_path(first).value_or(program);
    if (!is_regular_file(program)) throw failure("there is no file " + first);
    if (access(program.c_str(), X_OK) != 0) throw failure(first + " is neither an executable nor a .cu source file");
    if (!program.has_parent_path()) program = "." / program;
  }
  check_program(program, folder);
  return program;
}

void require_processor() {
#if defined(WARPMEM_USE_AVX2)
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) {
    throw failure("this build needs a processor with AVX2 and FMA. Rebuild warpmem with -DWARPMEM_USE_AVX2=OFF");
  }
#endif
}

int run_program(const fs::path& program, const program_options& options, environment variables) {
  require_processor();
  preload_stand_ins(program, variables);
  variables[support::variable::emulated] = "1";
  variables[support::variable::architecture] = std::to_string(options.architecture != 0 ? options.architecture : 90);
  variables[support::variable::max_instructions] = std::to_string(options.max_instructions);
  variables[support::variable::threads] = std::to_string(options.threads);
  // AddressSanitizer otherwise refuses to start behind a preloaded library.
  variables["ASAN_OPTIONS"] = before_inherited("verify_asan_link_order=0", "ASAN_OPTIONS");

  std::vector<std::string> command{program};
  command.insert(command.end(), options.arguments.begin(), options.arguments.end());
  const int result = run_process(command, {variables, {}, {}});
  if (result == 128 + SIGSEGV) {
    std::cerr << "warpmem: the program's host code crashed (segmentation fault). Using a device pointer on the host is "
                 "one cause\n";
  }
  return result;
}

}  // namespace warpmem::cli
