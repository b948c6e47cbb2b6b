// Follows what a block loads from unwritten memory until it is used. A warp is traced only while it holds such a value,
// so a program that loads none pays nothing for this.
#pragma once

#include "hazards/memory_marks.hpp"

namespace warpmem::hazards {

class value_tracker {
 public:
  value_tracker(const kernel_facts& kernel, memory_marks& marks, reporter& reports, unsigned warps)
      : kernel_(kernel), marks_(marks), reports_(reports), warps_(warps) {}

  void start(serial block);
  void step(const executor::warp_event& at);
  // A load or an atomic meets unwritten bytes.
  void load(const executor::memory_event& event, place_id place);
  // A traced warp stores, and the bytes have been marked as written.
  void store(const executor::memory_event& event);
  // `place` is that of its reads of shared memory, if it has any.
  void multiply(const executor::product_event& product, place_id place);
  // An instruction uses a byte of memory as it is.
  void use_memory(const byte_address& at, place_id place, const thread_at& user, const char* action);

 private:
  struct tainted_register {
    lane_mask lanes = 0;
    std::array<taint, warp_size> of_lane;
  };
  struct warp_taints {
    std::vector<std::unique_ptr<tainted_register>> registers;  // by call depth and flow_operand::id
    unsigned tainted = 0;
    std::map<std::uint64_t, taint> parameters;  // by parameter_key()
  };
  class frame;

  [[nodiscard]] taint loaded_taint(const byte_address& first, unsigned bytes, place_id place, const site_facts& how);
  void run(frame& in, const value_flow& flow);
  void use(frame& in, const flow_operand& operand, lane_mask lanes, const char* action);
  void pass_parameter(frame& in, const value_flow& flow, lane_mask lanes);
  void load_matrix(const executor::memory_event& event, place_id place);
  void store_matrix(const executor::memory_event& event);
  std::vector<taint> taints_of(const frame& in, const executor::matrix_operand& matrix,
                               std::span<const flow_operand> registers, place_id place);
  static void transpose(frame& in, const value_flow& flow, lane_mask lanes);
  static void compute(frame& in, const value_flow& flow, lane_mask lanes);
  static void exchange(frame& in, const value_flow& flow, lane_mask lanes);

  const kernel_facts& kernel_;
  memory_marks& marks_;
  reporter& reports_;
  serial block_ = 0;
  std::vector<warp_taints> warps_;
};

}  // namespace warpmem::hazards
