#include "hazards/memory_marks.hpp"

namespace warpmem::hazards {
namespace {

using ptx::state_space;

bool is_tracked(std::uint64_t local_address) { return local_address < executor::memory_event::first_parameter_address; }

// Calls `visit(address, lanes)` for runs of lanes with one address, which is how most code uses local memory.
template <class Visit>
void for_each_local(const executor::memory_event& event, Visit visit) {
  std::uint64_t address = event.addresses[std::countr_zero(event.active)];
  lane_mask same = 0;
  for (const unsigned lane : lanes_of{event.active}) {
    if (event.addresses[lane] != address && is_tracked(address)) visit(address, same);
    if (std::exchange(address, event.addresses[lane]) != event.addresses[lane]) same = 0;
    same |= lane_bit(lane);
  }
  if (is_tracked(address)) visit(address, same);
}

}  // namespace

allocation_shadow& shadow_cache::look_up(std::uint64_t address, const record& by) {
  if (std::exchange(releases_, context_.releases) != context_.releases) known_.clear();
  const auto found = known_.upper_bound(address);
  if (found != known_.end() && found->second->contains(address)) return *(last_ = found->second);
  last_ = context_.shadow_for_work(address, by);
  known_[last_->range.address + last_->range.size] = last_;
  return *last_;
}

void memory_marks::clear() {
  shared_written.clear();
  for (std::vector<lane_mask>& each : local_) each.clear();
  taints_.clear();
}

written_bytes* memory_marks::global_at(std::uint64_t address) {
  if (std::exchange(releases_, context_.releases) != context_.releases || last_global_ == nullptr ||
      !last_global_->contains(address)) {
    last_global_ = context_.shadow_at(address);
  }
  return last_global_ != nullptr && last_global_->written ? &*last_global_->written : nullptr;
}

std::uint32_t memory_marks::missing(const byte_address& first, unsigned count) {
  if (first.space == state_space::shared) return shared_written.missing(first.address, count);
  if (first.space == state_space::global) {
    const written_bytes* known = global_at(first.address);
    return known != nullptr ? known->missing(first.address, count) : 0;
  }
  if (first.space != state_space::local || !is_tracked(first.address)) return 0;
  const std::vector<lane_mask>& bytes = local_[first.thread / warp_size];
  std::uint32_t found = 0;
  for (unsigned i = 0; i < count; ++i) {
    const std::uint64_t at = first.address + i;
    if (at >= bytes.size() || (bytes[at] & lane_bit(first.thread % warp_size)) == 0) found |= 1U << i;
  }
  return found;
}

bool memory_marks::misses_local(const executor::memory_event& event) const {
  const std::vector<lane_mask>& bytes = local_[event.warp];
  lane_mask missed = 0;
  for_each_local(event, [&](std::uint64_t address, lane_mask lanes) {
    if (address + event.width > bytes.size()) missed |= lanes;
    for (unsigned i = 0; missed == 0 && i < event.width; ++i) missed |= lanes & ~bytes[address + i];
  });
  return missed != 0;
}

void memory_marks::write(const byte_address& first, unsigned count) {
  written_bytes* known = first.space == state_space::shared ? &shared_written : global_at(first.address);
  if (known != nullptr) known->add_range(first.address, count);
}

void memory_marks::write_local(const executor::memory_event& event) {
  std::vector<lane_mask>& bytes = local_[event.warp];
  for_each_local(event, [&](std::uint64_t address, lane_mask lanes) {
    if (address + event.width > bytes.size()) bytes.resize(address + event.width);
    for (unsigned i = 0; i < event.width; ++i) bytes[address + i] |= lanes;
  });
}

void memory_marks::start_frame(unsigned warp, lane_mask lanes, std::uint32_t offset) {
  std::vector<lane_mask>& bytes = local_[warp];
  for (std::size_t i = offset; i < bytes.size(); ++i) bytes[i] &= ~lanes;
  while (bytes.size() > offset && bytes.back() == 0) bytes.pop_back();
  for (const unsigned lane : lanes_of{taints_.empty() ? 0 : lanes}) {
    forget_taints({state_space::local, warp * warp_size + lane, offset}, UINT32_MAX - offset);
  }
}

void memory_marks::spoil(const byte_address& at, const taint& by) {
  if (at.space == state_space::global) {
    if (written_bytes* known = global_at(at.address)) known->remove(at.address);
    return;
  }
  if (at.space == state_space::shared) {
    shared_written.remove(at.address);
  } else if (is_tracked(at.address)) {
    local_[at.thread / warp_size][at.address] &= ~lane_bit(at.thread % warp_size);
  }
  taints_[at.key()] = by;
}

const taint* memory_marks::stored_taint(const byte_address& at) const {
  const auto found = at.space != state_space::global ? taints_.find(at.key()) : taints_.end();
  return found != taints_.end() ? &found->second : nullptr;
}

const taint* memory_marks::find_computed(std::uint64_t address, std::uint64_t size) const {
  for (auto each = taints_.lower_bound(address); each != taints_.end() && each->first < address + size; ++each) {
    if (each->second.state == taint_state::computed && shared_written.missing(each->first, 1) != 0)
      return &each->second;
  }
  return nullptr;
}

void memory_marks::forget_taints(const byte_address& first, std::uint64_t size) {
  taints_.erase(taints_.lower_bound(first.key()), taints_.lower_bound(first.key() + size));
}

}  // namespace warpmem::hazards
