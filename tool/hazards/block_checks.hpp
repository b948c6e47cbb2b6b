// All the checks of one running block.
#pragma once

#include "hazards/pending_products.hpp"
#include "hazards/race_finder.hpp"
#include "hazards/shared_history.hpp"
#include "hazards/value_tracker.hpp"

namespace warpmem::hazards {

// It serves one block of a launch after another.
class block_checks {
 public:
  block_checks(context& shared, kernel_facts& kernel, const executor::launch_info& launch, std::size_t shared_bytes);

  void start(serial block, std::span<std::byte> shared_memory);

  // These are the events of executor::observer and executor::execution_listener.
  void access(const executor::memory_event& event);
  void reach_barrier(const executor::warp_event& at, unsigned number, bool waits, bool is_counted);
  void open_barrier(unsigned number);
  void meet(unsigned warp, lane_mask members) { order_.meet(warp, members); }
  void fence(const executor::warp_event& at);
  void use_mbarrier(const executor::warp_event& at, std::uint32_t address, executor::mbarrier_use use);
  void copy(const executor::copy_event& done);
  void multiply(const executor::product_event& product);
  void finish_products(const executor::warp_event& at, std::uint32_t serial);
  void call(const executor::warp_event& at, std::uint32_t offset) { marks_.start_frame(at.warp, at.active, offset); }
  void print(const executor::warp_event& at, ptx::state_space space, std::uint64_t address, std::uint32_t size);
  void step(const executor::warp_event& at) {
    values_.step(at);
    products_.step(at);
  }

 private:
  struct first_waiter {
    std::uint32_t site = 0, thread = 0;
    std::vector<std::uint32_t> calls;
  };

  [[nodiscard]] record record_of(unsigned warp, place_id place) const {
    return {0, order_.block(), 0, order_.time_of(warp), place, warp, record::lane_set};
  }
  [[nodiscard]] access_plan plan_for(place_id place, bool is_shared) const {
    return races_.plan(place, is_shared ? shared_.stamp() : 0);
  }

  void access_local(const executor::memory_event& event);
  void issue_copy(const executor::memory_event& event, place_id place);
  void issue_product_read(const executor::product_event& product, place_id place, std::span<const std::uint32_t> chunks,
                          bool is_kept);
  // Copies which bytes are written, or reports their use.
  void copy_marks(const executor::copy_event& done, written_bytes* global);
  // These return whether the access reads an unwritten byte.
  bool access_shared(const executor::memory_event& event, const access_plan& plan, place_id place);
  bool check_pieces(const executor::memory_event& event, const access_plan& plan, place_id place);
  bool visit(const access_plan& plan, std::uint64_t line, const record& piece, const std::byte* values);
  void visit_range(const access_plan& plan, std::uint64_t address, std::uint32_t size, record made,
                   const std::byte* values = nullptr);
  void visit_line(const access_plan& plan, std::uint32_t line, const record& piece);  // of shared memory
  shared_history::logged_access* admit(access_class kind, std::uint32_t first, std::uint32_t last);
  std::byte* host_of(bool is_shared, std::uint64_t address, const record& by);

  context& context_;
  kernel_facts& kernel_;
  const serial launch_;
  const std::uint32_t threads_;
  const bool has_other_workers_;
  std::span<std::byte> shared_memory_;
  block_order order_;
  lock_checks locks_;
  flag_passer flags_;
  race_finder races_;
  shared_history shared_;
  shadow_cache shadows_;
  memory_marks marks_;
  value_tracker values_;
  pending_products products_;
  std::map<std::pair<std::uint32_t, bool>, place_id> copy_places_;  // by site, of its last read and its last write
  std::array<std::optional<first_waiter>, 16> waiters_;             // by barrier
};

}  // namespace warpmem::hazards
