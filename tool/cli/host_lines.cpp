#include "cli/host_lines.hpp"

#include <fmt/format.h>

#include <sstream>
#include <utility>

#include "ptx/module.hpp"
#include "support/process.hpp"

namespace warpmem::cli {
namespace {

// Its lines are those of its C source, and not the script's.
bool is_part_of_python(const std::filesystem::path& object) {
  const std::string name = object.filename();
  return name.starts_with("python") || name.starts_with("libpython") || name.starts_with("libffi") ||
         name.find(".cpython-") != std::string::npos;
}

}  // namespace

const std::vector<host_lines::function_line>& host_lines::lines_of(const support::host_frame& frame) {
  const auto [entry, is_new] = known_.try_emplace(frame);
  if (!is_new) return entry->second;
  std::istringstream answer(
      support::output_of({"addr2line", "-f", "-i", "-e", frame.object, fmt::format("{:#x}", frame.address)}));
  for (std::string function, place; std::getline(answer, function) && std::getline(answer, place);) {
    const std::size_t colon = place.rfind(':');
    if (colon == std::string::npos) continue;
    const auto line = static_cast<std::uint32_t>(std::strtoul(place.c_str() + colon + 1, nullptr, 10));
    entry->second.push_back({function, {place.substr(0, colon), line}});
  }
  return entry->second;
}

support::source_position host_lines::find(const support::hazard_place& place) {
  bool is_after_stub = false;
  for (const support::host_frame& frame : place.frames) {
    // The system's own libraries may have lines too.
    if (frame.object.starts_with("/usr/lib") || frame.object.starts_with("/lib")) continue;
    if (is_part_of_python(frame.object)) break;
    for (const auto& [function, at] : lines_of(frame)) {
      // nvcc launches through a generated stub, which a function with the kernel's own name and line calls.
      const bool is_stub = function.find("__device_stub_") != std::string::npos || at.file.ends_with(".stub.c");
      const bool is_launcher = std::exchange(is_after_stub, is_stub) || is_stub;
      if (at.line != 0 && !is_launcher && !ptx::is_library_path(at.file)) return at;
    }
  }
  return {};
}

}  // namespace warpmem::cli
