// A program built with --default-stream per-thread calls NAME_ptsz or NAME_ptds, in which stream 0 is the thread's own.
#pragma once

#include "cudart/call.hpp"

namespace warpmem::cudart {

template <class T>
T for_this_thread(T argument) {
  return argument;
}
inline cudaStream_t for_this_thread(cudaStream_t stream) { return stream != nullptr ? stream : cudaStreamPerThread; }

template <class... Arguments>
cudaError_t call_for_this_thread(cudaError_t (*call)(Arguments...), Arguments... arguments) {
  return call(for_this_thread(arguments)...);
}

}  // namespace warpmem::cudart

// Defines NAME_ptsz for a call that has `count` parameters. A wrong count does not compile.
#define WARPMEM_PER_THREAD(call, count)                                            \
  WARPMEM_EXPORT cudaError_t call##_ptsz(WARPMEM_PARAMETERS_##count(call)) {       \
    return warpmem::cudart::call_for_this_thread(call, WARPMEM_ARGUMENTS_##count); \
  }
