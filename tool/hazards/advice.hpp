// The words of a report: why nothing orders two accesses, and what would. Each fills in `why` and `fix` of a hazard
// that has its places.
#pragma once

#include "hazards/reporter.hpp"

namespace warpmem::hazards {

void advise_on_kernel(support::hazard& found, const conflict& pair, const place_table& places,
                      const kernel_facts& kernel);
void advise_on_streams(support::hazard& found, const work& first, const work& second);
void advise_on_host(support::hazard& found, const work& pending);
void advise_on_unwritten(support::hazard& found, ptx::state_space space);
void advise_on_accumulator(support::hazard& found);
void advise_on_barriers(support::hazard& found);

}  // namespace warpmem::hazards
