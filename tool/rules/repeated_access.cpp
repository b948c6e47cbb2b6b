#include <algorithm>

#include "rules/rule.hpp"

namespace warpmem::rules {
namespace {

// Other accesses push some addresses out of the few that are remembered, so not every repeat is seen.
bool is_repeated(const profile::access& access) {
  return is_global_transfer(access) && access.traffic.each(access.repeats) >= 0.6;
}

std::optional<diagnosis> check_repeated_access(const profile::access& access, const profile::launch& launch) {
  if (!is_repeated(access)) return std::nullopt;
  const bool writes = is_write(access.kind);
  // With no store beside it, the compiler would have kept the value, so the addresses must come from data.
  const auto may_alias = [&](const profile::access& other) {
    return is_global_transfer(other) && is_write(other.kind) && 2 * other.traffic.requests >= access.traffic.requests;
  };
  if (!writes && std::ranges::none_of(launch.accesses, may_alias)) return std::nullopt;
  return diagnosis{
      remedy::drop_repeats,
      fmt::format("each thread {} the same address again and again; {} {}s a warp", writes ? "stores to" : "loads from",
                  mean(static_cast<double>(access.traffic.requests * model::warp_size) /
                       static_cast<double>(launch.blocks_run *
                                           std::max<std::uint64_t>(block_threads(launch), model::warp_size))),
                  name_of(access.kind)),
      "The pointers may alias, so the compiler keeps the value in memory: it must store it before each load through "
      "another pointer, and load it again after each store.",
      "Keep the value in a local variable, and store it once at the end. Or declare the pointers __restrict__."};
}

}  // namespace

extern const rule repeated_access = {
    "repeated-access",
    "a value that belongs in a register is kept in memory",
    R"(Unless it knows that two pointers never overlap, the compiler cannot keep out[i] in a register while
it reads in[j]. A sum that is written as out[i] += ... in a loop then goes to L2 at every step, and
inputs are loaded again after each store.

Volatile and atomic accesses get no finding, nor does a kernel that has a barrier.)",
    check_repeated_access,
    "Accumulate in a variable, and call tl.store once after the loop. Move a tl.load that does not change out of it.",
    "Accumulate in a local variable, and assign to the array once after the loop.",
    true};

}  // namespace warpmem::rules
