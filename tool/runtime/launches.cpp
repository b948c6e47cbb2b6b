// Kernel launches, function attributes and occupancy.
#include <algorithm>
#include <cstring>
#include <numeric>

#include "runtime/api.hpp"
#include "runtime/properties.hpp"
#include "runtime/registry.hpp"

namespace warpmem::runtime {
namespace {

// Only ptxas knows the real count. This one never limits a launch.
constexpr int registers_per_thread = 32;

struct call_configuration {
  dim3 grid, block;
  std::size_t shared_bytes;
  cudaStream_t stream;
};
thread_local std::array<call_configuration, 64> configurations;
thread_local std::size_t configuration_count = 0;

int max_threads(const executor::kernel& code) {
  const auto& bounds = code.source->required_threads.empty() ? code.source->max_threads : code.source->required_threads;
  return bounds.empty() ? 1024 : std::accumulate(bounds.begin(), bounds.end(), 1, [](int product, std::uint32_t each) {
    return static_cast<int>(std::min<std::uint64_t>(1024, std::uint64_t{each} * product));
  });
}

int max_dynamic_shared(const registered_kernel& kernel) {
  const int left = attribute(cudaDevAttrMaxSharedMemoryPerBlock) - static_cast<int>(kernel.code().static_shared_bytes);
  return kernel.max_dynamic_shared_bytes.value_or(std::max(left, 0));
}

int blocks_per_multiprocessor(const registered_kernel& kernel, int threads, std::size_t dynamic_shared) {
  if (threads > max_threads(kernel.code()) || dynamic_shared > static_cast<std::size_t>(max_dynamic_shared(kernel)))
    return 0;
  const std::size_t shared =
      kernel.code().static_shared_bytes + dynamic_shared + attribute(cudaDevAttrReservedSharedMemoryPerBlock);
  const int shared_units = std::max(static_cast<int>((shared + 127) / 128), 1);
  return std::min({attribute(cudaDevAttrMaxBlocksPerMultiprocessor),
                   attribute(cudaDevAttrMaxThreadsPerMultiProcessor) / 32 / ((threads + 31) / 32),
                   attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor) / 128 / shared_units});
}

template <class Body>
cudaError_t with_kernel(const void* function, const Body& body) {
  return api([&] {
    registered_kernel* found = find_kernel(function);
    return found != nullptr ? body(*found) : cudaErrorInvalidDeviceFunction;
  });
}

cudaError_t launch(const void* function, const call_configuration& call, void** arguments, bool is_cooperative) {
  return api([&] {
    work task;
    const cudaError_t status =
        prepare_launch(function, call.grid, call.block, arguments, call.shared_bytes, is_cooperative, task);
    return status != cudaSuccess ? status : submit(call.stream, cudaGraphNodeTypeKernel, std::move(task));
  });
}

}  // namespace

cudaError_t prepare_launch(const void* function, dim3 grid, dim3 block, void** arguments, std::size_t shared_bytes,
                           bool is_cooperative, work& task) {
  const registered_kernel* kernel = find_kernel(function);
  if (kernel == nullptr) return cudaErrorInvalidResourceHandle;
  const executor::kernel& code = kernel->code();
  const executor::launch_config config{
      {grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, static_cast<std::uint32_t>(shared_bytes), is_cooperative};
  if (std::max(block.x, block.y) > 1024 || block.z > 64 || config.block.count() - 1 >= 1024 || grid.x > INT32_MAX ||
      std::max(grid.y, grid.z) > 65535 || config.grid.count() == 0) {
    return bad_configuration_error();
  }
  const auto threads = static_cast<int>(config.block.count());
  if (threads > max_threads(code) || shared_bytes > static_cast<std::size_t>(max_dynamic_shared(*kernel)) ||
      (arguments == nullptr && !code.parameters.empty())) {
    return cudaErrorInvalidValue;
  }
  const std::uint64_t resident =
      blocks_per_multiprocessor(*kernel, threads, shared_bytes) * attribute(cudaDevAttrMultiProcessorCount);
  if (is_cooperative && config.grid.count() > resident) return cudaErrorCooperativeLaunchTooLarge;

  std::vector<std::byte> parameters(code.parameter_bytes);
  for (std::size_t i = 0; i < code.parameters.size(); ++i) {
    std::memcpy(parameters.data() + code.parameters[i].offset, arguments[i], code.parameters[i].size);
  }
  task = [&code, config, parameters = std::move(parameters)] { run_kernel(code, config, parameters); };
  return cudaSuccess;
}

}  // namespace warpmem::runtime

using namespace warpmem::runtime;
using std::size_t;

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

// NOLINTEND(bugprone-reserved-identifier)

cudaError_t cudaGetKernel(cudaKernel_t* kernel, const void* function) {
  return with_kernel(function, [&](const registered_kernel&) {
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
  for (const cudaLaunchAttribute& each : std::span(config->attrs, config->numAttrs)) {
    const auto& cluster = each.val.clusterDim;
    if (each.id == cudaLaunchAttributeCooperative) is_cooperative = each.val.cooperative != 0;
    if (each.id == cudaLaunchAttributeClusterDimension && cluster.x * cluster.y * cluster.z > 1) {
      stop_unsupported_call("cudaLaunchKernelEx with thread block clusters");
    }
  }
  return launch(function, {config->gridDim, config->blockDim, config->dynamicSmemBytes, config->stream}, arguments,
                is_cooperative);
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* function) {
  return with_kernel(function, [&](const registered_kernel& kernel) {
    const warpmem::executor::kernel& code = kernel.code();
    cudaFuncAttributes result{};
    result.sharedSizeBytes = code.static_shared_bytes;
    result.localSizeBytes = code.routines.front().local_bytes;
    result.maxThreadsPerBlock = max_threads(code);
    result.numRegs = registers_per_thread;
    result.ptxVersion = static_cast<int>(code.module->architecture());
    result.binaryVersion = std::max(static_cast<int>(state().architecture), result.ptxVersion);
    result.maxDynamicSharedSizeBytes = max_dynamic_shared(kernel);
    result.preferredShmemCarveout = kernel.preferred_carveout;
    return give(attributes, result);
  });
}

cudaError_t cudaFuncSetAttribute(const void* function, cudaFuncAttribute name, int value) {
  return with_kernel(function, [&](registered_kernel& kernel) {
    if (name == cudaFuncAttributePreferredSharedMemoryCarveout) {
      return value >= -1 && value <= 100 ? give(&kernel.preferred_carveout, value) : cudaErrorInvalidValue;
    }
    if (name != cudaFuncAttributeMaxDynamicSharedMemorySize) stop_unsupported_call("cudaFuncSetAttribute for clusters");
    const int left =
        attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) - static_cast<int>(kernel.code().static_shared_bytes);
    return value >= 0 && value <= left ? give(&kernel.max_dynamic_shared_bytes, value) : cudaErrorInvalidValue;
  });
}

cudaError_t cudaFuncGetName(const char** name, const void* function) {
  return with_kernel(function, [&](const registered_kernel& kernel) { return give(name, kernel.name.c_str()); });
}
cudaError_t cudaFuncSetCacheConfig(const void* function, cudaFuncCache) {
  return with_kernel(function, [](const registered_kernel&) { return cudaSuccess; });
}
cudaError_t cudaFuncSetSharedMemConfig(const void* function, cudaSharedMemConfig) {
  return cudaFuncSetCacheConfig(function, cudaFuncCachePreferNone);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function, int threads,
                                                          size_t shared_bytes) {
  return with_kernel(function, [&](const registered_kernel& kernel) {
    return threads > 0 ? give(blocks, blocks_per_multiprocessor(kernel, threads, shared_bytes)) : cudaErrorInvalidValue;
  });
}
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* function, int threads,
                                                                   size_t shared_bytes, unsigned) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared_bytes);
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* bytes, const void* function, int blocks, int threads) {
  return with_kernel(function, [&](const registered_kernel& kernel) {
    if (blocks <= 0 || threads <= 0 || blocks > blocks_per_multiprocessor(kernel, threads, 0))
      return cudaErrorInvalidValue;
    const int share = attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor) / blocks / 128 * 128;
    const int taken =
        attribute(cudaDevAttrReservedSharedMemoryPerBlock) + static_cast<int>(kernel.code().static_shared_bytes);
    return give(bytes, std::min(share - taken, max_dynamic_shared(kernel)));
  });
}
