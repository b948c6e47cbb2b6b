#include "core/kernels.hpp"

#include <cuda_occupancy.h>

#include <algorithm>

namespace warpmem::core {
namespace {

using support::gpu;

cudaOccDeviceProp device_properties() {
  const gpu& device = state().gpu;
  cudaOccDeviceProp properties;
  properties.computeMajor = device.architecture / 10;
  properties.computeMinor = device.architecture % 10;
  properties.maxThreadsPerBlock = gpu::max_block_threads;
  properties.maxThreadsPerMultiprocessor = device.threads_per_multiprocessor;
  properties.regsPerBlock = gpu::registers_per_multiprocessor;
  properties.regsPerMultiprocessor = gpu::registers_per_multiprocessor;
  properties.warpSize = executor::warp_size;
  properties.sharedMemPerBlock = gpu::default_shared_bytes;
  properties.sharedMemPerMultiprocessor = device.shared_bytes_per_multiprocessor;
  properties.numSms = device.multiprocessors;
  properties.sharedMemPerBlockOptin = device.max_shared_bytes();
  properties.reservedSharedMemPerBlock = device.reserved_shared_bytes;
  return properties;
}

// A kernel and the device, as the toolkit's occupancy calculator takes them.
struct calculator_input {
  explicit calculator_input(const core::kernel& kernel) {
    const sass::footprint& needs = kernel.footprint();
    attributes.maxThreadsPerBlock = gpu::max_block_threads;
    attributes.numRegs = needs.registers;
    attributes.sharedSizeBytes = needs.shared_bytes;
    attributes.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
    attributes.maxDynamicSharedSizeBytes = max_dynamic_shared(kernel);
    attributes.numBlockBarriers = needs.barriers;
    settings.carveoutConfig = kernel.preferred_carveout;
  }

  [[nodiscard]] cudaOccResult occupancy(int threads, std::size_t dynamic_shared) const {
    cudaOccResult result{};
    cudaOccMaxActiveBlocksPerMultiprocessor(&result, &properties, &attributes, &settings, threads, dynamic_shared);
    return result;
  }

  cudaOccDeviceProp properties = device_properties();
  cudaOccFuncAttributes attributes;
  cudaOccDeviceState settings;
};

int max_threads(const core::kernel& kernel) {
  return std::min(declared_max_threads(kernel).value_or(gpu::max_block_threads), max_threads_for_registers(kernel));
}

std::size_t constant_bytes(const ptx::module& unit) {
  std::size_t bytes = 0;
  for (const ptx::variable& each : unit.variables()) {
    if (each.space != ptx::state_space::constant) continue;
    bytes = (bytes + each.alignment - 1) / each.alignment * each.alignment + each.size;
  }
  return bytes;
}

}  // namespace

std::optional<int> declared_max_threads(const core::kernel& kernel) {
  const ptx::function& source = *kernel.code().source;
  const auto& bounds = source.required_threads.empty() ? source.max_threads : source.required_threads;
  if (bounds.empty()) return std::nullopt;
  std::uint64_t product = 1;
  for (const std::uint32_t each : bounds) product = std::min<std::uint64_t>(product * each, gpu::max_block_threads);
  return static_cast<int>(product);
}

int max_threads_for_registers(const core::kernel& kernel) {
  const calculator_input input(kernel);
  int threads = gpu::max_block_threads;
  while (threads > 0 && input.occupancy(threads, 0).blockLimitRegs == 0) threads -= executor::warp_size;
  return threads;
}

int max_dynamic_shared(const core::kernel& kernel) {
  if (kernel.max_dynamic_shared_bytes) return *kernel.max_dynamic_shared_bytes;
  return gpu::default_shared_bytes - std::min(kernel.footprint().shared_bytes, gpu::default_shared_bytes);
}

int blocks_per_multiprocessor(const core::kernel& kernel, int threads, std::size_t dynamic_shared) {
  if (threads > max_threads(kernel) || dynamic_shared > static_cast<std::size_t>(max_dynamic_shared(kernel))) return 0;
  return calculator_input(kernel).occupancy(threads, dynamic_shared).activeBlocksPerMultiprocessor;
}

cudaError_t get_kernel_attributes(const core::kernel& kernel, cudaFuncAttributes* attributes) {
  const sass::footprint& needs = kernel.footprint();
  cudaFuncAttributes result{};
  result.sharedSizeBytes = needs.shared_bytes;
  result.constSizeBytes = constant_bytes(*kernel.code().module);
  result.localSizeBytes = needs.local_bytes;
  result.maxThreadsPerBlock = max_threads(kernel);
  result.numRegs = needs.registers;
  result.ptxVersion = kernel.code().module->architecture();
  result.binaryVersion = state().gpu.architecture;
  result.maxDynamicSharedSizeBytes = max_dynamic_shared(kernel);
  result.preferredShmemCarveout = kernel.preferred_carveout;
  return give(attributes, result);
}

cudaError_t set_kernel_attribute(core::kernel& kernel, cudaFuncAttribute name, int value) {
  if (name == cudaFuncAttributePreferredSharedMemoryCarveout) {
    return value >= -1 && value <= 100 ? give(&kernel.preferred_carveout, value) : cudaErrorInvalidValue;
  }
  if (name != cudaFuncAttributeMaxDynamicSharedMemorySize) stop_unsupported_call("cudaFuncSetAttribute for clusters");
  const bool fits = value >= 0 && fits_beside_static_shared(kernel, value, state().gpu.max_shared_bytes());
  return fits ? give(&kernel.max_dynamic_shared_bytes, value) : cudaErrorInvalidValue;
}

bool fits_beside_static_shared(const core::kernel& kernel, std::size_t dynamic_shared, std::size_t limit) {
  if (dynamic_shared > limit) return false;
  const executor::kernel& code = kernel.code();
  std::size_t alignment = support::kib;
  for (const ptx::variable& each : code.module->variables())
    alignment = std::max<std::size_t>(alignment, each.alignment);
  const std::size_t most_padding = alignment * code.shared.size();
  if (code.static_shared_bytes + most_padding + dynamic_shared <= limit) return true;
  return kernel.footprint().shared_bytes + dynamic_shared <= limit;
}

cudaError_t get_occupancy(const core::kernel& kernel, int* blocks, int threads, std::size_t shared_bytes) {
  return threads > 0 ? give(blocks, blocks_per_multiprocessor(kernel, threads, shared_bytes)) : cudaErrorInvalidValue;
}

cudaError_t get_available_shared(const core::kernel& kernel, std::size_t* bytes, int blocks, int threads) {
  if (bytes == nullptr || blocks <= 0 || threads <= 0 || blocks > blocks_per_multiprocessor(kernel, threads, 0)) {
    return cudaErrorInvalidValue;
  }
  const calculator_input input(kernel);
  const cudaOccError status = cudaOccAvailableDynamicSMemPerBlock(bytes, &input.properties, &input.attributes,
                                                                  &input.settings, blocks, threads);
  return status == CUDA_OCC_SUCCESS ? cudaSuccess : cudaErrorInvalidValue;
}

}  // namespace warpmem::core
