#include "targets.hpp"

#include "executor/device.hpp"
#include "ptx/fatbin.hpp"

namespace warpmem::test {
namespace {

// For errors that are the right answer to bad input.
template <class... Expected, class Job>
void allow(const Job& job) {
  try {
    job();
  } catch (const std::exception& error) {
    if (((dynamic_cast<const Expected*>(&error) == nullptr) && ...)) throw;
  }
}

void run_kernel(executor::device& machine, const executor::kernel& code) {
  // A fuzzer counts a large allocation as a failure, though it is what such a kernel asks for.
  for (const executor::routine& each : code.routines) {
    if (each.lane_bytes() > 1024) return;
  }
  const std::uint64_t data = machine.memory().allocate(4096, executor::memory_kind::device)->address;
  const std::vector<std::uint64_t> pointers(code.parameter_bytes / 8 + 1, data);
  machine.launch(code, {{2}, {40}, 64, false}, std::as_bytes(std::span(pointers)));
}

}  // namespace

void fuzz_ptx(std::string_view text) {
  allow<ptx::syntax_error, executor::unsupported>([&] {
    const ptx::module declarations{std::string(text)};
    for (const ptx::variable& each : declarations.variables()) {
      if (each.size > 1 << 20) return;
    }
    executor::device machine;
    machine.settings.threads = 1;
    machine.settings.max_instructions = 10000;
    machine.settings.on_print = [](std::string_view) {};
    executor::loaded_module& module = machine.load({std::string(text)});
    for (const std::string& name : declarations.kernel_names()) {
      allow<ptx::syntax_error, executor::unsupported, executor::fault>(
          [&] { run_kernel(machine, module.kernel(name)); });
    }
  });
}

void fuzz_fatbin(std::string_view bytes) {
  allow<ptx::fatbin_error>([&] {
    for (const ptx::fatbin_entry& each : ptx::read_fatbin(std::as_bytes(std::span(bytes)))) {
      ptx::extract_text(each);
    }
  });
}

}  // namespace warpmem::test
