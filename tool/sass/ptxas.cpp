#include "sass/ptxas.hpp"

#include "sass/isolate.hpp"
#include "support/process.hpp"

namespace warpmem::sass {

support::assembly assemble(const std::filesystem::path& ptxas, const support::assembly_request& request,
                           const std::filesystem::path& scratch) {
  support::assembly result;
  if (ptxas.empty()) {
    result.error = "ptxas was not found. Put the CUDA toolkit's bin folder on PATH";
    return result;
  }
  const auto source = scratch / "kernel.ptx", cubin = scratch / "kernel.cubin", log = scratch / "log";
  const char* line_table = request.is_debug ? "-g" : "-lineinfo";
  std::vector<std::string> command = {ptxas, "-v",           line_table, "-arch", request.target,
                                      "-e",  request.kernel, "-o",       cubin,   source};
  if (request.max_registers != 0) command.push_back("-maxrregcount=" + std::to_string(request.max_registers));
  const support::process_options quiet{.output = log, .errors = log};

  support::write_whole_file(source, request.is_debug ? request.ptx : isolate_kernel(request.ptx, request.kernel));
  int status = support::run_process(command, quiet);
  if (status != 0) {
    // The code may refer to another kernel, or with -rdc to another file.
    support::write_whole_file(source, request.ptx);
    command.emplace_back("--compile-only");
    status = support::run_process(command, quiet);
    result.is_linked = false;
  }
  result.messages = support::contents_of(log);
  result.cubin = support::contents_of(cubin);
  if (status != 0) result.error = "ptxas failed: " + result.messages.substr(0, result.messages.find('\n'));
  return result;
}

}  // namespace warpmem::sass
