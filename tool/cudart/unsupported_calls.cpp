// A weak definition of every call of the real runtime. Those that no other file defines stop the program by name.
#include <string>

namespace warpmem::core {

// Declared here, since core/device.hpp brings in the toolkit's types.
[[noreturn]] void stop_unsupported_call(const std::string& name);

[[noreturn, gnu::noinline]] static void stop(const char* name) { stop_unsupported_call(name); }

#define WARPMEM_CALL(name) \
  extern "C" __attribute__((weak, visibility("default"))) void name() { stop(#name); }
#include "call_names.inc"

}  // namespace warpmem::core
