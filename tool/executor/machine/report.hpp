// Stops a launch with a report that names the kernel, the thread and the source line.
#pragma once

#include "executor/machine/warp.hpp"

namespace warpmem::executor {

[[noreturn]] void raise_fault(const warp& w, const op& at, unsigned lane, const std::string& title,
                              const std::string& detail);
[[noreturn]] void raise_assertion(const warp& w, const op& at, unsigned lane, const std::string& title,
                                  const std::string& detail);
[[noreturn]] void raise_unsupported(const warp& w, const op& at, unsigned lane, const std::string& title);

// "app.cu:12", for the innermost line of the user's code.
std::string short_location(const warp& w, const op& at);

extent thread_position(const warp& w, unsigned lane);

}  // namespace warpmem::executor
