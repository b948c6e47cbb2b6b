// Tensor maps for cp.async.bulk.tensor. The arguments and the checks are those of the driver's calls.
#pragma once

#include <cuda.h>

#include "core/device.hpp"

namespace warpmem::core {

// cuTensorMapEncodeTiled
cudaError_t encode_tensor_map(CUtensorMap* made, CUtensorMapDataType type, cuuint32_t rank, void* address,
                              const cuuint64_t* sizes, const cuuint64_t* strides, const cuuint32_t* box,
                              const cuuint32_t* steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                              CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill);
// cuTensorMapReplaceAddress
cudaError_t replace_tensor_address(CUtensorMap* map, void* address);

}  // namespace warpmem::core
