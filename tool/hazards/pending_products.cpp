#include "hazards/pending_products.hpp"

namespace warpmem::hazards {

void pending_products::start(serial block) {
  block_ = block;
  for (warp_products& each : warps_) each = {};
  for (std::deque<read>& each : reads_) each.clear();
}

pending_products::accumulator& pending_products::find(const executor::warp_event& at, const flow_operand& operand) {
  std::vector<accumulator>& registers = warps_[at.warp].registers;
  const std::size_t index = std::size_t{at.call_depth} * kernel_.registers + operand.id;
  if (index >= registers.size()) registers.resize(index + 1);
  return registers[index];
}

void pending_products::issue(const executor::product_event& product) {
  // A -G build keeps its accumulators in memory, so ptxas waits after each wgmma.
  if (kernel_.is_debug) return;
  warps_[product.at.warp].issued = product.serial;
  for (const flow_operand& each : kernel_[product.at.site].flows.back().results) {
    if (each.id != flow_operand::no_register) find(product.at, each) = {product.serial, product.at.site};
  }
  product.at.registers->is_traced = true;
}

void pending_products::step(const executor::warp_event& at) {
  const warp_products& own = warps_[at.warp];
  if (own.issued <= own.finished) return;
  at.registers->is_traced = true;
  for (const value_flow& flow : kernel_[at.site].flows) {
    lane_mask lanes = at.active;
    if (flow.guard) lanes &= *at.registers->values<lane_mask>(flow.guard->place) ^ (flow.guard->is_negated ? ~0U : 0);
    if (lanes == 0) continue;
    accumulator latest;
    for (const flow_operand& each : flow.sources) {
      if (each.id != flow_operand::no_register && find(at, each).serial > latest.serial) latest = find(at, each);
    }
    // Compilers write moves that only rename a register.
    const bool renames = flow.rule == flow_rule::move;
    if (latest.serial > own.finished && !renames) {
      const std::uint32_t thread = at.warp * warp_size + std::countr_zero(lanes);
      reports_.report_early_use(block_, {latest.site, thread}, {at.site, thread, {at.call_sites, at.call_depth}});
    }
    for (const flow_operand& each : flow.results) {
      if (each.id != flow_operand::no_register) find(at, each) = renames ? latest : accumulator{};
    }
  }
}

}  // namespace warpmem::hazards
