// A static runtime, and so each closed library, needs tables that are private to NVIDIA's driver. They are not
// imitated.
#include <dlfcn.h>
#include <execinfo.h>

#include <fmt/format.h>

#include "driver/api.hpp"
#include "driver/stops.hpp"
#include "support/closed_libraries.hpp"
#include "support/failure.hpp"

using namespace warpmem;
using namespace warpmem::driver;

namespace {

std::string_view file_name_of(const Dl_info& code) {
  const std::string_view path = code.dli_fname != nullptr ? code.dli_fname : "";
  return path.substr(path.rfind('/') + 1);
}

// The compilers ask too, and do without. One that is linked statically is known by the table that it wants.
bool is_asked_by_compiler(const Dl_info& caller, const CUuuid* id) {
  constexpr std::string_view start_of_their_id = "\xda\x91\x51\xd3";
  return id == nullptr || std::string_view(id->bytes, sizeof id->bytes).starts_with(start_of_their_id) ||
         file_name_of(caller).starts_with("libnvrtc") || file_name_of(caller).starts_with("libnvJitLink");
}

// The outermost function of a closed library on the stack is the one that the program called.
void stop_if_in_closed_library() {
  constexpr int max_frames = 128;
  std::vector<void*> frames(max_frames);
  frames.resize(backtrace(frames.data(), max_frames));
  for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
    Dl_info code{};
    dladdr(*frame, &code);
    for (const support::closed_library& each : support::closed_libraries) {
      if (!file_name_of(code).starts_with(fmt::format("lib{}", each.prefix))) continue;
      stop_at_closed_call(each.name, code.dli_sname != nullptr ? code.dli_sname : "a function");
    }
  }
}

}  // namespace

int warpmem::driver::stop_at_driver_call(const char* name) {
  return core::enter([&]() -> cudaError_t { stop_unsupported_call(name); });
}

void warpmem::driver::stop_at_closed_call(const char* library, const char* name) {
  core::stop_process(
      support::exit_status::unsupported,
      fmt::format("the program calls {} of {}, which is closed and talks to the GPU's driver directly, so "
                  "it cannot be emulated",
                  name, library));
}

CUresult cuGetExportTable(const void** table, const CUuuid* id) {
  give(table, nullptr);
  Dl_info caller{};
  dladdr(__builtin_return_address(0), &caller);
  if (is_asked_by_compiler(caller, id)) return CUDA_ERROR_NOT_SUPPORTED;
  // CMake looks for a GPU whenever it meets a compiler, and does without too.
  if (file_name_of(caller).starts_with("CMakeDetermineCompilerABI")) return CUDA_ERROR_NOT_SUPPORTED;
  stop_if_in_closed_library();
  core::stop_process(support::exit_status::unsupported,
                     support::static_runtime_message(caller.dli_fname != nullptr ? caller.dli_fname : "the program"));
}
