// PTX texts that are linked together, with their variables in memory.
#pragma once

#include "executor/machine/code.hpp"
#include "executor/machine/resources.hpp"

namespace warpmem::executor {

struct instruction_set;

class loaded_module {
 public:
  struct function_reference {
    const ptx::module* unit = nullptr;
    const ptx::function* function = nullptr;
  };

  loaded_module(std::vector<std::string> texts, const instruction_set& instructions, device_resources& device,
                std::uint64_t code_address);

  [[nodiscard]] const support::gpu& gpu() const { return gpu_; }
  [[nodiscard]] const std::deque<ptx::module>& units() const { return units_; }
  // Lowers the kernel on first use. Throws ptx::syntax_error or unsupported.
  const executor::kernel& kernel(const std::string& name);

  // What a name means in the unit `from`, or to the host if that is null. Each gives null or 0 for an unknown name.
  [[nodiscard]] const ptx::variable* definition(const std::string& name, const ptx::module* from) const;
  [[nodiscard]] const allocation* variable(const std::string& name, const ptx::module* from = nullptr) const;
  [[nodiscard]] function_reference function(std::string_view name, const ptx::module* from) const;
  [[nodiscard]] std::uint64_t function_address(const std::string& name, const ptx::module* from) const;

  void write_initial_values(bool clear) const;

  // As ptxas's --fmad. It matters to inline assembly and half arithmetic, which the compiler leaves unmarked.
  bool allows_fusion = true;
  const bool places_registers;  // as in device_settings

 private:
  void link_variables();
  [[nodiscard]] const ptx::module* unit_defining(std::string_view function, const ptx::module* from) const;

  using symbol = std::pair<const ptx::module*, std::string>;
  const instruction_set& instructions_;
  const support::gpu& gpu_;
  std::deque<ptx::module> units_;
  // An internal variable is under its unit. Under a null unit is the definition of each name that wins at linking.
  std::map<symbol, const ptx::variable*> definitions_;
  std::map<const ptx::variable*, const allocation*> allocations_;
  std::map<symbol, std::uint64_t> function_addresses_;
  std::map<std::string, executor::kernel> kernels_;
};

}  // namespace warpmem::executor
