#pragma once

#include "support/hazard.hpp"

namespace warpmem::cli {

// If the hazard is in a kernel that was written in Python, words its advice for Triton or Numba.
void word_for_python(support::hazard& found);

}  // namespace warpmem::cli
