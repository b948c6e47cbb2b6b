// ptxas unrolls a counted loop into a loop of four rounds, a step of two rounds and a step of one, and the lanes wait
// for each other after each part. Lanes with different counts therefore run their last rounds in other company than
// the PTX suggests: counts of 5 and 2 make 4 + 2 + 1 requests, not 5. This class sorts the rounds the same way.
#pragma once

#include "profile/tally.hpp"

namespace warpmem::profile {

class regrouper {
 public:
  // A warp starts a round of such a loop with these lanes.
  void start_round(model::lane_mask active);

  // Stands in for target.count() inside the loop.
  void count(tally& target, warp_id from, model::lane_mask active, const std::uint64_t* addresses);

  // The loop has ended. This may be called at any time before the next one starts.
  void finish();

 private:
  static constexpr unsigned group = 4;
  struct held {
    model::lane_mask active = 0;
    std::array<std::uint64_t, model::warp_size> addresses;
  };
  struct pending {
    tally* target = nullptr;
    std::array<held, group> rounds;
    std::array<held, 2> step_of_two;
    held step_of_one;
  };

  void close_group();
  pending& find(tally& target);

  std::vector<pending> pending_;
  std::size_t cursor_ = 0;
  std::array<model::lane_mask, group> round_lanes_{};
  unsigned rounds_ = 0;  // begun in this group
  warp_id warp_;
};

}  // namespace warpmem::profile
