// Runs a kernel whose launch was accepted, with the observers that the command asked for.
#pragma once

#include "core/modules.hpp"

namespace warpmem::core {

void run_kernel(const core::kernel& kernel, const executor::launch_config& config,
                std::span<const std::byte> parameters);

// Takes a long launch's progress line off the terminal.
void clear_progress();

}  // namespace warpmem::core
