// Texture objects over linear memory.
#pragma once

#include <texture_types.h>

#include "core/device.hpp"

namespace warpmem::core {

cudaError_t create_texture(cudaTextureObject_t* made, const cudaResourceDesc* resource,
                           const cudaTextureDesc* sampling);
cudaError_t destroy_texture(cudaTextureObject_t handle);

}  // namespace warpmem::core
