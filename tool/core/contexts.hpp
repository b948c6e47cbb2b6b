// The driver's contexts. All are names for the one device, and share its memory and modules.
#pragma once

#include <cuda.h>

#include "core/device.hpp"

namespace warpmem::core {

cudaError_t initialise_driver(unsigned flags);
cudaError_t check_initialised();
cudaError_t check_context(CUcontext context);

CUcontext primary_context();
// The calling thread's, or null.
CUcontext current_context();
// What the runtime does before each call.
void bind_primary_context();

cudaError_t retain_primary_context(CUcontext* context);
cudaError_t release_primary_context();
cudaError_t reset_primary_context();
bool is_primary_context_active();

cudaError_t create_context(CUcontext* made);
cudaError_t destroy_context(CUcontext context);
cudaError_t push_context(CUcontext context);
// `popped` may be null.
cudaError_t pop_context(CUcontext* popped);
cudaError_t set_current_context(CUcontext context);

}  // namespace warpmem::core
