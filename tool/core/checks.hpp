// Connects the device to the checks of `warpmem check`.
#pragma once

#include "core/schedule.hpp"
#include "hazards/checker.hpp"

namespace warpmem::core {

// Null under the other commands.
hazards::checker* checks();

// The host has waited for the work up to a point. Does nothing under the other commands.
void note_wait(const hazards::stream_point& point);

// Makes a step tell the checks when it runs, and gives its point. Only if checks().
hazards::stream_point check_in_order(step& what, const hazards::stream_point& before, hazards::work_origin origin);

// For a free that does not wait for the device on a GPU.
void check_unwaited_free(const void* pointer);

// The return addresses of the calling thread, innermost first.
std::vector<void*> host_stack();

}  // namespace warpmem::core
