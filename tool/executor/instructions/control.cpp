// Branches, calls and the ways to stop.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "executor/instructions/instructions.hpp"
#include "executor/machine/jumps.hpp"
#include "executor/machine/lanes.hpp"
#include "executor/machine/report.hpp"

namespace warpmem::executor {
namespace {

// arg[0] is the index of the routine, and op::value that of the call_site.
const op* call_directly(warp& w, const op& o, lane_mask lanes) {
  return w.call(o, w.runner.launch.code.routines[o.arg[0]], lanes);
}

const op* call_through_pointer(warp& w, const op& o, lane_mask lanes) {
  const kernel& code = w.runner.launch.code;
  for_each_distinct(w.values<std::uint64_t>(o.arg[0]), lanes, [&](std::uint64_t address, lane_mask same) {
    const auto found = code.routine_at.find(address);
    if (found == code.routine_at.end()) {
      raise_fault(
          w, o, *lanes_of{same}, "call through a pointer that is not a device function",
          fmt::format("the pointer is {:#x}; a function's address or a virtual table from the host is no use here",
                      address));
    }
    w.call(o, code.routines[found->second], same);
  });
  return &o + 1;
}

const op* call_undefined(warp& w, const op& o, lane_mask lanes) {
  const ptx::instruction& call = *w.runner.launch.code.sites[o.site].instruction;
  raise_unsupported(w, o, *lanes_of{lanes},
                    "unsupported device function " + ptx::demangle(call.operands[o.arg[0]].name) +
                        ", which is not in the program's PTX");
}

// What nvcc makes of <<<...>>> in a kernel, with the present device runtime and with the one before.
bool starts_launch(std::string_view function) {
  return std::ranges::any_of(std::array{"__cudaCDP2GetParameterBuffer", "__cudaCDP2LaunchDevice",
                                        "cudaGetParameterBuffer", "cudaLaunchDevice", "cudaGraphLaunch"},
                             [&](const char* prefix) { return function.starts_with(prefix); });
}

const op* launch_from_kernel(warp& w, const op& o, lane_mask lanes) {
  raise_unsupported(w, o, *lanes_of{lanes}, "unsupported launch from a kernel (dynamic parallelism)");
}

const op* exit_thread(warp& w, const op& o, lane_mask lanes) { return w.exit(o, lanes); }

const op* trap(warp& w, const op& o, lane_mask lanes) {
  raise_assertion(w, o, *lanes_of{lanes}, "the kernel trapped", {});
}

const op* sleep(warp& w, const op& o, lane_mask lanes) {
  w.parent.clock += w.values<std::uint32_t>(o.arg[0])[*lanes_of{lanes}];
  return &o + 1;
}

// A function that calls alloca has this much more local memory, which is 16 times a GPU's default stack.
constexpr std::uint32_t max_alloca_bytes = 16 << 10;

// arg: the result, a size and an alignment. op::value is where the room is among the local addresses.
const op* allocate_on_stack(warp& w, const op& o, lane_mask lanes) {
  for (const unsigned lane : lanes_of{lanes}) {
    std::uint32_t& used = w.current->alloca_bytes[lane];
    const std::uint64_t size = w.values<std::uint64_t>(o.arg[1])[lane];
    const std::uint64_t alignment = std::max(w.values<std::uint32_t>(o.arg[2])[lane], 1U);
    const std::uint64_t start = (o.value + used + alignment - 1) / alignment * alignment;
    if (size > max_alloca_bytes || start - o.value + size > max_alloca_bytes) {
      raise_unsupported(w, o, lane, "alloca of more than 16 KiB in one call");
    }
    used = start - o.value + size;
    w.values<std::uint64_t>(o.arg[0])[lane] =
        (std::uint64_t{w.current->depth} << local_address::depth_shift) + local_address::variables + start;
  }
  return &o + 1;
}

const op* restore_stack(warp& w, const op& o, lane_mask lanes) {
  for (const unsigned lane : lanes_of{lanes}) {
    w.current->alloca_bytes[lane] = w.values<std::uint64_t>(o.arg[0])[lane] % local_address::variables - o.value;
  }
  return &o + 1;
}

std::vector<byte_range> parameter_ranges(builder& b, std::size_t position) {
  std::vector<byte_range> ranges;
  for (const ptx::operand& each : b.operand(position).elements) {
    const std::optional<symbol> found = b.context.find_symbol(each.name);
    if (!found || found->space != ptx::state_space::parameter || !found->is_in_frame) builder::refuse();
    ranges.push_back({static_cast<std::uint32_t>(found->address - local_address::parameters), found->size});
  }
  return ranges;
}

}  // namespace

void lower_branch(builder& b) {
  b.operand(b.is("bra") ? 0 : 1);
  b.is("bra") ? b.emit(jump, {}) : b.emit(jump_by_table, {b.in(0, u32)});
}

// call [(results),] function [, (arguments)] [, prototype]
void lower_call(builder& b) {
  const auto is_list = [&](std::size_t i) {
    return i < b.operand_count() && b.operand(i).kind == ptx::operand::form::list;
  };
  call_site site;
  std::size_t position = 0;
  if (is_list(position)) site.results = parameter_ranges(b, position++);
  const ptx::operand& target = b.operand(position);
  if (is_list(position + 1)) site.arguments = parameter_ranges(b, position + 1);
  b.operand(b.operand_count() - 1);
  const auto index = static_cast<std::int64_t>(b.into.calls.size());
  b.into.calls.push_back(site);

  if (b.registers.find(target.name)) {
    b.emit(call_through_pointer, {b.in(target, u64)}, index);
  } else if (starts_launch(target.name)) {
    b.emit(launch_from_kernel, {});
  } else if (const auto callee = b.context.find_routine(target.name)) {
    b.emit(call_directly, {*callee}, index);
  } else {
    const handler system_call = find_system_call(b, target.name);
    b.emit(system_call != nullptr ? system_call : call_undefined, {static_cast<slot>(position)}, index);
  }
}

void lower_stack(builder& b) {
  std::vector<std::uint32_t>& objects = b.into.local_objects;
  if (!std::exchange(b.into.uses_alloca, true)) {
    objects.push_back((b.into.local_bytes + 15) / 16 * 16);
    b.into.local_bytes = objects.back() + max_alloca_bytes;
  }
  const auto start = static_cast<std::int64_t>(objects.back() + (objects.size() - 1) * local_address::gap);
  if (b.is("stackrestore")) {
    b.emit(restore_stack, {b.in(0, u64)}, start);
    return;
  }
  // stacksave gives the address of an allocation of nothing.
  const slot size = b.is("alloca") ? b.in(1, u64) : b.constant(0, u64);
  const slot alignment = b.operand_count() > 2 ? b.in(2, u32) : b.constant(b.is("alloca") ? 8 : 1, u32);
  b.emit(allocate_on_stack, {b.out(0, u64), size, alignment}, start);
}

void lower_stop(builder& b) { b.emit(b.is("ret") ? return_to_caller : b.is("exit") ? exit_thread : trap, {}); }

void lower_nanosleep(builder& b) { b.emit(sleep, {b.in(0, u32)}); }

}  // namespace warpmem::executor
