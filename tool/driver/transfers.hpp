// The driver's descriptions of copies and fills, as core takes them.
#pragma once

#include "core/copies.hpp"
#include "driver/api.hpp"

namespace warpmem::driver {

cudaMemcpy3DParms as_copy(const CUDA_MEMCPY3D& copy);

}  // namespace warpmem::driver
