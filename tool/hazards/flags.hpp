// Synchronisation through memory: a strong write leaves a message at its address, and a strong read picks it up.
#pragma once

#include "hazards/block_order.hpp"

namespace warpmem::hazards {

// The messages that one scope can see, by address.
class flag_table {
 public:
  flag_table() = default;
  ~flag_table() { clear(); }
  flag_table(const flag_table&) = delete;
  flag_table& operator=(const flag_table&) = delete;

  [[nodiscard]] bool is_empty() const { return messages_.empty(); }
  [[nodiscard]] const message* find(std::uint64_t address) const;
  // An atomic adds to what is there, and a store replaces it.
  void write(std::uint64_t address, const message& sent, bool is_atomic);
  void clear();

 private:
  std::mutex lock_;  // for writers only: the executor runs a kernel that reads flags on one worker
  std::unordered_map<std::uint64_t, message> messages_;
};

class lock_checks;

// Carries out the reads and writes of one block's strong and volatile accesses.
class flag_passer {
 public:
  flag_passer(const kernel_facts& kernel, block_order& order, lock_checks& locks, flag_table& on_device)
      : kernel_(kernel), order_(order), locks_(locks), on_device_(on_device) {}

  void clear() { in_block_.clear(); }
  [[nodiscard]] bool has_work() const { return kernel_.has_fences || !on_device_.is_empty(); }

  // `word_of(lane)` is the first word that the lane's access finds in memory.
  using word_reader = std::function<std::uint32_t(unsigned)>;
  void pass(const executor::memory_event& event, place_id place, const word_reader& word_of);

 private:
  void receive(const executor::memory_event& event, unsigned lane, lane_mask lanes);
  void send(const executor::memory_event& event, unsigned lane, place_id place);

  const kernel_facts& kernel_;
  block_order& order_;
  lock_checks& locks_;
  flag_table in_block_;
  flag_table& on_device_;
};

}  // namespace warpmem::hazards
