// How a call of the runtime goes through to core.
#pragma once

#include "core/contexts.hpp"
#include "core/forwarding.hpp"

namespace warpmem::cudart {

using core::give;
using core::stop_unsupported_call;

cudaError_t& last_error();

// These two depend on the major version of the runtime that is being stood in for.
int runtime_version();
// The error as that version gives it.
cudaError_t for_this_version(cudaError_t status);

// Calls `function` under core's lock, and keeps its error for cudaGetLastError.
template <class Function, class... Arguments>
cudaError_t api(const Function& function, const Arguments&... arguments) {
  const cudaError_t status = for_this_version(core::enter([&] {
    core::bind_primary_context();
    return function(arguments...);
  }));
  if (status != cudaSuccess && status != cudaErrorNotReady) last_error() = status;
  return status;
}

}  // namespace warpmem::cudart
