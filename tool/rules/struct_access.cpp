#include <algorithm>

#include "rules/rule.hpp"

namespace warpmem::rules {
namespace {

// Members can differ in width, and a thread can read some of them twice.
std::uint64_t pieces_of(const profile::access& access, std::uint64_t size) {
  return std::min<std::uint64_t>(size / access.width, access.neighbours.instructions);
}

// Where consecutive structs cross 1.5 times. Stores get there sooner, since each piece goes on to L2.
bool is_slow_in_order(const profile::access& access, std::uint64_t size) {
  const std::uint64_t pieces = pieces_of(access, size);
  if (size < 4) return true;
  if (!wastes_many_sectors(access)) return false;
  if (!is_write(access.kind)) return pieces >= 16 && access.width <= 8;
  return pieces >= (access.width == 16 ? 6 : access.width == 8 ? 4 : 7);
}

// One call replaces both sides of a move, so a struct at a random index decides for the other side too.
const char* call_for(const profile::access& access, const profile::launch& launch) {
  for (const profile::access& each : launch.accesses) {
    if (each.spacing.kind == model::spacing::form::irregular && each.neighbours.bytes == access.neighbours.bytes) {
      return is_write(each.kind) ? "scatter" : "gather";
    }
  }
  return access.spacing.kind == model::spacing::form::regular ? "transform"
         : is_write(access.kind)                              ? "scatter"
                                                              : "gather";
}

std::optional<diagnosis> check_struct_access(const profile::access& access, const profile::launch& launch) {
  const profile::record& record = access.neighbours;
  if (!is_uncoalesced(access) || record.instructions < 2 || record.bytes <= access.width) return std::nullopt;
  const bool is_gathered = access.spacing.kind != model::spacing::form::regular;
  const std::uint64_t size = is_gathered ? record.bytes : std::abs(access.spacing.stride);
  // Where a third of each struct goes unused, the layout is the larger waste.
  if (3 * record.bytes <= 2 * size) return std::nullopt;
  // For a small struct read at a random index, or a row of a table, the disorder is.
  if (is_gathered && (size < 12 || (size < 32 && !is_write(access.kind)) || is_table(access))) return std::nullopt;

  const bool writes = is_write(access.kind);
  const bool is_slow = is_gathered ? pieces_of(access, size) >= (writes ? 3 : 8) && wastes_many_sectors(access)
                                   : is_slow_in_order(access, size);
  return diagnosis{
      warning_if(is_slow),
      fmt::format("{} of {}; {}", amount(record.own_instructions, writes ? "store" : "load"),
                  amount(access.width, "byte"), cost_against_ideal(access, record.own_instructions)),
      fmt::format("Each thread {} its own {}-byte struct in {} pieces, and each piece asks for the sectors of the "
                  "whole warp's structs.{}",
                  writes ? "writes" : "reads", size, record.instructions,
                  is_slow ? "" : " At this size the caches hide most of the cost."),
      fmt::format(
          "Use warpmem::{}, which moves whole structs in wide, coalesced words, or warpmem::warp_records inside a "
          "kernel.{}",
          call_for(access, launch),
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

The caches hide that for small structs: contiguous float3 runs at the speed of memory. The finding
is a warning from 16 pieces for loads, from about 28 bytes for stores, and for structs under 4 bytes.
At random indices it is one from 8 pieces for loads and 3 for stores.)",
    check_struct_access};

}  // namespace warpmem::rules
