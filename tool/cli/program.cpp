#include "cli/program.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "support/closed_libraries.hpp"
#include "support/elf.hpp"

namespace warpmem::cli {
namespace {

namespace fs = std::filesystem;
using support::failure;

struct elf_summary {
  std::vector<std::string> needed_libraries;
  bool has_device_code = false;
  bool imports_runtime = false;  // it calls a shared CUDA runtime
  bool imports_driver = false;
};

// Empty for a file that is not ELF, such as a script.
elf_summary summarise(const fs::path& path) {
  try {
    const std::optional<support::elf_file> file = support::elf_file::open(path);
    if (!file) return {};
    const auto is_runtime = [](const support::elf_file::symbol& each) {
      return each.section == SHN_UNDEF && (each.name.starts_with("cuda") || each.name.starts_with("__cuda"));
    };
    const std::vector<std::string> needed = file->needed_libraries();
    return {needed, file->find(".nv_fatbin") != nullptr, std::ranges::any_of(file->symbols(".dynsym"), is_runtime),
            std::ranges::count(needed, "libcuda.so.1") != 0};
  } catch (const support::elf_error& error) {
    throw failure(path.string() + " is damaged: " + error.what());
  }
}

void check_object(const fs::path& program, const elf_summary& summary) {
  // One that uses the driver may only carry its code, and is stopped if its runtime ever starts.
  if (summary.has_device_code && !summary.imports_runtime && !summary.imports_driver) {
    throw failure(support::static_runtime_message(program), support::exit_status::unsupported);
  }
  for (const std::string& needed : summary.needed_libraries) {
    if (needed.starts_with("libcudart.so") && needed != "libcudart.so.12" && needed != "libcudart.so.13") {
      throw failure("the program needs " + needed + ". Rebuild it with CUDA 12 or 13",
                    support::exit_status::unsupported);
    }
  }
}

// Such a library is stopped when it is called.
bool is_closed(const fs::path& library) {
  return std::ranges::any_of(support::closed_libraries, [&](const support::closed_library& each) {
    return library.filename().string().starts_with(fmt::format("lib{}", each.prefix));
  });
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
    if (!is_closed(library)) check_object(library, summarise(library));
  }
}

// A kernel that calls into another file has its registers and shared memory only once the machine code is linked.
std::vector<std::string> program_flags(const program_options& options) {
  std::vector<std::string> flags = {"-cudart", "shared"};
  if (std::ranges::count(options.nvcc_flags, "-rdc=true") != 0) {
    flags.push_back(fmt::format("-code=compute_{0},sm_{0}", target{options.gpu, options.is_specific}.suffix()));
  }
  return flags;
}

bool is_python_script(const fs::path& path) { return path.extension() == ".py"; }

fs::path find_python() {
  // The command of a wheel names the Python that it was installed in.
  if (const char* own = std::getenv("WARPMEM_PYTHON")) return own;
  for (const char* name : {"python3", "python"}) {
    if (const auto found = support::find_on_path(name)) return *found;
  }
  throw failure("Python is needed to run a .py file, and neither python3 nor python is on PATH");
}

bool names_interpreter(const fs::path& script) {
  return access(script.c_str(), X_OK) == 0 && support::contents_of(script).starts_with("#!");
}

// The words that start a program that needs no compiling.
std::vector<std::string> find_program(const program_options& options) {
  const std::string& name = options.inputs.at(0);
  if (is_device_code_file(name)) {
    throw failure(name + " has kernels and no main(). Launch one with: warpmem explain " + name + " --kernel NAME");
  }
  if (options.inputs.size() > 1) {
    throw failure("unexpected '" + options.inputs[1] + "'. A program's own arguments go after --");
  }
  if (!options.compiler_flag.empty()) {
    throw failure(
        fmt::format("{} is not an option of warpmem's. {} is not a source file, so compiler flags do not apply "
                    "to it, and its own arguments go after --",
                    options.compiler_flag, name));
  }
  fs::path program = name;
  if (!is_regular_file(program) && name.find('/') == std::string::npos) {
    program = support::find_on_path(name).value_or(program);
  }
  if (!is_regular_file(program)) throw failure("there is no file " + name);
  if (!program.has_parent_path()) program = "." / program;
  if (is_python_script(program) && !names_interpreter(program)) return {find_python(), program};
  if (access(program.c_str(), X_OK) != 0) {
    throw failure(name + " is neither an executable nor a .cu source file nor a .py script");
  }
  return {program};
}

}  // namespace

bool is_device_code_file(const fs::path& path) {
  return path.extension() == ".ptx" || path.extension() == ".cubin" || path.extension() == ".fatbin";
}

bool is_python_command(const fs::path& path) {
  const std::string name = path.filename();
  const std::string_view stem = std::string_view(name).substr(0, name.find_last_not_of("0123456789.-") + 1);
  return stem == "python" || stem == "pytest" || stem == "py.test";
}

prepared_program prepare_program(const program_options& options, const fs::path& folder) {
  const bool is_compiled = needs_compiling(options);
  if (is_compiled) compile(options, program_flags(options), folder / "program");
  std::vector<std::string> command = is_compiled ? std::vector<std::string>{folder / "program"} : find_program(options);
  elf_summary summary = summarise(command[0]);
  summary.imports_runtime |= is_compiled;  // even if it calls nothing
  check_object(command[0], summary);
  check_libraries(command[0], summary, folder);
  command.insert(command.end(), options.arguments.begin(), options.arguments.end());
  const bool launches_itself = summary.imports_runtime || summary.imports_driver ||
                               is_python_script(options.inputs[0]) || is_python_command(options.inputs[0]);
  return {command, stand_in_environment(summary.needed_libraries, folder), launches_itself};
}

}  // namespace warpmem::cli
