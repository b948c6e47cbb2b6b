#include "hazards/flags.hpp"

#include <ranges>

#include "hazards/lock_checks.hpp"

namespace warpmem::hazards {
namespace {

constexpr std::int64_t bytes_of_flag = sizeof(message) + 48;

constexpr unsigned word_bytes = 4;

bool is_zero(const executor::memory_event& event, unsigned operand, unsigned lane) {
  const std::uint32_t place = event.operands[operand];
  return event.width >= 8 ? event.registers->values<std::uint64_t>(place)[lane] == 0
                          : event.registers->values<std::uint32_t>(place)[lane] == 0;
}

// A swap of 0 for something else. Data under such a lock needs the fence that goes with it, even if it is volatile.
bool tries_lock(const executor::memory_event& event, const site_facts& how, unsigned lane) {
  return how.swaps ? is_zero(event, 1, lane) && !is_zero(event, 2, lane) : how.exchanges && !is_zero(event, 1, lane);
}

bool writes_zero(const executor::memory_event& event, const site_facts& how, unsigned lane) {
  if (!how.traits.is_atomic) return event.width == how.element_bytes && is_zero(event, 0, lane);
  return (how.swaps || how.exchanges) && is_zero(event, 2, lane);
}

bool is_device_wide(const executor::memory_event& event, const site_facts& how) {
  return event.space == ptx::state_space::global && !how.traits.is_block_scoped;
}

}  // namespace

const message* flag_table::find(std::uint64_t address) const {
  const auto found = messages_.find(address);
  return found != messages_.end() ? &found->second : nullptr;
}

void flag_table::write(std::uint64_t address, const message& sent, bool is_atomic) {
  if (sent.accesses.is_empty() && is_atomic) return;
  const std::scoped_lock held(lock_);
  if (sent.accesses.is_empty()) {
    if (messages_.erase(address) != 0) budget::give_back(bytes_of_flag);
    return;
  }
  const auto [found, is_new] = messages_.try_emplace(address);
  if (is_new) budget::take(bytes_of_flag);
  message& kept = found->second;
  if (!is_atomic) kept = {};
  kept.accesses.join(sent.accesses);
  kept.proxied_shared.join(sent.proxied_shared);
  kept.proxied_global.join(sent.proxied_global);
}

void flag_table::clear() {
  if (messages_.empty()) return;
  budget::give_back(static_cast<std::int64_t>(messages_.size()) * bytes_of_flag);
  messages_ = {};
}

void flag_passer::receive(const executor::memory_event& event, unsigned lane, lane_mask lanes) {
  const site_facts& how = kernel_[event.site];
  const auto take = [&](const message* news, channel awaiting) {
    if (news == nullptr) return;
    order_.receive(event.warp, lanes, *news, how.acquires ? seen : awaiting, !tries_lock(event, how, lane));
  };
  // A wide access may meet narrower ones.
  for (unsigned offset = 0; offset < event.width; offset += word_bytes) {
    take(in_block_.find(event.addresses[lane] + offset), awaiting_block);
    if (is_device_wide(event, how)) take(on_device_.find(event.addresses[lane] + offset), awaiting_device);
  }
}

void flag_passer::send(const executor::memory_event& event, unsigned lane, place_id place) {
  const site_facts& how = kernel_[event.site];

  if (locks_.is_held(event.warp) && writes_zero(event, how, lane)) {
    locks_.release(event.warp, lane, event.addresses[lane], how, place);
  }
  const bool reaches_device = is_device_wide(event, how) && kernel_.has_device_fences;
  const message near = order_.send(event.warp, lane, how.releases, released_block);
  message far;
  if (reaches_device) far = how.releases ? near : order_.send(event.warp, lane, false, released_device);
  for (unsigned offset = 0; offset < event.width; offset += word_bytes) {
    in_block_.write(event.addresses[lane] + offset, near, how.traits.is_atomic);
    if (reaches_device) on_device_.write(event.addresses[lane] + offset, far, how.traits.is_atomic);
  }
}

void flag_passer::pass(const executor::memory_event& event, place_id place, const word_reader& word_of) {
  const site_facts& how = kernel_[event.site];
  const bool reads = how.traits.observes || how.acquires;
  if (!how.traits.writes) {
    // Lanes that load one address get one message.
    for (lane_mask left = reads ? event.active : 0; left != 0;) {
      const unsigned lane = std::countr_zero(left);
      lane_mask same = 0;
      for (const unsigned other : lanes_of{left})
        same |= event.addresses[other] == event.addresses[lane] ? lane_bit(other) : 0;
      receive(event, lane, same);
      left &= ~same;
    }
    return;
  }
  for (const unsigned lane : lanes_of{event.active}) {
    if (reads && tries_lock(event, how, lane)) {
      const auto is_rival = [&](unsigned other) {
        return (event.active & lane_bit(other)) != 0 && event.addresses[other] == event.addresses[lane];
      };
      const bool is_taken = word_of(lane) == 0 && std::ranges::none_of(std::views::iota(0U, lane), is_rival);
      if (is_taken && how.traits.decides) locks_.take(event.warp, lane, event.addresses[lane], how);
    }
    if (reads) receive(event, lane, lane_bit(lane));
    if (kernel_.has_fences) send(event, lane, place);
  }
}

}  // namespace warpmem::hazards
