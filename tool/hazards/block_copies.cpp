// The part of block_checks that follows asynchronous copies.
#include "hazards/block_checks.hpp"

namespace warpmem::hazards {

using executor::access_kind, executor::memory_event;
using ptx::state_space;

// A copy enters the history when it completes. Until then the executor guards its shared memory.
void block_checks::issue_copy(const memory_event& event, place_id place) {
  access_plan plan = plan_for(place, event.space == state_space::shared);
  plan.records = false;
  copy_places_[{event.site, bool{plan.traits.writes}}] = place;
  record made = record_of(event.warp, place);
  for (const unsigned lane : lanes_of{event.active}) {
    made.lanes = lane_bit(lane);
    // The target of cp.async is checked with its values, when they are known.
    if (event.kind != access_kind::async_write) visit_range(plan, event.addresses[lane], event.width, made);
  }
}

void block_checks::copy(const executor::copy_event& done) {
  constexpr unsigned max_plain_copy_bytes = 16;
  const bool signals = done.mbarrier != executor::copy_event::no_mbarrier;
  record made = record_of(done.thread / warp_size, copy_places_.at({done.site, true}));
  made.lanes = lane_bit(done.thread % warp_size);
  made.bytes = 1;
  const std::uint32_t signalled_at = signals ? order_.signal(done.mbarrier) : 0;
  const auto enter = [&](bool writes, std::uint64_t address, std::uint32_t size, const std::byte* values) {
    if (size == 0) return;
    record own = made;
    own.place = copy_places_.at({done.site, writes});
    access_plan plan = plan_for(own.place, writes == done.is_to_shared);
    // It is checked as its thread's access. What follows it must have waited for its mbarrier, if it has one.
    plan.checks_proxy = false;
    plan.records = !signals;
    visit_range(plan, address, size, own, values);
    if (!signals) return;
    plan.records = true;
    plan.checks = false;
    visit_range(plan, address, size, {0, own.block, done.mbarrier, signalled_at, own.place, own.warp, record::copy});
  };

  const std::uint64_t in_global = done.is_to_shared ? done.source : done.target;
  allocation_shadow* shadow = done.source_size != 0 ? &shadows_.at(in_global, made) : nullptr;
  written_bytes* global = shadow != nullptr && shadow->written ? &*shadow->written : nullptr;
  if (done.has_read) enter(false, done.source, done.source_size, nullptr);
  if (done.has_written) {
    std::array<std::byte, max_plain_copy_bytes> values{};
    const bool has_values = !kernel_[done.site].traits.is_bulk && !context_.is_strict;
    if (has_values && shadow != nullptr) std::memcpy(values.data(), shadow->host(in_global), done.source_size);
    enter(true, done.target, done.size, has_values ? values.data() : nullptr);
  }

  if (done.swizzle == 0) return copy_marks(done, global);
  constexpr std::uint32_t chunk_bytes = executor::matrix_operand::chunk_bytes;
  for (std::uint32_t i = 0; i < done.size; i += chunk_bytes) {
    executor::copy_event part = done;
    part.source += done.is_to_shared ? i : i ^ done.swizzle;
    part.target += done.is_to_shared ? i ^ done.swizzle : i;
    part.size = chunk_bytes;
    part.source_size = i < done.source_size ? chunk_bytes : 0;
    copy_marks(part, global);
  }
}

void block_checks::copy_marks(const executor::copy_event& done, written_bytes* global) {
  if (done.is_to_shared) {
    marks_.shared_written.copy(done.target, global, done.source, done.source_size);
    marks_.shared_written.add_range(done.target + done.source_size, done.size - done.source_size);
    return marks_.forget_taints({state_space::shared, 0, done.target}, done.size);
  }
  if (!done.has_read) return;
  const thread_at user{done.site, done.thread};
  // A reduction uses both its source and its target.
  const auto use = [&](state_space space, const written_bytes* known, std::uint64_t address) {
    for_each_line(address, known != nullptr ? done.size : 0, [&](std::uint64_t line, byte_mask bytes) {
      const byte_mask missing = bytes & ~known->of_line(line);
      if (missing == 0) return;
      values_.use_memory({space, done.thread, line + std::countr_zero(missing)},
                         copy_places_.at({done.site, space == state_space::global}), user, "use in a reduction");
    });
  };
  if (kernel_[done.site].reduces) {
    use(state_space::shared, &marks_.shared_written, done.source);
    use(state_space::global, global, done.target);
    if (global != nullptr) global->add_range(done.target, done.size);
    return;
  }
  if (global != nullptr) global->copy(done.target, &marks_.shared_written, done.source, done.size);
  if (const taint* computed = marks_.find_computed(done.source, done.size)) {
    context_.reports->report_use(order_.block(), computed->origin, user, "use in a result that is stored");
  }
}

}  // namespace warpmem::hazards
