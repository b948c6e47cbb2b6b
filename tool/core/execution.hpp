// Runs a kernel whose launch was accepted, with the observers that the command asked for.
#pragma once

#include "core/device.hpp"
#include "core/modules.hpp"

namespace warpmem::core {

void run_kernel(const core::kernel& kernel, const executor::launch_config& config,
                std::span<const std::byte> parameters, const cudaAccessPolicyWindow& window);

// Applies what `explain` was asked for, if it is the command.
void prepare_for_recording(executor::device_settings& settings);

// What else changes the modelled caches. A copy or a fill passes `bytes` from `address` on through them.
void note_transfer(std::uint64_t address, std::uint64_t bytes, bool is_write);
cudaError_t reset_persisting_lines();

// Takes a long launch's progress line off the terminal.
void clear_progress();

}  // namespace warpmem::core
