#include "hazards/places.hpp"

#include "support/failure.hpp"

namespace warpmem::hazards {

using executor::instruction_site;

std::vector<ptx::source_line> lines_of(const instruction_site& site) {
  auto chain = site.module->inlining_chain(*site.function, *site.instruction);
  // The compiler gives line 0 to code that it merged or moved. The line before is the best that is known.
  for (const auto* earlier = site.instruction;
       !chain.empty() && ptx::user_line(chain) == nullptr && earlier != site.function->instructions.data();) {
    chain = site.module->inlining_chain(*site.function, *--earlier);
  }
  return chain;
}

support::hazard_place show_site(const ptx::function& kernel, const instruction_site& site,
                                std::span<const instruction_site* const> calls) {
  std::vector<ptx::source_line> lines = lines_of(site);
  for (const instruction_site* call : calls) {
    for (ptx::source_line& each : lines_of(*call)) lines.push_back(std::move(each));
  }
  support::hazard_place shown;
  shown.kernel = kernel.name;
  shown.instruction = site.instruction->text();
  shown.ptx_line = site.instruction->ptx_line;
  const ptx::source_line* own = ptx::user_line(lines);
  if (own == nullptr) return shown;
  shown.at = {own->file, own->line};
  if (own != lines.data()) shown.inside = {lines[0].file, lines[0].line};
  for (const ptx::source_line& each : std::span(lines).subspan(own - lines.data() + 1)) {
    if (each.line != 0) shown.callers.push_back({each.file, each.line});
  }
  return shown;
}

place_table::place_table() : places_(2) {
  traits_[transfer_read] = {.is_transfer = true};
  traits_[transfer_write] = {.writes = true, .is_transfer = true};
}

place_id place_table::add(const ptx::function& kernel, const instruction_site& site,
                          std::span<const instruction_site* const> calls, access_traits traits, std::uint32_t width) {
  support::hazard_place shown = show_site(kernel, site, calls);
  key wanted{&kernel, shown.callers, std::bit_cast<std::uint16_t>(traits), width};
  wanted.lines.insert(wanted.lines.end(), {shown.at, shown.inside});
  // With no line table, only the instruction tells places apart.
  if (shown.at.line == 0) wanted.lines.push_back({"", site.instruction->ptx_line});

  const std::scoped_lock held(lock_);
  const auto [found, is_new] = ids_.emplace(std::move(wanted), places_.size());
  if (!is_new) return found->second;
  if (places_.size() == 1 << place_bits) {
    throw support::failure("the checks cannot follow more than 2^20 places that touch memory");
  }
  traits_[places_.size()] = traits;
  places_.push_back({std::move(shown), width});
  return found->second;
}

place_table::place place_table::at(place_id id) const {
  const std::scoped_lock held(lock_);
  return places_[id];
}

}  // namespace warpmem::hazards
