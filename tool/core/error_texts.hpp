#pragma once

#include <driver_types.h>

namespace warpmem::core {

// Null for an error that has none here.
const char* error_text(cudaError_t error);

}  // namespace warpmem::core
