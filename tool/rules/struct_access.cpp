#include "rules/rule.hpp"

namespace warpmem::rules {
namespace {

std::optional<diagnosis> check(const profile::access& access, const profile::launch& /*launch*/) {
  const profile::record& record = access.neighbours;
  if (!is_uncoalesced(access) || record.instructions < 2 || record.bytes <= access.width) return std::nullopt;
  const bool is_gathered = access.spacing.kind != model::spacing::form::regular;
  const std::uint64_t size = is_gathered ? record.bytes : std::abs(access.spacing.stride);
  // Where a third of each struct goes unused, the layout is the larger waste.
  if (3 * record.bytes <= 2 * size) return std::nullopt;

  const bool writes = is_write(access.kind);
  const bool is_slow = is_gathered ? size > 24 : access.width < 4 || (size >= 32 && size >= 4 * access.width);
  const char* call = !is_gathered ? "transform" : writes ? "scatter" : "gather";
  return diagnosis{
      warning_if(is_slow && (access.width < 4 || wastes_many_sectors(access))),
      fmt::format("{} of {}; {}", amount(record.own_instructions, writes ? "store" : "load"),
                  amount(access.width, "byte"), cost_against_ideal(access, record.own_instructions)),
      fmt::format("Each thread {} its own {}-byte struct in {} pieces, and each piece asks for the sectors of the "
                  "whole warp's structs.{}",
                  writes ? "writes" : "reads", size, record.instructions,
                  is_slow ? "" : " At this size the caches hide most of the cost."),
      fmt::format(
          "Use warpmem::{}, which moves whole structs in wide, coalesced words.{}", call,
          size == 8 || size == 16
              ? fmt::format(" Or declare the struct alignas({}) and copy it whole, which takes one instruction.", size)
              : " Or keep each member in an array of its own.")};
}

}  // namespace

extern const rule struct_access = {
    "struct-access", "a thread moves its struct in several pieces",
    R"(A thread can move at most 16 bytes in one instruction, and only if their type is aligned to its
size. Any other struct moves in pieces. Each piece is a request whose lanes are one struct apart,
so the warp asks for the same sectors again and again.

The caches hide that for small structs: contiguous float3 runs at the speed of memory.)",
    check};

}  // namespace warpmem::rules
