// Kernel launches, function attributes and occupancy.
#include "core/launches.hpp"
#include "cudart/api.hpp"
#include "cudart/registry.hpp"

using namespace warpmem;
using namespace warpmem::cudart;

namespace {

struct call_configuration {
  dim3 grid, block;
  std::size_t shared_bytes;
  cudaStream_t stream;
};
thread_local std::array<call_configuration, 64> configurations;
thread_local std::size_t configuration_count = 0;

template <class Body>
cudaError_t with_kernel(const void* function, const Body& body) {
  return api([&] {
    core::kernel* found = find_kernel(function);
    if (function == nullptr) return cudaErrorInvalidDeviceFunction;
    return found != nullptr ? body(*found) : cudaErrorInvalidResourceHandle;
  });
}

cudaError_t launch(const void* function, const call_configuration& call, void** arguments, bool is_cooperative,
                   const std::optional<cudaAccessPolicyWindow>& window = {}) {
  return api([&] {
    const cudaError_t status = core::submit_launch(
        {find_kernel(function), call.grid, call.block, call.shared_bytes, arguments, is_cooperative, window},
        call.stream);
    return function == nullptr ? cudaErrorInvalidDeviceFunction : status;
  });
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): nvcc's generated code calls these names

// The arguments of one launch may hold another.
WARPMEM_EXPORT unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
  if (configuration_count == configurations.size()) stop_unsupported_call("<<<...>>> nested 64 deep");
  configurations[configuration_count++] = {grid, block, shared_bytes, stream};
  return 0;
}

WARPMEM_EXPORT cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes,
                                                      cudaStream_t* stream) {
  if (configuration_count == 0) return last_error() = cudaErrorMissingConfiguration;
  const call_configuration& call = configurations[--configuration_count];
  *grid = call.grid;
  *block = call.block;
  *shared_bytes = call.shared_bytes;
  *stream = call.stream;
  return cudaSuccess;
}

WARPMEM_EXPORT cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments,
                                              size_t shared_bytes, cudaStream_t stream) {
  return launch(kernel, {grid, block, shared_bytes, stream}, arguments, false);
}

WARPMEM_PER_THREAD(__cudaLaunchKernel, 6)

// NOLINTEND(bugprone-reserved-identifier)

cudaError_t cudaGetKernel(cudaKernel_t* kernel, const void* function) {
  return with_kernel(function, [&](const core::kernel&) {
    return give(kernel, static_cast<cudaKernel_t>(const_cast<void*>(function)));
  });
}

cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                             cudaStream_t stream) {
  return launch(function, {grid, block, shared_bytes, stream}, arguments, false);
}

cudaError_t cudaLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                                        size_t shared_bytes, cudaStream_t stream) {
  return launch(function, {grid, block, shared_bytes, stream}, arguments, true);
}

// The other attributes only affect speed.
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* function, void** arguments) {
  if (config == nullptr) return last_error() = cudaErrorInvalidValue;
  bool is_cooperative = false;
  std::optional<cudaAccessPolicyWindow> window;
  for (const cudaLaunchAttribute& each : std::span(config->attrs, config->numAttrs)) {
    const auto& cluster = each.val.clusterDim;
    if (each.id == cudaLaunchAttributeCooperative) is_cooperative = each.val.cooperative != 0;
    if (each.id == cudaLaunchAttributeAccessPolicyWindow) window = each.val.accessPolicyWindow;
    if (each.id == cudaLaunchAttributeClusterDimension && cluster.x * cluster.y * cluster.z > 1) {
      stop_unsupported_call("cudaLaunchKernelEx with thread block clusters");
    }
  }
  return launch(function, {config->gridDim, config->blockDim, config->dynamicSmemBytes, config->stream}, arguments,
                is_cooperative, window);
}

WARPMEM_PER_THREAD(cudaLaunchKernel, 6)
WARPMEM_PER_THREAD(cudaLaunchCooperativeKernel, 6)

WARPMEM_EXPORT cudaError_t cudaLaunchKernelExC_ptsz(const cudaLaunchConfig_t* config, const void* function,
                                                    void** arguments) {
  if (config == nullptr) return last_error() = cudaErrorInvalidValue;
  cudaLaunchConfig_t own = *config;
  own.stream = for_this_thread(own.stream);
  return cudaLaunchKernelExC(&own, function, arguments);
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* function) {
  return with_kernel(function,
                     [&](const core::kernel& kernel) { return core::get_kernel_attributes(kernel, attributes); });
}

cudaError_t cudaFuncSetAttribute(const void* function, cudaFuncAttribute name, int value) {
  return with_kernel(function, [&](core::kernel& kernel) { return core::set_kernel_attribute(kernel, name, value); });
}

cudaError_t cudaFuncGetName(const char** name, const void* function) {
  return with_kernel(function, [&](const core::kernel& kernel) { return give(name, kernel.name.c_str()); });
}
cudaError_t cudaFuncSetCacheConfig(const void* function, cudaFuncCache) {
  return with_kernel(function, [](const core::kernel&) { return cudaSuccess; });
}
cudaError_t cudaFuncSetSharedMemConfig(const void* function, cudaSharedMemConfig) {
  return cudaFuncSetCacheConfig(function, cudaFuncCachePreferNone);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function, int threads,
                                                          size_t shared_bytes) {
  return with_kernel(
      function, [&](const core::kernel& kernel) { return core::get_occupancy(kernel, blocks, threads, shared_bytes); });
}
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* function, int threads,
                                                                   size_t shared_bytes, unsigned) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared_bytes);
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* bytes, const void* function, int blocks, int threads) {
  return with_kernel(
      function, [&](const core::kernel& kernel) { return core::get_available_shared(kernel, bytes, blocks, threads); });
}
