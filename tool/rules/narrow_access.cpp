#include "rules/rule.hpp"

namespace warpmem::rules {
namespace {

bool is_narrow(const profile::access& access) {
  return is_global_transfer(access) && access.width < 4 && std::abs(access.spacing.stride) == access.width;
}

std::optional<diagnosis> check_narrow_access(const profile::access& access, const profile::launch& launch) {
  if (!is_narrow(access) || access.traffic.each(access.traffic.lanes) <= 16) return std::nullopt;
  // Single bytes are the right way to move an array's ragged ends, and cost little beside wider traffic.
  std::uint64_t narrow_sectors = 0, sectors = 0;
  for (const profile::access& each : launch.accesses) {
    if (each.space == profile::memory_space::global) sectors += each.traffic.ideal;
    if (is_narrow(each)) narrow_sectors += each.traffic.ideal;
  }
  const double moved = access.traffic.each(access.traffic.lanes) * access.width;
  return diagnosis{
      warning_if(2 * narrow_sectors >= sectors),
      fmt::format("{}s of {}; {} bytes a request where 512 would fit", name_of(access.kind),
                  amount(access.width, "byte"), mean(moved)),
      "The lanes coalesce, but requests this small cannot keep enough bytes in flight to fill the memory bus.",
      "Use warpmem::transform or warpmem::copy, which move 16 bytes a thread at any alignment. Or give "
      "each thread several elements, in one aligned uint4."};
}

}  // namespace

extern const rule narrow_access = {
    "narrow-access", "each lane moves only 1 or 2 bytes",
    R"(A warp that moves one byte a lane wastes no sector, but it needs sixteen requests for what one could
carry. The GPU runs out of requests in flight long before it runs out of bandwidth.

The finding is a note if most of the kernel's bytes move in wider words.)",
    check_narrow_access};

}  // namespace warpmem::rules
