// Contexts, and the settings that belong to them.
#include "core/execution.hpp"
#include "core/properties.hpp"
#include "core/streams.hpp"
#include "driver/api.hpp"

using namespace warpmem;
using namespace warpmem::driver;

CUresult cuInit(unsigned flags) {
  return as_result(core::enter([&] { return core::initialise_driver(flags); }));
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return on_device(device, [&] { return core::retain_primary_context(context); });
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device) { return on_device(device, core::release_primary_context); }

CUresult cuDevicePrimaryCtxReset_v2(CUdevice device) { return on_device(device, core::reset_primary_context); }

CUresult cuDevicePrimaryCtxSetFlags_v2(CUdevice device, unsigned flags) {
  return on_device(device, [&] { return core::set_device_flags(flags); });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* is_active) {
  return on_device(device, [&] {
    return is_active != nullptr ? *is_active = core::is_primary_context_active(),
                                  core::get_device_flags(flags) : cudaErrorInvalidValue;
  });
}

WARPMEM_EXPORT CUresult cuCtxCreate_v2(CUcontext* made, unsigned, CUdevice device) {
  return on_device(device, [&] { return core::create_context(made); });
}

WARPMEM_EXPORT CUresult cuCtxCreate_v3(CUcontext* made, CUexecAffinityParam*, int, unsigned flags, CUdevice device) {
  return cuCtxCreate_v2(made, flags, device);
}

WARPMEM_EXPORT CUresult cuCtxCreate_v4(CUcontext* made, struct CUctxCreateParams_st*, unsigned flags, CUdevice device) {
  return cuCtxCreate_v2(made, flags, device);
}

CUresult cuCtxDestroy_v2(CUcontext context) { return without_context(core::destroy_context, context); }

CUresult cuCtxPushCurrent_v2(CUcontext context) { return without_context(core::push_context, context); }

CUresult cuCtxPopCurrent_v2(CUcontext* popped) { return without_context(core::pop_context, popped); }

CUresult cuCtxSetCurrent(CUcontext context) { return without_context(core::set_current_context, context); }

CUresult cuCtxGetCurrent(CUcontext* context) {
  return without_context([&] { return give(context, core::current_context()); });
}

namespace {

// A null context is the current one.
template <class Body>
CUresult in_given_context(CUcontext context, const Body& body) {
  return without_context([&] {
    const cudaError_t status = core::check_context(context != nullptr ? context : core::current_context());
    return status != cudaSuccess ? status : body();
  });
}

}  // namespace

WARPMEM_EXPORT CUresult cuCtxGetDevice_v2(CUdevice* device, CUcontext context) {
  return in_given_context(context, [&] { return give(device, 0); });
}

CUresult cuCtxGetDevice(CUdevice* device) { return cuCtxGetDevice_v2(device, nullptr); }

WARPMEM_EXPORT CUresult cuCtxSynchronize_v2(CUcontext context) { return in_given_context(context, core::synchronize); }

CUresult cuCtxSynchronize() { return cuCtxSynchronize_v2(nullptr); }

CUresult cuCtxGetId(CUcontext context, unsigned long long* id) {
  return in_given_context(context, [&] {
    return give(id, reinterpret_cast<std::uintptr_t>(context != nullptr ? context : core::current_context()));
  });
}

CUresult cuCtxGetApiVersion(CUcontext context, unsigned* version) {
  constexpr unsigned unchanged_since = 3020;
  return in_given_context(context, [&] { return give(version, unchanged_since); });
}

CUresult cuCtxGetFlags(unsigned* flags) { return in_context(core::get_device_flags, flags); }

CUresult cuCtxSetFlags(unsigned flags) { return in_context(core::set_device_flags, flags); }

CUresult cuCtxGetLimit(std::size_t* value, CUlimit name) {
  return in_context(core::get_limit, value, twin<cudaLimit>(name));
}

CUresult cuCtxSetLimit(CUlimit name, std::size_t value) {
  return in_context(core::set_limit, twin<cudaLimit>(name), value);
}

CUresult cuCtxGetCacheConfig(CUfunc_cache* config) {
  return in_context(core::get_cache_config, reinterpret_cast<cudaFuncCache*>(config));
}

CUresult cuCtxSetCacheConfig(CUfunc_cache config) {
  return in_context(core::set_cache_config, twin<cudaFuncCache>(config));
}

CUresult cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  return in_context([&] {
    give(least, core::lowest_priority);
    give(greatest, core::highest_priority);
    return cudaSuccess;
  });
}

CUresult cuCtxResetPersistingL2Cache() { return in_context(core::reset_persisting_lines); }

WARPMEM_EXPORT CUresult cuProfilerStart() { return CUDA_SUCCESS; }

WARPMEM_EXPORT CUresult cuProfilerStop() { return CUDA_SUCCESS; }
