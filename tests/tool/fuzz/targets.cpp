#include "targets.hpp"

#include "executor/device.hpp"
#include "ptx/fatbin.hpp"

namespace warpmem::test {
namespace {

// A fuzzer counts a large allocation as a failure, though it is what such an input asks for.
constexpr std::uint64_t max_variable_bytes = 1 << 20;
constexpr std::uint32_t max_lane_bytes = 20 << 10;

std::string run_kernel(executor::device& machine, const executor::kernel& code) {
  for (const executor::routine& each : code.routines) {
    // Calls may nest thousands deep, so only the kernel has room for alloca.
    if (each.lane_bytes() > (each.index == 0 ? max_lane_bytes : 1024)) return "a function's frame is too large";
  }
  const std::uint64_t data = machine.memory().allocate(4096, executor::memory_kind::device)->address;
  const std::vector<std::uint64_t> pointers(code.parameter_bytes / 8 + 1, data);
  try {
    machine.launch(code, {{2}, {40}, 64, false}, std::as_bytes(std::span(pointers)));
  } catch (const executor::fault&) {
    return {};
  }
  return {};
}

std::string run_module(const std::string& text) {
  const ptx::module declarations{text};
  for (const ptx::variable& each : declarations.variables()) {
    if (each.size > max_variable_bytes) return "a variable is too large";
  }
  executor::device machine;
  machine.settings.threads = 1;
  machine.settings.max_instructions = 10000;
  machine.settings.on_print = [](std::string_view) {};
  executor::loaded_module& module = machine.load({text});
  std::string refusals = declarations.kernel_names().empty() ? "there is no kernel" : "";
  for (const std::string& name : declarations.kernel_names()) refusals += run_kernel(machine, module.kernel(name));
  return refusals;
}

}  // namespace

std::string fuzz_ptx(std::string_view text) {
  try {
    return run_module(std::string(text));
  } catch (const ptx::syntax_error& error) {
    return error.what();
  } catch (const executor::unsupported& error) {
    return error.what();
  }
}

std::string fuzz_fatbin(std::string_view bytes) {
  try {
    std::size_t text_size = 0;
    for (const ptx::fatbin_entry& each : ptx::read_fatbin(std::as_bytes(std::span(bytes)))) {
      text_size += ptx::extract_text(each).size();
    }
    return text_size == 0 ? "there is no text" : "";
  } catch (const ptx::fatbin_error& error) {
    return error.what();
  }
}

}  // namespace warpmem::test
