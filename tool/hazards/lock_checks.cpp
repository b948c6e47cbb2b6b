#include "hazards/lock_checks.hpp"

namespace warpmem::hazards {

template <class Visit>
void lock_checks::for_each_section(unsigned warp, lane_mask lanes, Visit visit) {
  if (!is_held(warp)) return;
  const auto end = sections_.lower_bound((warp + 1) * warp_size);
  for (auto each = sections_.lower_bound(warp * warp_size); each != end; ++each) {
    if ((lanes & lane_bit(each->first % warp_size)) != 0) visit(each->second);
  }
}

void lock_checks::take(unsigned warp, unsigned lane, std::uint64_t address, const site_facts& how) {
  sections_[warp * warp_size + lane] = {address, !how.acquires, !how.acquires || how.traits.is_block_scoped};
  warps_ |= 1U << warp;
}

void lock_checks::fence(unsigned warp, lane_mask lanes, const site_facts& how) {
  for_each_section(warp, lanes, [&](section& each) {
    const bool is_device_wide = !how.traits.is_block_scoped;
    if (how.acquires) each.lacks_block_fence = false;
    if (how.acquires && is_device_wide) each.lacks_device_fence = false;
    if (how.releases) each.in_block.reset();
    if (how.releases && is_device_wide) each.across_blocks.reset();
  });
}

void lock_checks::mark_unfenced(record& made, lane_mask lanes) {
  for_each_section(made.warp, lanes, [&](const section& each) {
    made.lacks_block_fence |= each.lacks_block_fence;
    made.lacks_device_fence |= each.lacks_device_fence;
  });
}

void lock_checks::note_protected(const conflict& pair) {
  const bool is_one_block = pair.old.block == pair.fresh.block;
  for_each_section(pair.fresh.warp, lane_bit(pair.lane), [&](section& each) {
    if (pair.address - each.lock < sizeof(std::uint32_t)) return;
    (is_one_block ? each.in_block : each.across_blocks) = pair;
    if ((is_one_block ? pair.old.lacks_block_fence : pair.old.lacks_device_fence) == 0) return;
    each.with_unfenced = pair;
    each.with_unfenced->why = conflict::lock;
  });
}

void lock_checks::release(unsigned warp, unsigned lane, std::uint64_t address, const site_facts& how, place_id place) {
  const auto found = sections_.find(warp * warp_size + lane);
  if (found == sections_.end() || found->second.lock != address) return;
  if (how.releases) fence(warp, lane_bit(lane), how);
  const section ended = sections_.extract(found).mapped();
  for (std::optional<conflict> each : {ended.with_unfenced, ended.in_block, ended.across_blocks}) {
    if (!each) continue;
    each->flag = place;
    reports_.report(*each);
  }
  const auto next = sections_.lower_bound(warp * warp_size);
  if (next == sections_.end() || next->first / warp_size != warp) warps_ &= ~(1U << warp);
}

}  // namespace warpmem::hazards
