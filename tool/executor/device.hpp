// The executor's entry point: load PTX, allocate memory, launch kernels.
#pragma once

#include <functional>

#include "executor/code.hpp"
#include "executor/errors.hpp"
#include "executor/memory.hpp"

namespace warpmem::executor {

// PTX texts that are linked together, with their variables in memory.
class loaded_module {
 public:
  struct function_reference {
    const ptx::module* unit = nullptr;
    const ptx::function* function = nullptr;
  };

  loaded_module(std::vector<std::string> texts, global_memory& memory, std::uint64_t code_address);

  [[nodiscard]] const std::deque<ptx::module>& units() const { return units_; }
  // Lowers the kernel on first use. Throws ptx::syntax_error or unsupported.
  const executor::kernel& kernel(const std::string& name);

  // Each look-up prefers the unit `from`, and gives null or 0 for an unknown name.
  [[nodiscard]] const allocation* variable(const std::string& name, const ptx::module* from = nullptr) const;
  [[nodiscard]] function_reference function(std::string_view name, const ptx::module* from) const;
  [[nodiscard]] std::uint64_t function_address(const std::string& name, const ptx::module* from) const;

  void write_initial_values(bool clear) const;

  // As ptxas's --fmad. It matters to inline assembly and half arithmetic, which the compiler leaves unmarked.
  bool allows_fusion = true;

 private:
  [[nodiscard]] const ptx::module* unit_defining(std::string_view function, const ptx::module* from) const;

  using symbol = std::pair<const ptx::module*, std::string>;
  std::deque<ptx::module> units_;
  std::map<symbol, const allocation*> variables_;  // under a null unit too, for the first definition
  std::map<symbol, std::uint64_t> function_addresses_;
  std::map<std::string, executor::kernel> kernels_;
};

struct linear_texture {
  enum class format : std::uint8_t { signed_integer, unsigned_integer, floating };
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  unsigned channels = 1;
  unsigned channel_bytes = 4;
  format kind = format::floating;
  bool normalized = false;  // integers are read as floats in [0, 1] or [-1, 1]
};

struct launch_config {
  extent grid, block;
  std::uint32_t dynamic_shared_bytes = 0;
  bool is_cooperative = false;
};

struct launch_progress {
  const ptx::function* kernel = nullptr;
  std::uint64_t blocks_done = 0;
  std::uint64_t blocks = 0;
  std::uint64_t warp_instructions = 0;
};

struct device_settings {
  unsigned multiprocessors = 4;
  unsigned threads = 0;                // 0 for one a core
  std::uint64_t max_instructions = 0;  // warp instructions in one launch; 0 for no limit
  std::uint64_t heap_bytes = 8 << 20;
  std::function<void(const launch_progress&)> on_progress;  // called often, on the launching thread
  std::function<void(std::string_view)> on_print;           // device printf; standard output if empty
};

// Not thread-safe.
class device {
 public:
  device_settings settings;
  std::map<std::uint64_t, linear_texture> textures;  // by handle

  global_memory& memory() { return memory_; }

  // Throws ptx::syntax_error.
  loaded_module& load(std::vector<std::string> texts);
  // Frees all allocations, and gives variables their initial values again.
  void reset();

  // Runs a kernel to its end. `parameters` is laid out as kernel::parameters says, and the configuration is one that
  // a GPU accepts. Throws fault or unsupported.
  launch_outcome launch(const kernel& code, const launch_config& config, std::span<const std::byte> parameters,
                        observer* watcher = nullptr);

 private:
  std::uint64_t clear_grid_workspace();

  global_memory memory_;
  const allocation* grid_workspace_ = nullptr;
  std::deque<loaded_module> modules_;
  std::uint64_t clock_ = 0;
};

}  // namespace warpmem::executor
