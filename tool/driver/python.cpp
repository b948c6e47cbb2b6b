// What the hooks under python/ need beyond the driver's calls. No program may rely on these.
#include "core/libraries.hpp"
#include "driver/api.hpp"

using namespace warpmem;

WARPMEM_EXPORT void warpmem_offer_source(const char* ptx, const char* ptxas) { core::offer_source(ptx, ptxas); }

WARPMEM_EXPORT void warpmem_survive_faults() {
  core::enter([] { return core::survive_faults(), cudaSuccess; });
}

// The text lasts until the next call.
WARPMEM_EXPORT const char* warpmem_take_fault_reports() {
  static std::string reports;
  reports.clear();
  core::enter([] { return core::give(&reports, core::take_fault_reports()); });
  return reports.c_str();
}
