#include "rules/rule.hpp"

namespace warpmem::rules {
namespace {

std::optional<diagnosis> check(const profile::access& access, const profile::launch& /*launch*/) {
  // A loop that the compiler unrolled completely looks like a struct, but few structs have this many members.
  constexpr std::uint32_t longest_struct = 63;
  const bool is_regular = access.spacing.kind == model::spacing::form::regular;
  const std::uint64_t row = std::abs(access.spacing.stride);
  const bool is_unrolled = access.neighbours.own_instructions > longest_struct && 2 * access.neighbours.bytes >= row;
  if (!is_uncoalesced(access) || !(access.walks || is_unrolled)) return std::nullopt;
  const bool writes = is_write(access.kind);
  return diagnosis{
      warning_if(wastes_many_sectors(access) && access.traffic.ratio() >= 2 &&
                 (!is_regular || row >= 32 || access.width < 4)),
      fmt::format("each thread {} its own row, {} at a time; {}", writes ? "writes" : "reads",
                  amount(access.width, "byte"), cost_against_ideal(access)),
      fmt::format("Addresses that are adjacent for one thread are {} apart across the warp, and only the lanes of "
                  "one request coalesce.",
                  is_regular ? fmt::format("{} bytes", row) : "a row"),
      fmt::format("Use warpmem::{} on warpmem::{} rows, which keeps each row's order. Or give each row a warp, or "
                  "interleave the rows.",
                  writes ? "transduce" : "fold", is_regular ? "uniform" : "ragged")};
}

}  // namespace

extern const rule sequential_per_thread = {
    "sequential-per-thread", "each thread walks its own row",
    R"(A loop in which each thread steps through its own stretch of memory is the best order for a CPU and
the worst for a GPU. At each step the lanes are a row apart, so each asks for its own sector, and
asks for it again at the next step.)",
    check};

}  // namespace warpmem::rules
