#include "sass/ptxas.hpp"

#include "sass/isolate.hpp"
#include "support/process.hpp"

namespace warpmem::sass {
namespace {

// A program's NVRTC may be newer than the toolkit, and yet use nothing that is. Empty if ptxas had no such complaint.
std::string with_known_version(std::string ptx, const std::string& complaint) {
  constexpr std::string_view before_known = "current version is '", directive = ".version ";
  const std::size_t known = complaint.find(before_known), stated = ptx.find(directive);
  if (known == std::string::npos || stated == std::string::npos) return {};
  const std::size_t from = known + before_known.size(), to = stated + directive.size();
  return ptx.replace(to, ptx.find('\n', to) - to, complaint, from, complaint.find('\'', from) - from);
}

}  // namespace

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

  const auto run_on = [&](std::string_view kernel) {
    const std::string text = request.is_debug ? request.ptx : isolate_kernel(request.ptx, kernel);
    support::write_whole_file(source, text);
    const int status = support::run_process(command, quiet);
    const std::string older = status != 0 ? with_known_version(text, support::contents_of(log)) : "";
    if (older.empty()) return status;
    support::write_whole_file(source, older);
    return support::run_process(command, quiet);
  };
  int status = run_on(request.kernel);
  if (status != 0) {
    // The code may refer to another kernel, or with -rdc to another file.
    command.emplace_back("--compile-only");
    status = run_on("");
    result.is_linked = false;
  }
  result.messages = support::contents_of(log);
  result.cubin = support::contents_of(cubin);
  if (status != 0) result.error = "ptxas failed: " + result.messages.substr(0, result.messages.find('\n'));
  return result;
}

}  // namespace warpmem::sass
