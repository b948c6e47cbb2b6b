#include "rules/rule.hpp"

namespace warpmem::rules {
namespace {

std::optional<diagnosis> check_scattered_access(const profile::access& access, const profile::launch& /*launch*/) {
  const bool has_short_runs = std::abs(access.spacing.stride) == access.width;
  if (!is_uncoalesced(access) || !(access.spacing.kind == model::spacing::form::irregular || has_short_runs))
    return std::nullopt;
  const std::string what = fmt::format("{}s of {} at scattered addresses; {}", name_of(access.kind),
                                       amount(access.width, "byte"), cost_against_ideal(access));
  if (is_table(access)) {
    return diagnosis{remedy::stage_on_chip, what,
                     fmt::format("The lanes read a table of {} bytes at random. It stays in the cache, which serves "
                                 "scattered lanes more slowly than shared memory does.",
                                 access.distinct_sectors * model::sector_bytes),
                     "Stage it on chip with warpmem::table, or use warpmem::gather.", same_array(access)};
  }
  return diagnosis{remedy::coalesce, what,
                   "The lanes' addresses follow no pattern, so each lane moves a 32-byte sector to use a part of it.",
                   "Sort or bin the indices so that neighbouring threads use neighbouring elements, or do the "
                   "reordering in shared memory. Keep values that are fetched together in one struct.",
                   same_array(access)};
}

}  // namespace

extern const rule scattered_access = {
    "scattered-access",
    "lanes' addresses follow no pattern",
    R"(Addresses that come from data, such as indices or hashes, put each lane in a sector of its own.
No instruction avoids that: the order of the work or of the data has to change.

A small table that is read many times is a milder case, since it stays in the L1 cache.)",
    check_scattered_access,
    "Sort the indices, or gather whole rows, so that the block's last axis runs along memory.",
    "Sort or bin the indices so that neighbouring threads use neighbouring elements, or copy a small table to a "
    "cuda.shared.array."};

}  // namespace warpmem::rules
