#include "core/launches.hpp"

#include <fmt/format.h>

#include <cstring>
#include <utility>

#include "core/command.hpp"
#include "core/execution.hpp"
#include "core/properties.hpp"

namespace warpmem::core {
namespace {

using support::gpu;

// So few threads fit with the most registers that one can have, 255, and need no look at the machine code.
constexpr int always_fitting_threads = 256;

bool has_accepted_launch = false;

[[noreturn]] void refuse(cudaError_t status, std::string reason) { throw call_error{status, std::move(reason)}; }

void check_extent(const char* what, dim3 size, const std::array<std::uint32_t, 3>& limit) {
  if (size.x - 1 < limit[0] && size.y - 1 < limit[1] && size.z - 1 < limit[2]) return;
  refuse(cudaErrorInvalidConfiguration, fmt::format("its {} is {},{},{}, and must be from 1,1,1 to {},{},{}", what,
                                                    size.x, size.y, size.z, limit[0], limit[1], limit[2]));
}

void check_threads(const core::kernel& kernel, int threads) {
  if (threads > static_cast<int>(gpu::max_block_threads)) {
    refuse(cudaErrorInvalidConfiguration,
           fmt::format("its block has {} threads, and the limit is {}", threads, gpu::max_block_threads));
  }
  // ptxas keeps to as few registers as the bounds need.
  if (const std::optional<int> bound = declared_max_threads(kernel)) {
    if (threads <= *bound) return;
    refuse(cudaErrorInvalidValue,
           fmt::format("its block has {} threads, and its __launch_bounds__ allow {}", threads, *bound));
  }
  if (threads <= always_fitting_threads) return;
  if (const int most = max_threads_for_registers(kernel); threads > most) {
    refuse(cudaErrorLaunchOutOfResources, fmt::format("its block has {0} threads, and at {1} registers each only {2} "
                                                      "fit. Use a smaller block, or __launch_bounds__({0})",
                                                      threads, kernel.footprint().registers, most));
  }
}

// A block of one thread stands for the one that the kernel requires.
dim3 actual_block(const core::kernel& kernel, dim3 block) {
  std::vector<std::uint32_t> required = kernel.code().source->required_threads;
  if (required.empty()) return block;
  required.resize(3, 1);
  const std::vector given{block.x, block.y, block.z};
  if (given == required || given == std::vector{1U, 1U, 1U}) return {required[0], required[1], required[2]};
  refuse(cudaErrorInvalidValue, fmt::format("its block is {},{},{}, and the kernel requires {},{},{}", block.x, block.y,
                                            block.z, required[0], required[1], required[2]));
}

void check_shared(const core::kernel& kernel, std::size_t bytes) {
  const bool fits = kernel.max_dynamic_shared_bytes
                        ? bytes <= static_cast<std::size_t>(*kernel.max_dynamic_shared_bytes)
                        : bytes == 0 || fits_beside_static_shared(kernel, bytes, gpu::default_shared_bytes);
  if (fits) return;
  const std::uint32_t static_bytes = kernel.footprint().shared_bytes;
  refuse(cudaErrorInvalidValue,
         fmt::format("it asks for {} bytes of dynamic shared memory, and may have {} beside its {} static. "
                     "cudaFuncAttributeMaxDynamicSharedMemorySize raises that to {} at most",
                     bytes, max_dynamic_shared(kernel), static_bytes, state().gpu.max_shared_bytes() - static_bytes));
}

void check_resident(const core::kernel& kernel, const executor::launch_config& config) {
  const int each =
      blocks_per_multiprocessor(kernel, static_cast<int>(config.block.count()), config.dynamic_shared_bytes);
  const std::uint64_t resident = each * attribute(cudaDevAttrMultiProcessorCount);
  if (config.grid.count() <= resident) return;
  refuse(cudaErrorCooperativeLaunchTooLarge,
         fmt::format("its {} blocks must all run at once, and the emulated device holds {}", config.grid.count(),
                     resident));
}

// Throws call_error.
work checked_work(const launch_request& request) {
  const auto& [kernel, grid, given_block, shared_bytes, arguments, is_cooperative, window] = request;
  if (kernel == nullptr) refuse(cudaErrorInvalidResourceHandle, "the function is not a kernel");
  const executor::kernel& code = kernel->code();
  const dim3 block = actual_block(*kernel, given_block);
  const executor::launch_config config{
      {grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, static_cast<std::uint32_t>(shared_bytes), is_cooperative};
  check_extent("grid", grid, gpu::max_grid);
  check_extent("block", block, gpu::max_block);
  check_threads(*kernel, static_cast<int>(config.block.count()));
  check_shared(*kernel, shared_bytes);
  if (arguments == nullptr && !code.parameters.empty()) refuse(cudaErrorInvalidValue, "its arguments are null");
  if (is_cooperative) check_resident(*kernel, config);

  std::vector<std::byte> parameters(code.parameter_bytes);
  for (std::size_t i = 0; i < code.parameters.size(); ++i) {
    std::memcpy(parameters.data() + code.parameters[i].offset, arguments[i], code.parameters[i].size);
  }
  return [kernel = request.kernel, config, parameters = std::move(parameters),
          window = request.window.value_or(cudaAccessPolicyWindow{})] {
    contain_faults([&] { run_kernel(*kernel, config, parameters, window); });
  };
}

void report_refusal(const launch_request& request, const std::string& reason) {
  tell_command(support::refused_launch{request.kernel != nullptr ? ptx::demangle(request.kernel->name) : "", reason});
}

}  // namespace

cudaError_t prepare_launch(const launch_request& request, work& task) {
  try {
    task = checked_work(request);
    if (!std::exchange(has_accepted_launch, true)) tell_command(support::first_accepted_launch{});
    return cudaSuccess;
  } catch (const call_error& error) {
    report_refusal(request, error.reason);
    return error.status;
  }
}

cudaError_t submit_launch(launch_request request, cudaStream_t in) {
  if (cudaStreamAttrValue value{};
      !request.window && get_stream_attribute(in, cudaStreamAttributeAccessPolicyWindow, &value) == cudaSuccess) {
    request.window = value.accessPolicyWindow;
  }
  work task;
  if (const cudaError_t status = prepare_launch(request, task); status != cudaSuccess) return refuse_work(in, status);
  const cudaError_t status = submit(in, operation::of(cudaGraphNodeTypeKernel, std::move(task)));
  if (status == cudaErrorInvalidResourceHandle) {
    report_refusal(request, "its stream does not exist");
  } else if (status != cudaSuccess) {
    report_refusal(request, "a graph capture that concerns its stream forbids it, or has already failed");
  }
  return status;
}

}  // namespace warpmem::core
