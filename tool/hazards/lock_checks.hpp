// A lock with a missing fence may still order two threads in the order in which they happened to take it. These checks
// look at each critical section alone, so that the fault shows in either order.
#pragma once

#include <map>

#include "hazards/reporter.hpp"

namespace warpmem::hazards {

// The locks that the threads of one block hold. A lock is a word that an atomic changes from 0, and that the same
// thread sets to 0 again.
class lock_checks {
 public:
  explicit lock_checks(reporter& reports) : reports_(reports) {}

  void clear() { sections_.clear(), warps_ = 0; }
  [[nodiscard]] bool is_held(unsigned warp) const { return (warps_ >> warp & 1) != 0; }

  void take(unsigned warp, unsigned lane, std::uint64_t address, const site_facts& how);
  void fence(unsigned warp, lane_mask lanes, const site_facts& how);
  // Notes in an access by some lanes which fences they have not had since they took a lock.
  void mark_unfenced(record& made, lane_mask lanes);
  // An access is ordered after another thread's, perhaps only by the lock.
  void note_protected(const conflict& pair);
  // A thread sets a word to 0. If the word is its lock, this reports what the fences left outside.
  void release(unsigned warp, unsigned lane, std::uint64_t address, const site_facts& how, place_id place);

 private:
  struct section {
    std::uint64_t lock = 0;
    bool lacks_block_fence = false, lacks_device_fence = false;
    std::optional<conflict> with_unfenced{};              // an access by an earlier holder, before its first fence
    std::optional<conflict> in_block{}, across_blocks{};  // since this holder's last fence
  };

  template <class Visit>
  void for_each_section(unsigned warp, lane_mask lanes, Visit visit);

  reporter& reports_;
  std::map<unsigned, section> sections_;  // by thread: that of the last lock that it took
  std::uint32_t warps_ = 0;
};

}  // namespace warpmem::hazards
