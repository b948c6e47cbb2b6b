#include "rules/rule.hpp"

namespace warpmem::rules {
namespace {

std::optional<diagnosis> check_misaligned_access(const profile::access& access, const profile::launch& /*launch*/) {
  if (!is_global_transfer(access) || 2 * access.straddling < access.traffic.requests) return std::nullopt;
  return diagnosis{remedy::coalesce,
                   fmt::format("{}s of {} that start inside a sector; {}", name_of(access.kind),
                               amount(access.width, "byte"), cost_against_ideal(access)),
                   "The lanes are adjacent, but the first is not at a multiple of 32 bytes. The neighbouring warp "
                   "uses the rest of the extra sector, so this costs little.",
                   "Start each warp at an aligned element and let lanes sit out, or pad rows to a multiple of 32 "
                   "bytes, as cudaMallocPitch does. warpmem::copy and warpmem::transform take any alignment."};
}

}  // namespace

extern const rule misaligned_access = {
    "misaligned-access",
    "adjacent lanes start inside a sector",
    R"(Adjacent lanes that start in the middle of a 32-byte sector touch one sector more than they need.
The next warp wants that sector too, so the caches hide nearly all of the cost. A stencil cannot
avoid it.)",
    check_misaligned_access,
    "Pad the tensor's rows to a multiple of 32 bytes, and mask the padding.",
    "Pad the array's rows to a multiple of 32 bytes."};

}  // namespace warpmem::rules
