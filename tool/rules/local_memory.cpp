#include <algorithm>

#include "rules/rule.hpp"

namespace warpmem::rules {
namespace {

using profile::operation;

bool is_spill(const profile::access& access) {
  return access.kind == operation::spill_load || access.kind == operation::spill_store;
}

struct local_traffic {
  std::uint64_t all = 0, global = 0;                           // sectors
  std::uint64_t loads = 0, stores = 0, copied_parameters = 0;  // of spills or of arrays, like the access
  const profile::access* heaviest_load = nullptr;
};

local_traffic add_up(const profile::launch& launch, bool of_spills) {
  local_traffic sum;
  for (const profile::access& each : launch.accesses) {
    if (each.space == profile::memory_space::global) sum.global += each.traffic.ideal;
    if (each.space != profile::memory_space::local) continue;
    sum.all += each.traffic.cost;
    if (is_spill(each) != of_spills) continue;
    (is_write(each.kind) ? sum.stores : sum.loads) += each.traffic.cost;
    if (each.copies_parameter) sum.copied_parameters += each.traffic.cost;
    if (!is_write(each.kind) && (sum.heaviest_load == nullptr || each.traffic.cost > sum.heaviest_load->traffic.cost))
      sum.heaviest_load = &each;
  }
  return sum;
}

// The stores that fill an array are not its cause, and printf's arguments are never loaded.
std::optional<diagnosis> check_local_memory(const profile::access& access, const profile::launch& launch) {
  if (access.space != profile::memory_space::local) return std::nullopt;
  const local_traffic sum = add_up(launch, is_spill(access));
  if (sum.loads == 0) return std::nullopt;
  const std::string traffic =
      fmt::format("the kernel moves {} local sectors beside {} global ones", sum.all, sum.global);
  if (is_spill(access)) {
    return diagnosis{remedy::remove,
                     fmt::format("{} of spills; {}", amount(launch.compiled.spill_stores, "byte"), traffic),
                     "The thread needs more registers than it may have, or saves them around a call, so values go "
                     "to memory and back. This line reloads the most.",
                     "Keep fewer values alive at once, unroll less, or relax __launch_bounds__ or -maxrregcount.",
                     "spills",
                     &access == sum.heaviest_load};
  }
  const std::string frame = launch.compiled.is_known ? fmt::format("a {}-byte", launch.compiled.stack_frame) : "the";
  if (2 * sum.copied_parameters > sum.stores) {
    return diagnosis{remedy::remove,
                     fmt::format("each thread copies a parameter to {} stack frame; {}", frame, traffic),
                     "A parameter whose address is taken, as by a reference to a function that is not inlined, could "
                     "be changed. So every thread gets its own copy, in off-chip memory.",
                     "Declare the parameter `const __grid_constant__`, which lets all threads read it where it is.",
                     "arrays",
                     access.copies_parameter,
                     true};
  }
  return diagnosis{remedy::stage_on_chip,
                   fmt::format("loads from {} stack frame; {}", frame, traffic),
                   "Registers cannot be indexed, so an array with a run-time index, or one whose address is passed "
                   "to a call, lives in off-chip memory.",
                   "Make every index a constant, with #pragma unroll, or move the array to shared memory as "
                   "array[size][threads]. If it only buffers a row, use warpmem::fold or warpmem::transduce, or "
                   "warpmem::expand if the row's length changes.",
                   "arrays",
                   !is_write(access.kind) && (&access == sum.heaviest_load || 4 * access.traffic.cost >= sum.loads)};
}

}  // namespace

extern const rule local_memory = {
    "local-memory",
    "a thread's array, a parameter or spilled registers live in memory",
    R"(Despite its name, local memory is global memory that belongs to one thread. The compiler uses it for
arrays that are indexed at run time, which ptxas reports as a stack frame with "0 bytes spill", for
values that do not fit the registers, and for a copy of any parameter whose address is taken.)",
    check_local_memory,
    "The block's values do not fit the registers. Use a smaller block, or more num_warps.",
    "Index each cuda.local.array with constants alone, or replace it with a cuda.shared.array of shape (size, "
    "threads)."};

}  // namespace warpmem::rules
