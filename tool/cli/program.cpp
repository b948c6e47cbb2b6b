#include "cli/program.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "cli/closed_libraries.hpp"
#include "support/elf.hpp"

namespace warpmem::cli {
namespace {

namespace fs = std::filesystem;
using support::failure;

struct elf_summary {
  std::vector<std::string> needed_libraries;
  bool has_device_code = false;
  bool imports_runtime = false;  // it calls a shared CUDA runtime
};

// Empty for a file that is not ELF, such as a script.
elf_summary summarise(const fs::path& path) {
  try {
    const std::optional<support::elf_file> file = support::elf_file::open(path);
    if (!file) return {};
    const auto is_runtime = [](const support::elf_file::symbol& each) {
      return each.section == SHN_UNDEF && (each.name.starts_with("cuda") || each.name.starts_with("__cuda"));
    };
    return {file->needed_libraries(), file->find(".nv_fatbin") != nullptr,
            std::ranges::any_of(file->symbols(".dynsym"), is_runtime)};
  } catch (const support::elf_error& error) {
    throw failure(path.string() + " is damaged: " + error.what());
  }
}

void check_object(const fs::path& program, const elf_summary& summary) {
  for (const closed_library& library : closed_libraries) {
    for (const std::string& needed : summary.needed_libraries) {
      if (needed.starts_with(library.file_prefix)) library.refuse();
    }
  }
  if (summary.has_device_code && !summary.imports_runtime) {
    throw failure(program.string() +
                      " has the CUDA runtime linked statically, so warpmem cannot stand in for it. Rebuild it:\n"
                      "  nvcc:   add -cudart shared\n"
                      "  Make:   NVCC_APPEND_FLAGS='-cudart shared -lineinfo' make -B\n"
                      "  CMake:  cmake -B build -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared -DCMAKE_CUDA_FLAGS=-lineinfo",
                  support::exit_status::unsupported);
  }
  for (const std::string& needed : summary.needed_libraries) {
    if (needed.starts_with("libcudart.so") && needed != "libcudart.so.12" && needed != "libcudart.so.13") {
      throw failure("the program needs " + needed + ". Rebuild it with CUDA 12 or 13",
                    support::exit_status::unsupported);
    }
  }
}

// The device code may be in a shared library. The dynamic loader lists those, without running anything, as for ldd.
void check_libraries(const fs::path& program, const elf_summary& summary, const fs::path& folder) {
  if (summary.needed_libraries.empty()) return;
  const fs::path list = folder / "libraries";
  support::run_process({program}, {{{"LD_TRACE_LOADED_OBJECTS", "1"}}, list, list});
  std::ifstream lines(list);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t start = line.find(" => "), end = line.rfind(" (0x");
    if (start >= end || end == std::string::npos || end <= start + 4) continue;
    const fs::path library = line.substr(start + 4, end - start - 4);
    check_object(library, summarise(library));
  }
}

// The stand-in that the program names. A script or a test driver may start anything, so it gets both.
std::vector<std::string> stand_ins_for(const elf_summary& summary) {
  for (const std::string major : {"13", "12"}) {
    if (std::ranges::count(summary.needed_libraries, "libcudart.so." + major) != 0) {
      return {"libwarpmem_cudart" + major + ".so"};
    }
  }
  return {"libwarpmem_cudart13.so", "libwarpmem_cudart12.so"};
}

// A kernel that calls into another file has its registers and shared memory only once the machine code is linked.
std::vector<std::string> program_flags(const program_options& options) {
  std::vector<std::string> flags = {"-cudart", "shared"};
  const auto is_relocatable = [](const std::string& flag) { return flag == "-rdc=true" || flag == "--rdc=true"; };
  if (std::ranges::any_of(options.nvcc_flags, is_relocatable)) {
    flags.push_back(fmt::format("-code=compute_{0},sm_{0}", options.gpu->architecture));
  }
  return flags;
}

fs::path private_folder() { return own_prefix() / "lib" / "warpmem"; }

support::environment preloading(const std::vector<std::string>& names) {
  support::environment variables;
  const fs::path folder = private_folder();
  if (folder.string().find_first_of(":;") != std::string::npos) {
    throw failure("the dynamic loader cannot load from " + folder.string() + ". Move warpmem to a path with no : or ;");
  }
  // LD_PRELOAD cannot hold a space, and LD_LIBRARY_PATH can.
  const bool by_name = folder.string().find(' ') != std::string::npos;
  if (by_name) variables["LD_LIBRARY_PATH"] = before_inherited(folder, "LD_LIBRARY_PATH");
  std::string list;
  for (const std::string& name : names) {
    const std::string path = private_file(name);
    list += (list.empty() ? "" : ":") + (by_name ? name : path);
  }
  variables["LD_PRELOAD"] = before_inherited(list, "LD_PRELOAD");
  // AddressSanitizer otherwise refuses to start behind a preloaded library.
  variables["ASAN_OPTIONS"] = before_inherited("verify_asan_link_order=0", "ASAN_OPTIONS");
  return variables;
}

}  // namespace

fs::path own_prefix() { return fs::read_symlink("/proc/self/exe").parent_path().parent_path(); }

fs::path private_file(const std::string& name) {
  fs::path path = private_folder() / name;
  if (!exists(path)) throw failure("the installation is incomplete: there is no " + path.string());
  return path;
}

prepared_program prepare_program(const program_options& options, const fs::path& folder) {
  const std::string& first = options.inputs.at(0);
  fs::path program = first;
  if (is_source_file(first)) {
    program = folder / "program";
    compile(options, program_flags(options), program);
  } else {
    if (options.inputs.size() > 1) {
      throw failure("unexpected '" + options.inputs[1] + "'. A program's own arguments go after --");
    }
    if (!options.nvcc_flags.empty())
      throw failure(first + " is not a source file, so compiler flags do not apply to it");
    if (!exists(program) && first.find('/') == std::string::npos)
      program = support::find_on_path(first).value_or(program);
    if (!is_regular_file(program)) throw failure("there is no file " + first);
    if (access(program.c_str(), X_OK) != 0) throw failure(first + " is neither an executable nor a .cu source file");
    if (!program.has_parent_path()) program = "." / program;
  }
  elf_summary summary = summarise(program);
  summary.imports_runtime |= is_source_file(first);  // even if it calls nothing
  check_object(program, summary);
  check_libraries(program, summary, folder);
  std::vector<std::string> command{program};
  command.insert(command.end(), options.arguments.begin(), options.arguments.end());
  return {command, preloading(stand_ins_for(summary)), summary.imports_runtime};
}

std::string before_inherited(const std::string& own, const char* variable) {
  const char* inherited = std::getenv(variable);
  return inherited != nullptr && *inherited != 0 ? own + ":" + inherited : own;
}

}  // namespace warpmem::cli
