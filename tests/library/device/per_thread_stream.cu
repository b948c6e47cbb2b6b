// Compiled with --default-stream per-thread, for residency_test.cu.
#include <warpmem/device/l2_pin.cuh>

namespace test {

warpmem::l2_pin pin_in_per_thread_unit(warpmem::span<const char> bytes) { return warpmem::l2_pin(bytes); }

}  // namespace test
