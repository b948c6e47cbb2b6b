#include "rules/rule.hpp"

namespace warpmem::rules {
namespace {

std::optional<diagnosis> check_strided_access(const profile::access& access, const profile::launch& /*launch*/) {
  if (!is_uncoalesced(access) || access.spacing.kind != model::spacing::form::regular) return std::nullopt;
  const std::uint64_t stride = std::abs(access.spacing.stride);
  if (stride == access.width || 3 * access.neighbours.bytes > 2 * stride) return std::nullopt;
  const bool is_narrow =
      access.width < 4 && stride < model::sector_bytes && access.traffic.each(access.traffic.lanes) >= 16;
  constexpr std::uint64_t largest_struct = 128;
  return diagnosis{
      warning_if(is_table(access) ? is_slow_table(access) : wastes_many_sectors(access) || is_narrow),
      fmt::format("{}s of {}, {} bytes apart; {}", name_of(access.kind), amount(access.width, "byte"), stride,
                  cost_against_ideal(access)),
      fmt::format("Memory moves in 32-byte sectors, and the warp uses only {} of every {} bytes.",
                  access.neighbours.bytes, stride),
      stride < largest_struct
          ? "Put the values that are used side by side: keep each member of the struct in an array of its own."
          : "Let threadIdx.x run along the array's last index. For a transpose, turn a tile in shared memory. "
            "For a member of a large struct, keep it in an array of its own."};
}

}  // namespace

extern const rule strided_access = {
    "strided-access", "lanes are evenly spaced, and the bytes between them go unused",
    R"(Global memory moves in sectors of 32 bytes. When lanes are a fixed distance apart and nothing uses
the bytes between them, most of each sector is moved for nothing. The usual causes are a walk down
a column, x and y swapped in an index, and one member read from an array of structs.

Even every second element is enough for a warning, unless only a few lanes take part.)",
    check_strided_access};

}  // namespace warpmem::rules
