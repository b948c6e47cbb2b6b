#include "core/launches.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "core/execution.hpp"
#include "core/properties.hpp"

namespace warpmem::core {
namespace {

// Only ptxas knows the real count. This one never limits a launch.
constexpr int registers_per_thread = 32;

int max_threads(const executor::kernel& code) {
  const auto& bounds = code.source->required_threads.empty() ? code.source->max_threads : code.source->required_threads;
  return bounds.empty() ? 1024 : std::accumulate(bounds.begin(), bounds.end(), 1, [](int product, std::uint32_t each) {
    return static_cast<int>(std::min<std::uint64_t>(1024, std::uint64_t{each} * product));
  });
}

int max_dynamic_shared(const core::kernel& kernel) {
  const int left = attribute(cudaDevAttrMaxSharedMemoryPerBlock) - static_cast<int>(kernel.code().static_shared_bytes);
  return kernel.max_dynamic_shared_bytes.value_or(std::max(left, 0));
}

int blocks_per_multiprocessor(const core::kernel& kernel, int threads, std::size_t dynamic_shared) {
  if (threads > max_threads(kernel.code()) || dynamic_shared > static_cast<std::size_t>(max_dynamic_shared(kernel)))
    return 0;
  const std::size_t shared =
      kernel.code().static_shared_bytes + dynamic_shared + attribute(cudaDevAttrReservedSharedMemoryPerBlock);
  const int shared_units = std::max(static_cast<int>((shared + 127) / 128), 1);
  return std::min({attribute(cudaDevAttrMaxBlocksPerMultiprocessor),
                   attribute(cudaDevAttrMaxThreadsPerMultiProcessor) / 32 / ((threads + 31) / 32),
                   attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor) / 128 / shared_units});
}

}  // namespace

cudaError_t prepare_launch(const launch_request& request, work& task) {
  const auto& [kernel, grid, block, shared_bytes, arguments, is_cooperative] = request;
  if (kernel == nullptr) return cudaErrorInvalidResourceHandle;
  const executor::kernel& code = kernel->code();
  const executor::launch_config config{
      {grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, static_cast<std::uint32_t>(shared_bytes), is_cooperative};
  if (std::max(block.x, block.y) > 1024 || block.z > 64 || config.block.count() - 1 >= 1024 || grid.x > INT32_MAX ||
      std::max(grid.y, grid.z) > 65535 || config.grid.count() == 0) {
    return cudaErrorInvalidConfiguration;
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

cudaError_t submit_launch(const launch_request& request, cudaStream_t in) {
  work task;
  const cudaError_t status = prepare_launch(request, task);
  if (status != cudaSuccess) return refuse_work(in, status);
  return submit(in, operation::of(cudaGraphNodeTypeKernel, std::move(task)));
}

cudaError_t get_kernel_attributes(const core::kernel& kernel, cudaFuncAttributes* attributes) {
  const executor::kernel& code = kernel.code();
  cudaFuncAttributes result{};
  result.sharedSizeBytes = code.static_shared_bytes;
  result.localSizeBytes = code.routines.front().local_bytes;
  result.maxThreadsPerBlock = max_threads(code);
  result.numRegs = registers_per_thread;
  result.ptxVersion = static_cast<int>(code.module->architecture());
  result.binaryVersion = std::max(static_cast<int>(state().gpu.architecture), result.ptxVersion);
  result.maxDynamicSharedSizeBytes = max_dynamic_shared(kernel);
  result.preferredShmemCarveout = kernel.preferred_carveout;
  return give(attributes, result);
}

cudaError_t set_kernel_attribute(core::kernel& kernel, cudaFuncAttribute name, int value) {
  if (name == cudaFuncAttributePreferredSharedMemoryCarveout) {
    return value >= -1 && value <= 100 ? give(&kernel.preferred_carveout, value) : cudaErrorInvalidValue;
  }
  if (name != cudaFuncAttributeMaxDynamicSharedMemorySize) stop_unsupported_call("cudaFuncSetAttribute for clusters");
  const int left =
      attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) - static_cast<int>(kernel.code().static_shared_bytes);
  return value >= 0 && value <= left ? give(&kernel.max_dynamic_shared_bytes, value) : cudaErrorInvalidValue;
}

cudaError_t get_occupancy(const core::kernel& kernel, int* blocks, int threads, std::size_t shared_bytes) {
  return threads > 0 ? give(blocks, blocks_per_multiprocessor(kernel, threads, shared_bytes)) : cudaErrorInvalidValue;
}

cudaError_t get_available_shared(const core::kernel& kernel, std::size_t* bytes, int blocks, int threads) {
  if (blocks <= 0 || threads <= 0 || blocks > blocks_per_multiprocessor(kernel, threads, 0))
    return cudaErrorInvalidValue;
  const int share = attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor) / blocks / 128 * 128;
  const int taken =
      attribute(cudaDevAttrReservedSharedMemoryPerBlock) + static_cast<int>(kernel.code().static_shared_bytes);
  return give(bytes, std::min(share - taken, max_dynamic_shared(kernel)));
}

}  // namespace warpmem::core
