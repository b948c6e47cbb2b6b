#include <algorithm>

#include "rules/rule.hpp"

namespace warpmem::rules {
namespace {

// The median distance between neighbouring lanes, which is a row's length where rows lie back to back.
std::uint64_t typical_row(const profile::access& access) {
  if (access.spacing.kind == model::spacing::form::regular) return std::abs(access.spacing.stride);
  std::vector<std::uint64_t> addresses, gaps;
  model::for_each_lane(access.worst.active, [&](unsigned lane) { addresses.push_back(access.worst.addresses[lane]); });
  std::ranges::sort(addresses);
  for (std::size_t i = 1; i < addresses.size(); ++i) gaps.push_back(addresses[i] - addresses[i - 1]);
  std::ranges::sort(gaps);
  return gaps.empty() ? 0 : gaps[gaps.size() / 2];
}

std::optional<diagnosis> check_sequential_per_thread(const profile::access& access, const profile::launch& launch) {
  // A loop that the compiler unrolled completely looks like a struct, but few structs have this many members.
  constexpr std::uint32_t longest_struct = 63;
  constexpr double least_uses_of_a_matrix = 4;
  const bool is_regular = access.spacing.kind == model::spacing::form::regular;
  const std::uint64_t row = typical_row(access);
  const bool is_unrolled =
      access.neighbours.own_instructions > longest_struct && (!is_regular || 2 * access.neighbours.bytes >= row);
  if (!is_uncoalesced(access) || (is_regular && row == access.width) || !(access.walks || is_unrolled))
    return std::nullopt;
  // Rows that many threads read belong to a matrix, and strided-access has the advice for that.
  if (has_swapped_axes(launch) || (walks_down_columns(access) && uses_of_a_byte(access) >= least_uses_of_a_matrix))
    return std::nullopt;
  const bool writes = is_write(access.kind);
  return diagnosis{
      remedy::coalesce,
      fmt::format("each thread {} its own row, {} at a time; {}", writes ? "writes" : "reads",
                  amount(access.width, "byte"), cost_against_ideal(access)),
      fmt::format("Addresses that are adjacent for one thread are {} apart across the warp, and only the lanes of "
                  "one request coalesce.",
                  is_regular ? fmt::format("{} bytes", row) : "a row"),
      fmt::format("Use warpmem::{} on warpmem::{} rows, which keeps each row's order. Or give each row a warp, or "
                  "interleave the rows.",
                  writes ? "transduce" : "fold", is_regular ? "uniform" : "ragged"),
      same_array(access)};
}

}  // namespace

extern const rule sequential_per_thread = {
    "sequential-per-thread",
    "each thread walks its own row",
    R"(A loop in which each thread steps through its own stretch of memory is the best order for a CPU and
the worst for a GPU. At each step the lanes are a row apart, so each asks for its own sector, and
asks for it again at the next step.)",
    check_sequential_per_thread,
    "Load a two-dimensional block whose last axis runs along the rows, and reduce or scan along that axis, in place "
    "of a loop over the columns.",
    "Give each row a warp or a block, or store the array transposed, so that neighbouring threads use neighbouring "
    "elements."};

}  // namespace warpmem::rules
