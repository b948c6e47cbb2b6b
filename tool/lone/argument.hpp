// The values of --arg. docs/explain.md gives their forms.
#pragma once

#include <functional>
#include <span>

#include "lone/signature.hpp"

namespace warpmem::lone {

struct device_buffer {
  std::uint64_t address = 0;
  std::byte* zeroed = nullptr;  // where the host can fill it
};
using buffer_allocator = std::function<device_buffer(std::uint64_t bytes)>;

// Writes the parameter's value to `slot`, which is zeroed and has the parameter's size. Throws failure.
void make_argument(std::string_view spec, const parameter& target, std::span<std::byte> slot,
                   const buffer_allocator& allocate);

// A spec that suits most kernels when 1,024 threads run.
std::string plausible_argument(const parameter& target);

}  // namespace warpmem::lone
