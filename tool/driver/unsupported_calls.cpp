// A weak definition of every call of the real driver, and of cuBLAS. Those that no other file defines stop the program
// by name.
#include "driver/stops.hpp"

#define WARPMEM_WEAK extern "C" __attribute__((weak, visibility("default"), cold)) int

#define WARPMEM_CALL(name) \
  WARPMEM_WEAK name() { return warpmem::driver::stop_at_driver_call(#name); }
#include "driver_names.inc"

#define WARPMEM_CUBLAS_CALL(name) \
  WARPMEM_WEAK name() { warpmem::driver::stop_at_closed_call("cuBLAS", #name); }
#include "cublas_names.inc"
