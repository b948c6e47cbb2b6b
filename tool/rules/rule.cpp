#include "rules/rule.hpp"

#include <algorithm>

namespace warpmem::rules {

extern const rule bank_conflict, contended_atomic, divergent_constant, idle_lanes, local_memory, misaligned_access,
    narrow_access, repeated_access, scattered_access, sequential_per_thread, small_blocks, strided_access,
    struct_access;

std::span<const rule* const> all() {
  static constexpr std::array rules = {&local_memory,     &divergent_constant,    &contended_atomic, &repeated_access,
                                       &idle_lanes,       &sequential_per_thread, &struct_access,    &strided_access,
                                       &scattered_access, &bank_conflict,         &narrow_access,    &misaligned_access,
                                       &small_blocks};
  return rules;
}

const rule* find(std::string_view name) {
  const auto found = std::ranges::find(all(), name, &rule::name);
  return found != all().end() ? *found : nullptr;
}

std::string_view example_of(const rule& which) {
  constexpr std::pair<std::string_view, std::string_view> examples[] = {
#include "examples.inc"
  };
  for (const auto& [name, text] : examples) {
    if (name == which.name) return text;
  }
  return {};
}

std::string same_array(const profile::access& access) { return std::to_string(access.array.address); }

std::uint64_t block_threads(const profile::launch& launch) {
  return std::uint64_t{launch.block[0]} * launch.block[1] * launch.block[2];
}

bool is_global_transfer(const profile::access& access) {
  using enum profile::operation;
  return access.space == profile::memory_space::global &&
         (access.kind == load || access.kind == store || access.kind == async_load);
}

bool is_uncoalesced(const profile::access& access) {
  const profile::counts& traffic = access.traffic;
  // Adjacent lanes leave gaps only where lanes sit out, or where they are adjacent in short runs.
  const bool is_dense = std::abs(access.spacing.stride) == access.width &&
                        traffic.each(traffic.cost) <= std::max(2.25 * access.width, 8.0);
  return is_global_transfer(access) && !is_dense && traffic.ratio() >= 1.5 && traffic.each(traffic.lanes) >= 4 &&
         (traffic.each(traffic.cost) > 2 || access.neighbours.bytes == std::abs(access.spacing.stride));
}

double uses_of_a_byte(const profile::access& access) {
  return static_cast<double>(access.traffic.lanes * access.width) /
         static_cast<double>(std::max<std::uint64_t>(access.distinct_sectors, 1) * model::sector_bytes);
}

bool walks_down_columns(const profile::access& access) {
  return is_uncoalesced(access) && access.spacing.kind == model::spacing::form::regular &&
         std::abs(access.spacing.stride) >= model::line_bytes;
}

bool has_swapped_axes(const profile::launch& launch) {
  bool is_matrix = launch.block[1] > 1 || launch.grid[1] > 1;
  for (const profile::access& each : launch.accesses) {
    if (!is_global_transfer(each) || each.traffic.each(each.traffic.cost) <= 1) continue;
    if (!walks_down_columns(each)) return false;
    // A thread that has a row to itself writes one result beside its neighbour's.
    is_matrix |= !is_write(each.kind) && uses_of_a_byte(each) >= 2;
  }
  return is_matrix && std::ranges::any_of(launch.accesses, [](const profile::access& each) {
           return is_write(each.kind) && walks_down_columns(each);
         });
}

bool is_table(const profile::access& access) {
  constexpr std::uint64_t largest_table = 16384;
  const std::uint64_t bytes = access.distinct_sectors * model::sector_bytes;
  return !is_write(access.kind) && bytes <= largest_table && (bytes <= 256 || uses_of_a_byte(access) >= 8);
}

std::string mean(double value) {
  std::string text = fmt::format("{:.1f}", value);
  if (text.ends_with(".0")) text.resize(text.size() - 2);
  return text;
}

std::string amount(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string cost_against_ideal(const profile::access& access, std::uint32_t requests) {
  const profile::counts& traffic = access.traffic;
  return fmt::format("{} {} a warp where {} would do", mean(requests * traffic.each(traffic.cost)),
                     unit_of(access.space), mean(requests * traffic.each(traffic.ideal)));
}

}  // namespace warpmem::rules
