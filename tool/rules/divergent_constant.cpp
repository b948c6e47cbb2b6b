#include "rules/rule.hpp"

namespace warpmem::rules {
namespace {

std::optional<diagnosis> check_divergent_constant(const profile::access& access, const profile::launch& /*launch*/) {
  const double addresses = access.traffic.ratio();
  if (access.space != profile::memory_space::constant || addresses < 1.5) return std::nullopt;
  return diagnosis{
      remedy::stage_on_chip,
      fmt::format("constant loads of {}; {}", amount(access.width, "byte"), cost_against_ideal(access)),
      "Constant memory serves one address at a time, so lanes with different indices take turns.",
      "Stage the table on chip with warpmem::table, or use warpmem::gather. Even global memory is faster for this.",
      same_array(access)};
}

}  // namespace

extern const rule divergent_constant = {
    "divergent-constant",
    "lanes read different addresses of constant memory",
    R"(Constant memory is made for values that a whole warp reads at once. When lanes ask for different
addresses, the load is repeated for each, which makes it the slowest home for a look-up table.)",
    check_divergent_constant,
    "Pass the table as a tensor, and read it with tl.load.",
    "Pass the table as a device array, or copy it to a cuda.shared.array, in place of cuda.const.array_like."};

}  // namespace warpmem::rules
