#include "rules/rule.hpp"

namespace warpmem::rules {
namespace {

std::optional<diagnosis> check_small_blocks(const profile::access& access, const profile::launch& launch) {
  // A test often launches one or two warps, whatever block its author would choose for real work.
  constexpr std::uint64_t least_threads = 128;
  constexpr double least_blocks = 16;
  const std::uint64_t threads = block_threads(launch);
  if (threads >= least_threads || launch.timing.spread.blocks < least_blocks ||
      access.space != profile::memory_space::global)
    return std::nullopt;
  return diagnosis{.cure = remedy::enlarge_blocks,
                   .what = fmt::format("blocks of {}", amount(threads, "thread")),
                   .why = fmt::format("A multiprocessor holds {:.0f} such blocks, which is {:.0f} threads, and the GPU "
                                      "starts only {:.1f} blocks a nanosecond.",
                                      launch.timing.spread.resident_blocks,
                                      launch.timing.spread.resident_blocks * static_cast<double>(threads),
                                      model::find_card(launch.timing.card)->blocks),
                   .fix = "Launch blocks of 256 threads, and that many fewer of them.",
                   .is_of_kernel = true};
}

}  // namespace

extern const rule small_blocks = {
    "small-blocks",
    "the blocks are too small to fill the GPU",
    R"(A multiprocessor holds at most 32 blocks, so blocks of one warp leave half of its threads unused. And
the GPU starts blocks one at a time, which bounds a kernel whose blocks do little.

The rule looks at launches of 16 blocks or more, of under 128 threads each. The finding is on the
kernel's first line.)",
    check_small_blocks,
    "Give each program more elements, with a larger block size and 4 or 8 num_warps.",
    "Launch blocks of 256 threads, and that many fewer of them.",
    true};

}  // namespace warpmem::rules
