#include "rules/rule.hpp"

namespace warpmem::rules {
namespace {

struct local_traffic {
  std::uint64_t all = 0, like_this = 0, global = 0;  // sectors
  const profile::access* heaviest = nullptr;
};

local_traffic add_up(const profile::launch& launch, profile::operation kind) {
  local_traffic sum;
  for (const profile::access& each : launch.accesses) {
    if (each.space == profile::memory_space::global) sum.global += each.traffic.ideal;
    if (each.space != profile::memory_space::local) continue;
    sum.all += each.traffic.cost;
    if (each.kind != kind) continue;
    sum.like_this += each.traffic.cost;
    if (sum.heaviest == nullptr || each.traffic.cost > sum.heaviest->traffic.cost) sum.heaviest = &each;
  }
  return sum;
}

// Only loads are reported: the stores that fill an array are not its cause, and printf's arguments are never loaded.
std::optional<diagnosis> check_local_memory(const profile::access& access, const profile::launch& launch) {
  if (access.space != profile::memory_space::local || is_write(access.kind)) return std::nullopt;
  const local_traffic sum = add_up(launch, access.kind);
  const bool is_spill = access.kind == profile::operation::spill_load;
  if (&access != sum.heaviest && (is_spill || 4 * access.traffic.cost < sum.like_this)) return std::nullopt;
  const severity level = warning_if(sum.all >= 2 * sum.global);
  const std::string traffic =
      fmt::format("the kernel moves {} local sectors beside {} global ones", sum.all, sum.global);
  if (is_spill) {
    return diagnosis{level, fmt::format("{} of spills; {}", amount(launch.compiled.spill_stores, "byte"), traffic),
                     "The thread needs more registers than it may have, or saves them around a call, so values go "
                     "to memory and back. This line reloads the most.",
                     "Keep fewer values alive at once, unroll less, or relax __launch_bounds__ or -maxrregcount."};
  }
  const std::string frame = launch.compiled.is_known ? fmt::format("a {}-byte", launch.compiled.stack_frame) : "the";
  return diagnosis{level, fmt::format("loads from {} stack frame; {}", frame, traffic),
                   "Registers cannot be indexed, so an array with a run-time index, or one whose address is passed "
                   "to a call, lives in off-chip memory.",
                   "Make every index a constant, with #pragma unroll, or move the array to shared memory as "
                   "array[size][threads]. If it only buffers a row, use warpmem::fold or warpmem::transduce."};
}

}  // namespace

extern const rule local_memory = {
    "local-memory", "a thread's array or spilled registers live in memory",
    R"(Despite its name, local memory is global memory that belongs to one thread. The compiler uses it for
arrays that are indexed at run time, which ptxas reports as a stack frame with "0 bytes spill", and
for values that do not fit the registers.

The finding is a warning if the kernel moves twice as much local memory as global.)",
    check_local_memory};

}  // namespace warpmem::rules
