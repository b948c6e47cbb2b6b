#include "cli/lone_kernel.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "lone/signature.hpp"
#include "ptx/fatbin.hpp"
#include "support/printable.hpp"
#include "support/serial.hpp"

namespace warpmem::cli {
namespace {

using support::failure;

struct compiled_file {
  std::string fatbin;
  std::vector<std::string> kernels;  // mangled
};

// A fatbin, unlike plain PTX, keeps the options for ptxas, such as -fmad=false.
compiled_file compile_to_fatbin(const program_options& program, const std::filesystem::path& folder) {
  compile(program, {"-fatbin"}, folder / "kernel.fatbin");
  compiled_file result{support::contents_of(folder / "kernel.fatbin"), {}};
  const std::vector<ptx::fatbin_entry> entries = ptx::read_fatbin(std::as_bytes(std::span(result.fatbin)));
  if (const ptx::fatbin_entry* code = ptx::choose_ptx(entries, program.gpu->architecture)) {
    result.kernels = ptx::module(ptx::extract_text(*code)).kernel_names();
  }
  return result;
}

// A template that nothing launches has no code until something takes its address.
compiled_file compile_instance(program_options program, const std::string& name, const std::filesystem::path& folder) {
  const std::string source = std::filesystem::absolute(program.inputs[0]), wrapper = folder / "instance.cu";
  const bool has_quote = source.find('"') != std::string::npos;
  std::ofstream(wrapper) << fmt::format(
      "#include {}{}{}\nconst void* warpmem_instance = reinterpret_cast<const void*>(&{});\n", has_quote ? '<' : '"',
      source, has_quote ? '>' : '"', name);
  program.inputs = {wrapper};
  return compile_to_fatbin(program, folder);
}

// The fatbin and the mangled name.
std::pair<std::string, std::string> find_kernel(const program_options& program, const std::string& name,
                                                const std::filesystem::path& folder) {
  compiled_file file = compile_to_fatbin(program, folder);
  const std::vector<std::string> all = file.kernels;
  std::vector<std::string> found = lone::kernels_named(all, name);
  if (found.empty() && name.ends_with('>')) {
    file = compile_instance(program, name, folder);
    std::ranges::copy_if(file.kernels, std::back_inserter(found),
                         [&](const std::string& each) { return std::ranges::count(all, each) == 0; });
  }
  if (found.size() == 1) return {std::move(file.fatbin), found[0]};
  std::string message =
      fmt::format("{} kernel is called '{}'. ", found.empty() ? "no" : "more than one", support::printable(name));
  message += all.empty() ? "The file has none." : "Give --kernel one of these:";
  for (const std::string& each : found.empty() ? all : found)
    message += "\n  " + support::printable(ptx::demangle(each));
  if (found.empty()) message += "\nA template needs its arguments, as in --kernel 'name<float, 32>'.";
  throw failure(message);
}

}  // namespace

prepared_program prepare_lone_kernel(const program_options& program, const lone::launch_options& options,
                                     const std::filesystem::path& folder) {
  if (program.inputs.size() != 1 || !is_source_file(program.inputs[0]) || !program.arguments.empty()) {
    throw failure("--kernel launches a kernel of one source file. To choose among a program's launches, use --only");
  }
  auto [fatbin, kernel] = find_kernel(program, options.name, folder);
  std::vector<std::string> typed = {"warpmem", "explain", program.inputs[0]};
  typed.insert(typed.end(), program.nvcc_flags.begin(), program.nvcc_flags.end());
  if (program.gpu != &support::default_gpu)
    typed.insert(typed.end(), {"--arch", fmt::format("sm_{}", program.gpu->architecture)});
  support::write_whole_file(folder / "request",
                            support::to_bytes(lone::request{std::move(fatbin), kernel, options, typed}));
  return {{private_file("warpmem_kernel"), folder / "request"}, {}, true};
}

}  // namespace warpmem::cli
