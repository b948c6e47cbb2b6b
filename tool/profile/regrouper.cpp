#include "profile/regrouper.hpp"

#include <algorithm>

namespace warpmem::profile {

void regrouper::start_round(model::lane_mask active) {
  if (rounds_ == group) close_group();
  round_lanes_[rounds_++] = active;
}

regrouper::pending& regrouper::find(tally& target) {
  // Each round visits the instructions in the same order.
  for (std::size_t tried = 0; tried < pending_.size(); ++tried) {
    if (++cursor_ >= pending_.size()) cursor_ = 0;
    if (pending_[cursor_].target == &target) return pending_[cursor_];
  }
  pending_.emplace_back().target = &target;
  return pending_.back();
}

void regrouper::count(tally& target, warp_id from, model::lane_mask active, const std::uint64_t* addresses) {
  // Warps take turns inside a loop only at a barrier or a wait, and then their lanes' counts are equal.
  if (from != warp_ && !pending_.empty()) finish();
  warp_ = from;
  held* slot = rounds_ == 0 ? nullptr : &find(target).rounds[rounds_ - 1];
  if (slot == nullptr || slot->active != 0) return target.count(from, active, addresses);
  slot->active = active;
  std::copy_n(addresses, model::warp_size, slot->addresses.begin());
}

void regrouper::close_group() {
  const model::lane_mask whole = round_lanes_[3], two_or_three = round_lanes_[1] & ~whole;
  for (pending& each : pending_) {
    for (unsigned round = 0; round < group; ++round) {
      held& request = each.rounds[round];
      if ((request.active & whole) != 0) each.target->count(warp_, request.active & whole, request.addresses.data());
      model::for_each_lane(request.active & ~whole, [&](unsigned lane) {
        held& late = round < 2 && (two_or_three >> lane & 1) != 0 ? each.step_of_two[round] : each.step_of_one;
        late.active |= model::lane_mask{1} << lane;
        late.addresses[lane] = request.addresses[lane];
      });
      request.active = 0;
    }
  }
  round_lanes_ = {};
  rounds_ = 0;
}

void regrouper::finish() {
  close_group();
  for (const pending& each : pending_) {
    for (const held* late : {&each.step_of_two[0], &each.step_of_two[1], &each.step_of_one}) {
      if (late->active != 0) each.target->count(warp_, late->active, late->addresses.data());
    }
  }
  pending_.clear();
}

}  // namespace warpmem::profile
