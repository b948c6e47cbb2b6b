// For the files of value_tracker only.
#pragma once

#include "hazards/value_tracker.hpp"

namespace warpmem::hazards {

// The registers of the call that a warp is running, at one instruction.
class value_tracker::frame {
 public:
  template <class Event>
  frame(value_tracker& owner, const Event& event)
      : at{event.site,   event.active,     event.block,      event.warp,
           event.worker, event.call_depth, event.call_sites, event.registers},
        warp(owner.warps_[event.warp]),
        first_(std::size_t{event.call_depth} * owner.kernel_.registers) {}

  [[nodiscard]] lane_mask tainted(const flow_operand& operand) const {
    const tainted_register* found = find(operand);
    return found != nullptr ? found->lanes : 0;
  }
  [[nodiscard]] taint get(const flow_operand& operand, unsigned lane) const {
    return (tainted(operand) & lane_bit(lane)) != 0 ? find(operand)->of_lane[lane] : taint{};
  }
  void set(const flow_operand& operand, unsigned lane, taint value) {
    value.bits &= low_bits(operand.bits);
    if (value.bits == 0) return clean(operand, lane_bit(lane));
    if (first_ + operand.id >= warp.registers.size()) warp.registers.resize(first_ + operand.id + 1);
    std::unique_ptr<tainted_register>& kept = warp.registers[first_ + operand.id];
    if (kept == nullptr) kept = std::make_unique<tainted_register>();
    warp.tainted += kept->lanes == 0 ? 1 : 0;
    kept->lanes |= lane_bit(lane);
    kept->of_lane[lane] = value;
    at.registers->is_traced = true;
  }
  void clean(const flow_operand& operand, lane_mask lanes) {
    tainted_register* found = find(operand);
    if (found == nullptr || found->lanes == 0) return;
    found->lanes &= ~lanes;
    if (found->lanes == 0) --warp.tainted;
  }
  void clean_results(const value_flow& flow, lane_mask lanes) {
    for (const flow_operand& each : flow.results) clean(each, lanes);
  }
  void clean_all(lane_mask lanes) {
    for (std::size_t i = first_; i < warp.registers.size(); ++i) clean({static_cast<std::uint32_t>(i - first_)}, lanes);
  }

  [[nodiscard]] lane_mask predicate(const flow_operand& operand) const {
    return *at.registers->values<lane_mask>(operand.place) ^ (operand.is_negated ? ~lane_mask{0} : 0);
  }
  [[nodiscard]] std::uint64_t value(const flow_operand& operand, unsigned lane) const {
    if (operand.id == flow_operand::no_register) return operand.value;
    if (operand.bits == 1) return predicate(operand) >> lane & 1;
    return operand.bits > 32 ? at.registers->values<std::uint64_t>(operand.place)[lane]
                             : at.registers->values<std::uint32_t>(operand.place)[lane];
  }
  [[nodiscard]] thread_at thread(unsigned lane) const {
    return {at.site, at.warp * warp_size + lane, {at.call_sites, at.call_depth}};
  }

  const executor::warp_event at;
  warp_taints& warp;

 private:
  [[nodiscard]] tainted_register* find(const flow_operand& operand) const {
    return first_ + operand.id < warp.registers.size() ? warp.registers[first_ + operand.id].get() : nullptr;
  }

  std::size_t first_;
};

}  // namespace warpmem::hazards
