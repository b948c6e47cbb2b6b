#include <algorithm>

#include "rules/rule.hpp"

namespace warpmem::rules {
namespace {

std::optional<diagnosis> check_idle_lanes(const profile::access& access, const profile::launch& launch) {
  const bool is_plain = access.kind == profile::operation::load || access.kind == profile::operation::store;
  const double lanes = access.traffic.each(access.traffic.lanes);
  const std::uint64_t threads = block_threads(launch), warps = (threads + model::warp_size - 1) / model::warp_size;
  if (!is_plain || 4 * lanes > static_cast<double>(std::min<std::uint64_t>(threads, model::warp_size)))
    return std::nullopt;
  // One lane's load of a flag, or its store of a result, is no work that the others could share.
  constexpr std::uint64_t least_rounds = 4;
  if (access.traffic.requests < least_rounds * launch.blocks_run * (access.walks ? 2 : warps)) return std::nullopt;
  return diagnosis{remedy::fill_lanes,
                   fmt::format("a loop of {}s in which {} of a warp's 32 lanes take{} part", name_of(access.kind),
                               mean(lanes), lanes == 1 ? "s" : ""),
                   "An instruction takes as long for one lane as for 32, and the other lanes wait.",
                   "Share the loop among the threads, with a step of blockDim.x. If it is the longest of uneven rows "
                   "that keeps the warp waiting, use warpmem::fold, transduce or expand, which sort rows by length. If "
                   "few threads have work, collect their indices first with warpmem::filter."};
}

}  // namespace

extern const rule idle_lanes = {
    "idle-lanes",
    "a few lanes run a loop while the others wait",
    R"(A warp runs one instruction at a time for all its lanes. A loop that only thread 0 runs, or that goes
on for one long row after the others have ended, uses a 32nd of the multiprocessor, and has a 32nd
of the bytes in flight.

The rule looks at loops in which a quarter of the lanes or fewer take part.)",
    check_idle_lanes,
    "Replace the loop over scalars with a block from tl.arange, and keep the block near the size that its mask leaves.",
    "Share the loop among the threads: `for i in range(cuda.threadIdx.x, n, cuda.blockDim.x)`.",
    true};

}  // namespace warpmem::rules
