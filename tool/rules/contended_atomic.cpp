#include "rules/rule.hpp"

namespace warpmem::rules {
namespace {

// One atomic for each warp is what the fix leaves, so it is no finding.
std::optional<diagnosis> check_contended_atomic(const profile::access& access, const profile::launch& /*launch*/) {
  const double turns = access.traffic.each(access.turns);
  if (access.kind != profile::operation::atomic || turns < 2) return std::nullopt;
  const bool is_shared = access.space == profile::memory_space::shared;
  const bool meet_in_warp = static_cast<double>(access.turns) >= 2 * static_cast<double>(access.traffic.cost);
  // Lanes on adjacent counters are what is left after the fix, too.
  const bool is_histogram =
      !is_shared && access.spacing.kind == model::spacing::form::irregular && access.asked.hot_atomic_time > 0;
  if (!meet_in_warp && !is_histogram) return std::nullopt;
  const char* why =
      "Atomics on one address take turns, and so do those on neighbouring addresses, which one slice of L2 serves.";
  if (meet_in_warp && (is_shared || access.traffic.each(access.traffic.cost) <= 4)) {
    return diagnosis{remedy::combine_atomics,
                     fmt::format("the lanes of a warp update the same address; {} turns a warp where {} would do",
                                 mean(turns), mean(access.traffic.each(access.traffic.cost))),
                     is_shared ? "Atomics on one word of shared memory take turns." : why,
                     "Combine the values in the warp first, with __shfl_down_sync or cooperative_groups::reduce, and "
                     "let one lane make the atomic. Once for each block is better still. For sums of rows, use "
                     "warpmem::fold with warpmem::combining.",
                     same_array(access)};
  }
  return diagnosis{remedy::combine_atomics,
                   fmt::format("{} atomics go to {}", access.traffic.lanes,
                               amount(access.distinct_sectors * model::sector_bytes, "byte")),
                   why,
                   "Give each block its own counters in shared memory and many elements to count, and add its counters "
                   "to these at the end.",
                   same_array(access)};
}

}  // namespace

extern const rule contended_atomic = {
    "contended-atomic",
    "many atomics go to the same few addresses",
    R"(An address takes one atomic at a time, about one each nanosecond, however many multiprocessors are
waiting. A sum to which every thread adds is then hundreds of times slower than reading its input.

The compiler combines a warp's lanes only for integers, and only at an address that it can see is
the same for all. An atomic that one lane makes for its warp gets no finding.)",
    check_contended_atomic,
    "Reduce the block first, with tl.sum or tl.histogram, and give the result to one tl.atomic_add.",
    "Reduce in a cuda.shared.array first, and let one thread of each block call cuda.atomic.",
    true};

}  // namespace warpmem::rules
