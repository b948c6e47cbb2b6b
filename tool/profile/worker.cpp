#include "profile/worker.hpp"

#include <algorithm>
#include <utility>

namespace warpmem::profile {
namespace {

constexpr unsigned matrix_row_bytes = 16;  // of ldmatrix

memory_space space_of(ptx::state_space space) {
  switch (space) {
    case ptx::state_space::shared:
      return memory_space::shared;
    case ptx::state_space::local:
      return memory_space::local;
    case ptx::state_space::constant:
      return memory_space::constant;
    default:
      return memory_space::global;
  }
}

operation operation_of(executor::access_kind kind) {
  using enum operation;
  constexpr std::array by_kind = {load, store, atomic, texture, async_load, async_store, bulk_load, bulk_store};
  static_assert(static_cast<std::size_t>(executor::access_kind::bulk_write) + 1 == by_kind.size());
  return by_kind.at(static_cast<std::size_t>(kind));
}

}  // namespace

void worker::add(std::unique_ptr<entry>& link, const site_key& key, const model::rewrite& rewrite,
                 std::uint32_t width) {
  link = std::make_unique<entry>(entry{key, tally(rewrite, key.space, key.kind, width), nullptr});
  link->counts.trace(tracer_, key.site, plan_->timing.sites[key.site].combines_lanes);
}

inline tally& worker::find(const site_key& key, const model::rewrite& rewrite, std::uint32_t width) {
  if (entries_.empty()) entries_.resize(plan_->sites.size());
  std::unique_ptr<entry>* link = &entries_[key.site];
  while (*link && (*link)->key != key) link = &(*link)->next;
  if (!*link) add(*link, key, rewrite, width);
  return (*link)->counts;
}

void worker::hold_sunk_load(tally& counts, warp_id from, const executor::memory_event& load) {
  // A store with no lanes is not reported, so its loads are still here.
  std::erase_if(sunk_, [&](const sunk_load& each) { return each.from != from || each.counts == &counts; });
  sunk_.push_back({&counts, from, {load.active}});
  std::copy_n(load.addresses, model::warp_size, sunk_.back().request.addresses.begin());
}

void worker::count_sunk_loads(warp_id from, model::lane_mask storing) {
  for (const auto& [counts, loader, request] : sunk_) {
    if (loader != from || (request.active & storing) == 0) continue;
    counts->follow(from, request.active & storing, request.addresses.data());
    counts->count(from, request.active & storing, request.addresses.data());
  }
  sunk_.clear();
}

void worker::access(const executor::memory_event& event) {
  const site_plan& site = plan_->sites[event.site];
  site_key key{event.site, event.site, space_of(event.space), operation_of(event.kind), site.is_in_warpmem};
  for (std::uint32_t depth = event.call_depth; depth > 0 && !plan_->sites[key.blamed].is_in_user_code; --depth) {
    const site_plan& call = plan_->sites[event.call_sites[depth - 1]];
    key.is_in_warpmem |= call.is_in_warpmem;
    if (call.is_in_user_code) key.blamed = event.call_sites[depth - 1];
  }
  // A generic load of a constant leaves no load in the machine code, and has not been removed for all that.
  static const model::rewrite unchanged;
  tally& counts = find(key, key.space == memory_space::constant ? unchanged : site.rewrite,
                       site.copy_bytes != 0 ? site.copy_bytes : event.width);
  const warp_id from{event.block, event.warp};
  last_warp_ = from;
  if (counts.pieces().empty()) return;
  if (plan_->timing.sites[event.site].has_policy) tracer_.set_policy(event.site, event.registers->policy);
  if (key.kind == operation::bulk_load || key.kind == operation::bulk_store) {
    return counts.count_bulk(from, event.addresses[std::countr_zero(event.active)], event.width);
  }
  if (site.bypasses_l1 && key.kind == operation::async_load) {
    bypassing_ = &counts;
    bypass_source_.active = event.active;
    std::copy_n(event.addresses, model::warp_size, bypass_source_.addresses.begin());
  } else if (site.bypasses_l1 && bypassing_ != nullptr) {
    std::exchange(bypassing_, nullptr)->count_bypassed(model::bypassing_sectors(bypass_source_, event.addresses));
  }
  if (event.holders != nullptr && event.width == matrix_row_bytes) counts.note_matrices();
  if (site.rewrite.sunk_by != 0) return hold_sunk_load(counts, from, event);
  if (site.has_sunk_loads) count_sunk_loads(from, event.active);
  counts.follow(from, event.active, event.addresses);
  if (site.is_regrouped) {
    loop_.count(counts, from, event.active, event.addresses);
  } else {
    counts.count(from, event.active, event.addresses);
  }
}

void worker::hint(const executor::hint_event& event) {
  const site_timing& timing = plan_->timing.sites[event.at.site];
  if (timing.has_policy) tracer_.set_policy(event.at.site, event.at.registers->policy);
  traced_counts ignored;
  tracer_.add_range(event.at.site, timing.hint, {event.at.block, event.at.warp}, event.address, event.bytes, ignored);
}

block_trace worker::end_block(std::uint64_t block) {
  loop_.finish();
  last_warp_.reset();
  return tracer_.end_block(block);
}

void worker::executed(std::uint32_t site, model::lane_mask active) {
  const site_plan& plan = plan_->sites[site];
  if (plan.counts_block) ++passes_[plan_->timing.sites[site].block];
  if (plan.starts_round) loop_.start_round(active);
  if (plan.enters_loop) loop_.finish();
  if (plan.rewrite.spills.empty()) return;
  const std::uint64_t word = model::local_sectors({active, model::bank_bytes}).actual;
  for (const sass::machine_access& spill : plan.rewrite.spills) {
    const std::uint64_t sectors = word * ((spill.width + model::bank_bytes - 1) / model::bank_bytes);
    const site_key key{site, site, memory_space::local, spill.is_store ? operation::spill_store : operation::spill_load,
                       plan.is_in_warpmem};
    observations& seen = spills_[key];
    seen.traffic.add({1, static_cast<std::uint64_t>(std::popcount(active)), sectors, sectors});
    if (!last_warp_) continue;
    model::request request{active, spill.width};
    request.addresses.fill(static_cast<std::uint32_t>(spill.offset));
    tracer_.add_local(site, spill.is_store, *last_warp_, request, seen.traced);
  }
}

void worker::finish(site_results& results, std::vector<std::uint64_t>& passes) {
  loop_.finish();
  for (std::size_t i = 0; i < passes.size(); ++i) passes[i] += passes_[i];
  for (const std::unique_ptr<entry>& first : entries_) {
    for (entry* each = first.get(); each != nullptr; each = each->next.get()) {
      site_result& result = results[each->key];
      result.pieces = each->counts.pieces();
      result.seen.merge(each->counts.finish());
    }
  }
  for (const auto& [key, seen] : spills_) {
    results[key].pieces = {{0, model::bank_bytes}};
    results[key].seen.merge(seen);
  }
}

}  // namespace warpmem::profile
