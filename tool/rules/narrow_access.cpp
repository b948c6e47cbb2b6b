#include "rules/rule.hpp"

namespace warpmem::rules {
namespace {

std::optional<diagnosis> check_narrow_access(const profile::access& access, const profile::launch& /*launch*/) {
  const bool is_narrow =
      is_global_transfer(access) && access.width < 4 && std::abs(access.spacing.stride) == access.width;
  if (!is_narrow || access.traffic.each(access.traffic.lanes) <= 16) return std::nullopt;
  const double moved = access.traffic.each(access.traffic.lanes) * access.width;
  return diagnosis{
      remedy::widen,
      fmt::format("{}s of {}; {} bytes a request where 512 would fit", name_of(access.kind),
                  amount(access.width, "byte"), mean(moved)),
      "The lanes coalesce, but requests this small cannot keep enough bytes in flight to fill the memory bus.",
      "Use warpmem::transform or warpmem::copy, which move 16 bytes a thread at any alignment. Or give "
      "each thread several elements, in one aligned uint4."};
}

}  // namespace

extern const rule narrow_access = {
    "narrow-access",
    "each lane moves only 1 or 2 bytes",
    R"(A warp that moves one byte a lane wastes no sector, but it needs sixteen requests for what one could
carry. The GPU runs out of requests in flight long before it runs out of bandwidth.)",
    check_narrow_access,
    "Triton widens an access only if each thread has several adjacent elements and it can prove their alignment. Use "
    "a larger block or fewer num_warps, make sizes and strides multiples of 16, or promise that with tl.multiple_of.",
    "View the array as 4- or 8-byte words, so that each thread moves several elements at once."};

}  // namespace warpmem::rules
