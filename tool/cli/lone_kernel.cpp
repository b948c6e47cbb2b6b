#include "cli/lone_kernel.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "lone/signature.hpp"
#include "support/printable.hpp"
#include "support/serial.hpp"

namespace warpmem::cli {
namespace {

using support::failure;

struct compiled_file {
  sass::device_code code;
  std::vector<std::string> kernels;  // mangled
};

compiled_file read_kernels(const std::filesystem::path& path, const support::gpu& gpu) {
  const std::string bytes = support::contents_of(path);
  if (bytes.empty()) {
    throw failure(is_regular_file(path) ? path.string() + " is empty, or cannot be read"
                                        : "there is no file " + path.string());
  }
  try {
    compiled_file result{sass::read_image(bytes, gpu.architecture), {}};
    for (const std::string& text : result.code.texts) {
      std::ranges::copy(ptx::module(text).kernel_names(), std::back_inserter(result.kernels));
    }
    return result;
  } catch (const sass::image_error& error) {
    using enum sass::image_error::cause;
    const bool is_damaged = error.why == damaged || error.why == damaged_ptx;
    throw failure(path.string() + ": " + error.what(),
                  is_damaged ? support::exit_status::error : support::exit_status::unsupported);
  }
}

// A fatbin, unlike plain PTX, keeps the options for ptxas, such as -fmad=false.
compiled_file compile_to_fatbin(const program_options& program, const std::filesystem::path& folder) {
  compile(program, {"-fatbin"}, folder / "kernel.fatbin");
  return read_kernels(folder / "kernel.fatbin", *program.gpu);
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

// The code and the mangled name.
std::pair<sass::device_code, std::string> find_kernel(const program_options& program, const std::string& name,
                                                      const std::filesystem::path& folder) {
  const bool is_source = !is_device_code_file(program.inputs[0]);
  compiled_file file = is_source ? compile_to_fatbin(program, folder) : read_kernels(program.inputs[0], *program.gpu);
  const std::vector<std::string> all = file.kernels;
  std::vector<std::string> found = lone::kernels_named(all, name);
  if (is_source && found.empty() && name.ends_with('>')) {
    file = compile_instance(program, name, folder);
    std::ranges::copy_if(file.kernels, std::back_inserter(found),
                         [&](const std::string& each) { return std::ranges::count(all, each) == 0; });
  }
  if (found.size() == 1) return {std::move(file.code), found[0]};
  std::string message =
      fmt::format("{} kernel is called '{}'. ", found.empty() ? "no" : "more than one", support::printable(name));
  message += all.empty() ? "The file has none." : "Give --kernel one of these:";
  for (const std::string& each : found.empty() ? all : found)
    message += "\n  " + support::printable(ptx::demangle(each));
  if (is_source && found.empty()) message += "\nA template needs its arguments, as in --kernel 'name<float, 32>'.";
  throw failure(message);
}

}  // namespace

prepared_program prepare_lone_kernel(const program_options& program, const lone::launch_options& options,
                                     const std::filesystem::path& folder) {
  const bool is_built = is_device_code_file(program.inputs[0]);
  if (program.inputs.size() != 1 || !(is_built || needs_compiling(program)) || !program.arguments.empty()) {
    throw failure(
        "--kernel launches a kernel of one source file, .ptx or .cubin. To choose among a program's launches, use "
        "--only");
  }
  if (is_built && !program.compiler_flag.empty()) {
    throw failure(fmt::format("{} is not an option of warpmem's, and {} is compiled already", program.compiler_flag,
                              program.inputs[0]));
  }
  auto [code, kernel] = find_kernel(program, options.name, folder);
  std::vector<std::string> typed = {"warpmem", "explain", program.inputs[0]};
  typed.insert(typed.end(), program.nvcc_flags.begin(), program.nvcc_flags.end());
  if (program.gpu != &support::default_gpu || program.is_specific)
    typed.insert(typed.end(), {"--arch", "sm_" + target{program.gpu, program.is_specific}.suffix()});
  support::write_whole_file(folder / "request",
                            support::to_bytes(lone::request{std::move(code), kernel, options, typed}));
  return {{private_file("warpmem_kernel"), folder / "request"}, {}, true};
}

}  // namespace warpmem::cli
