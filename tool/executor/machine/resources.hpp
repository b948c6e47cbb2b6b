// What launches share: the device's settings, its memory and its textures.
#pragma once

#include <functional>

#include "executor/machine/memory.hpp"
#include "executor/observer.hpp"
#include "support/gpu.hpp"

namespace warpmem::executor {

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
  const support::gpu* gpu = &support::default_gpu;
  unsigned multiprocessors = 4;        // as the program is told; few, so that grids sized by it are small
  unsigned threads = 0;                // 0 for one a core
  std::uint64_t max_instructions = 0;  // warp instructions in one launch; 0 for no limit
  std::uint64_t heap_bytes = 8 << 20;
  bool places_registers = false;  // fills instruction_site::lowered, for modules that are loaded later
  std::function<void(const launch_progress&)> on_progress;  // called often, on the launching thread
  // If set, a read out of bounds gives zeros. Any thread may call it, at least once for each source line that does so.
  std::function<void(const std::string& line, const std::string& report)> on_bad_read;
  std::function<void(std::string_view)> on_print;  // device printf; standard output if empty
};

class device_resources {
 public:
  device_settings settings;
  std::map<std::uint64_t, linear_texture> textures;  // by handle
  std::uint64_t clock = 0;                           // what clock64() reads when a block starts
  bool has_used_heap = false;                        // a kernel has called malloc

  global_memory& memory() { return memory_; }

 private:
  global_memory memory_;
};

}  // namespace warpmem::executor
