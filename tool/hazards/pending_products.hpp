// The wgmma of one block that have not been waited for: the shared memory that they read, and their accumulators.
#pragma once

#include "hazards/reporter.hpp"

namespace warpmem::hazards {

class pending_products {
 public:
  struct read {
    std::uint32_t serial = 0;
    place_id place = 0;
    std::uint32_t warp = 0, line = 0;
    byte_mask bytes = 0;
  };

  pending_products(const kernel_facts& kernel, reporter& reports, unsigned warps)
      : kernel_(kernel), reports_(reports), warps_(warps), reads_(warps / executor::warpgroup_warps + 1) {}

  void start(serial block);
  // The reads of a warp's warpgroup, oldest first.
  std::deque<read>& reads(unsigned warp) { return reads_[warp / executor::warpgroup_warps]; }

  // Has the warp traced until it has waited.
  void issue(const executor::product_event& product);
  void finish(unsigned warp, std::uint32_t serial) { warps_[warp].finished = std::max(warps_[warp].finished, serial); }
  // Reports an instruction that uses an accumulator too soon.
  void step(const executor::warp_event& at);

 private:
  struct accumulator {
    std::uint32_t serial = 0, site = 0;  // of the last wgmma that writes it
  };
  struct warp_products {
    std::uint32_t issued = 0, finished = 0;
    std::vector<accumulator> registers;  // by call depth and flow_operand::id
  };

  accumulator& find(const executor::warp_event& at, const flow_operand& operand);

  const kernel_facts& kernel_;
  reporter& reports_;
  serial block_ = 0;
  std::vector<warp_products> warps_;
  std::vector<std::deque<read>> reads_;
};

}  // namespace warpmem::hazards
