// Launches, the attributes of kernels, and occupancy.
#include <cstring>

#include "core/libraries.hpp"
#include "core/properties.hpp"
#include "driver/launch.hpp"

using namespace warpmem;
using namespace warpmem::driver;

namespace {

template <class Body>
CUresult with_kernel(const void* handle, const Body& body) {
  return without_context([&] {
    core::kernel* found = core::find_kernel(handle);
    return found != nullptr ? body(*found) : cudaErrorInvalidResourceHandle;
  });
}

std::optional<int> attribute_of(const cudaFuncAttributes& all, CUfunction_attribute name) {
  // clang-format off
  switch (name) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return all.maxThreadsPerBlock;
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: return all.sharedSizeBytes;
    case CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES: return all.constSizeBytes;
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: return all.localSizeBytes;
    case CU_FUNC_ATTRIBUTE_NUM_REGS: return all.numRegs;
    case CU_FUNC_ATTRIBUTE_PTX_VERSION: return all.ptxVersion;
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION: return all.binaryVersion;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: return all.maxDynamicSharedSizeBytes;
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT: return all.preferredShmemCarveout;
    default: break;
  }
  // clang-format on
  return name <= CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE ? std::optional(0) : std::nullopt;
}

}  // namespace

cudaError_t warpmem::driver::with_arguments(core::launch_request request, void** extra,
                                            const std::function<cudaError_t(const core::launch_request&)>& submit) {
  if (extra == nullptr || request.kernel == nullptr) return submit(request);
  if (request.arguments != nullptr) return cudaErrorInvalidValue;
  const std::byte* packed = nullptr;
  std::size_t size = 0;
  for (; extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) packed = static_cast<const std::byte*>(extra[1]);
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) size = *static_cast<const std::size_t*>(extra[1]);
  }
  const executor::kernel& code = request.kernel->code();
  if (size > code.parameter_bytes) return cudaErrorLaunchOutOfResources;
  if (packed == nullptr && !code.parameters.empty()) return cudaErrorInvalidValue;
  std::vector<std::byte> bytes(code.parameter_bytes);
  std::copy_n(packed, size, bytes.begin());
  std::vector<void*> arguments;
  arguments.reserve(code.parameters.size());
  for (const auto& each : code.parameters) arguments.push_back(bytes.data() + each.offset);
  request.arguments = arguments.data();
  return submit(request);
}

// The other attributes only affect speed.
CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** arguments, void** extra) {
  if (config == nullptr) return CUDA_ERROR_INVALID_VALUE;
  return in_stream(config->hStream, [&](CUstream in) {
    core::launch_request request{core::find_kernel(function),
                                 {config->gridDimX, config->gridDimY, config->gridDimZ},
                                 {config->blockDimX, config->blockDimY, config->blockDimZ},
                                 config->sharedMemBytes,
                                 arguments};
    for (const CUlaunchAttribute& each : std::span(config->attrs, config->numAttrs)) {
      const auto& cluster = each.value.clusterDim;
      if (each.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) request.is_cooperative = each.value.cooperative != 0;
      if (each.id == CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW) {
        request.window = twin<cudaAccessPolicyWindow>(each.value.accessPolicyWindow);
      }
      if (each.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION && cluster.x * cluster.y * cluster.z > 1) {
        stop_unsupported_call("cuLaunchKernelEx with thread block clusters");
      }
    }
    return with_arguments(request, extra, [&](const auto& whole) { return core::submit_launch(whole, in); });
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream, void** arguments,
                        void** extra) {
  const CUlaunchConfig config{grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, stream, nullptr, 0};
  return cuLaunchKernelEx(&config, function, arguments, extra);
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                                   CUstream stream, void** arguments) {
  CUlaunchAttribute together{};
  together.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
  together.value.cooperative = 1;
  const CUlaunchConfig config{grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, stream, &together, 1};
  return cuLaunchKernelEx(&config, function, arguments, nullptr);
}

WARPMEM_PER_THREAD(cuLaunchKernelEx, ptsz, 4)
WARPMEM_PER_THREAD(cuLaunchKernel, ptsz, 11)
WARPMEM_PER_THREAD(cuLaunchCooperativeKernel, ptsz, 10)

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute name, CUfunction function) {
  return with_kernel(function, [&](const core::kernel& kernel) {
    cudaFuncAttributes all{};
    core::get_kernel_attributes(kernel, &all);
    const std::optional<int> found = attribute_of(all, name);
    return found ? give(value, *found) : cudaErrorInvalidValue;
  });
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute name, int value) {
  return with_kernel(function, [&](core::kernel& kernel) {
    if (name < CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES ||
        name > CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE) {
      return cudaErrorInvalidValue;
    }
    if (name >= CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET) stop_unsupported_call("cuFuncSetAttribute for clusters");
    return core::set_kernel_attribute(kernel, twin<cudaFuncAttribute>(name), value);
  });
}

CUresult cuFuncSetCacheConfig(CUfunction function, CUfunc_cache) { return cuFuncLoad(function); }

CUresult cuFuncLoad(CUfunction function) {
  return with_kernel(function, [](const core::kernel&) { return cudaSuccess; });
}

CUresult cuFuncGetName(const char** name, CUfunction function) {
  return with_kernel(function, [&](const core::kernel& kernel) { return give(name, kernel.name.c_str()); });
}

CUresult cuFuncGetParamInfo(CUfunction function, std::size_t index, std::size_t* offset, std::size_t* size) {
  return with_kernel(function, [&](const core::kernel& kernel) {
    const auto& parameters = kernel.code().parameters;
    if (index >= parameters.size()) return cudaErrorInvalidValue;
    give(size, parameters[index].size);
    return give(offset, parameters[index].offset);
  });
}

CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  return with_kernel(kernel, [&](const core::kernel&) { return give(function, twin<CUfunction>(kernel)); });
}

CUresult cuKernelGetAttribute(int* value, CUfunction_attribute name, CUkernel kernel, CUdevice device) {
  return device == 0 ? cuFuncGetAttribute(value, name, twin<CUfunction>(kernel)) : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuKernelSetAttribute(CUfunction_attribute name, int value, CUkernel kernel, CUdevice device) {
  return device == 0 ? cuFuncSetAttribute(twin<CUfunction>(kernel), name, value) : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuKernelSetCacheConfig(CUkernel kernel, CUfunc_cache config, CUdevice device) {
  return device == 0 ? cuFuncSetCacheConfig(twin<CUfunction>(kernel), config) : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuKernelGetName(const char** name, CUkernel kernel) { return cuFuncGetName(name, twin<CUfunction>(kernel)); }

CUresult cuKernelGetParamInfo(CUkernel kernel, std::size_t index, std::size_t* offset, std::size_t* size) {
  return cuFuncGetParamInfo(twin<CUfunction>(kernel), index, offset, size);
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction function, int threads,
                                                     std::size_t shared_bytes) {
  return with_kernel(
      function, [&](const core::kernel& kernel) { return core::get_occupancy(kernel, blocks, threads, shared_bytes); });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, CUfunction function, int threads,
                                                              std::size_t shared_bytes, unsigned) {
  return cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared_bytes);
}

CUresult cuOccupancyAvailableDynamicSMemPerBlock(std::size_t* bytes, CUfunction function, int blocks, int threads) {
  return with_kernel(
      function, [&](const core::kernel& kernel) { return core::get_available_shared(kernel, bytes, blocks, threads); });
}

// The largest block of those that put the most threads on a multiprocessor.
CUresult cuOccupancyMaxPotentialBlockSize(int* grid, int* block, CUfunction function, CUoccupancyB2DSize shared_for,
                                          std::size_t shared_bytes, int limit) {
  return with_kernel(function, [&](const core::kernel& kernel) {
    if (grid == nullptr || block == nullptr || limit < 0) return cudaErrorInvalidValue;
    constexpr int warp = executor::warp_size, most = support::gpu::max_block_threads;
    int best_blocks = *block = 0;
    for (int threads = limit != 0 ? std::min(limit, most) : most; threads > 0; threads = (threads - 1) / warp * warp) {
      const int blocks =
          core::blocks_per_multiprocessor(kernel, threads, shared_for != nullptr ? shared_for(threads) : shared_bytes);
      if (blocks * threads <= best_blocks * *block) continue;
      best_blocks = blocks;
      *block = threads;
    }
    return give(grid, best_blocks * core::attribute(cudaDevAttrMultiProcessorCount));
  });
}

CUresult cuOccupancyMaxPotentialBlockSizeWithFlags(int* grid, int* block, CUfunction function,
                                                   CUoccupancyB2DSize shared_for, std::size_t shared_bytes, int limit,
                                                   unsigned) {
  return cuOccupancyMaxPotentialBlockSize(grid, block, function, shared_for, shared_bytes, limit);
}
