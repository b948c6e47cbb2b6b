// The part of block_checks that follows products of matrices.
#include "hazards/block_checks.hpp"

namespace warpmem::hazards {
namespace {

// Waiting for a wgmma is like waiting for a copy's mbarrier. Each warpgroup has an imagined one, past shared memory.
std::uint32_t mbarrier_of_group(unsigned warp) {
  constexpr std::uint32_t first = 1 << 19;
  return first + warp / executor::warpgroup_warps;
}

}  // namespace

// Like a copy, a wgmma's read is checked when it is issued, and enters the history when it has been waited for.
void block_checks::issue_product_read(const executor::product_event& product, place_id place,
                                      std::span<const std::uint32_t> chunks, bool is_kept) {
  access_plan plan = plan_for(place, true);
  plan.records = false;
  record made = record_of(product.at.warp, place);
  made.lanes = product.at.active;
  for (std::size_t i = 0; i < chunks.size();) {
    const std::uint32_t line = chunks[i] / line_bytes * line_bytes;
    for (made.bytes = 0; i < chunks.size() && chunks[i] - line < line_bytes; ++i) {
      made.bytes |= bytes_from(chunks[i] - line, executor::matrix_operand::chunk_bytes);
    }
    visit_line(plan, line, made);
    if (is_kept) products_.reads(made.warp).push_back({product.serial, place, made.warp, line, made.bytes});
  }
}

void block_checks::multiply(const executor::product_event& product) {
  const executor::warp_event& at = product.at;
  if (product.serial == 0) {
    if (at.registers->is_traced) values_.multiply(product, 0);
    return;
  }
  const place_id place =
      kernel_.place(at.site, false, executor::matrix_operand::chunk_bytes, {at.call_sites, at.call_depth});
  issue_product_read(product, place, product.a.chunks, true);
  // All four warps read the whole of B.
  issue_product_read(product, place, product.b.chunks, at.warp % executor::warpgroup_warps == 0);
  values_.multiply(product, place);
  products_.issue(product);
}

void block_checks::finish_products(const executor::warp_event& at, std::uint32_t serial) {
  const std::uint32_t mbarrier = mbarrier_of_group(at.warp), time = order_.signal(mbarrier);
  for (auto& reads = products_.reads(at.warp); !reads.empty() && reads.front().serial <= serial; reads.pop_front()) {
    const pending_products::read& each = reads.front();
    access_plan plan = plan_for(each.place, true);
    plan.checks = false;
    visit_line(plan, each.line, {each.bytes, order_.block(), mbarrier, time, each.place, each.warp, record::copy});
  }
  order_.end_phase(mbarrier);
  order_.pass(at.warp, at.active, mbarrier, true);
  products_.finish(at.warp, serial);
}

}  // namespace warpmem::hazards
