// The runtime's ways to the driver's calls and handles. Some are newer than CUDA 12.4, so no header checks them.
#include <dlfcn.h>

#include "cudart/api.hpp"
#include "cudart/registry.hpp"

using namespace warpmem;
using namespace warpmem::cudart;

namespace {

// The command preloads the driver's stand-in beside this one.
cudaError_t get_entry_point(const char* name, void** function, int version, unsigned long long flags,
                            cudaDriverEntryPointQueryResult* found) {
  using look_up = cudaError_t(const char*, void**, int, unsigned long long, cudaDriverEntryPointQueryResult*);
  auto* driver = reinterpret_cast<look_up*>(dlsym(RTLD_DEFAULT, "cuGetProcAddress_v2"));
  return api([&] { return driver != nullptr ? driver(name, function, version, flags, found) : cudaErrorNotSupported; });
}

#if CUDART_VERSION >= 12080
using jit_options = cudaJitOption*;
using library_options = cudaLibraryOption*;
#else
using jit_options = void*;
using library_options = void*;
#endif

unsigned long long per_thread_by_default(unsigned long long flags) {
  if (flags != cudaEnableDefault) return flags;
  return cudaEnablePerThreadDefaultStream;
}

}  // namespace

cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* found) {
  return get_entry_point(name, function, runtime_version(), flags, found);
}

WARPMEM_EXPORT cudaError_t cudaGetDriverEntryPoint_ptsz(const char* name, void** function, unsigned long long flags,
                                                        cudaDriverEntryPointQueryResult* found) {
  return get_entry_point(name, function, runtime_version(), per_thread_by_default(flags), found);
}

WARPMEM_EXPORT cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned version,
                                                            unsigned long long flags,
                                                            cudaDriverEntryPointQueryResult* found) {
  return get_entry_point(name, function, static_cast<int>(version), flags, found);
}

WARPMEM_EXPORT cudaError_t cudaGetDriverEntryPointByVersion_ptsz(const char* name, void** function, unsigned version,
                                                                 unsigned long long flags,
                                                                 cudaDriverEntryPointQueryResult* found) {
  return get_entry_point(name, function, static_cast<int>(version), per_thread_by_default(flags), found);
}

cudaError_t cudaGetFuncBySymbol(cudaFunction_t* function, const void* symbol) {
  return cudaGetKernel(reinterpret_cast<cudaKernel_t*>(function), symbol);
}

// The options only affect speed and logs.
WARPMEM_EXPORT cudaError_t cudaLibraryLoadData(CUlibrary* made, const void* image, jit_options, void**, unsigned,
                                               library_options, void**, unsigned) {
  return api(core::load_library, made, image);
}

WARPMEM_EXPORT cudaError_t cudaLibraryLoadFromFile(CUlibrary* made, const char* path, jit_options, void**, unsigned,
                                                   library_options, void**, unsigned) {
  return api(core::load_library_file, made, path);
}

WARPMEM_EXPORT cudaError_t cudaLibraryUnload(CUlibrary handle) { return api(core::unload_library, handle); }

WARPMEM_EXPORT cudaError_t cudaLibraryGetKernel(cudaKernel_t* found, CUlibrary handle, const char* name) {
  return api(core::get_kernel, found, handle, name);
}

WARPMEM_EXPORT cudaError_t cudaLibraryGetGlobal(void** address, std::size_t* size, CUlibrary handle, const char* name) {
  return api(core::get_variable, address, size, handle, name);
}
