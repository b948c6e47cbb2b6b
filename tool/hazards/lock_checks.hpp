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
  // The scopes for which a critical section began with no fence, and so protects nothing.
  struct unfenced {
    bool for_block = false, for_device = false;
  };

  explicit lock_checks(reporter& reports) : reports_(reports) {}

  void clear() { sections_.clear(), warps_ = 0; }
  [[nodiscard]] bool is_held(unsigned warp) const { return (warps_ >> warp & 1) != 0; }

  void take(unsigned warp, unsigned lane, std::uint64_t address, const site_facts& how);
  void fence(unsigned warp, lane_mask lanes, const site_facts& how);
  // Some lanes touch data, with a plain or volatile access.
  void note_access(unsigned warp, lane_mask lanes);
  // An access is ordered after another thread's, perhaps only by the lock.
  void note_protected(const conflict& pair);
  // A thread sets a word to 0. Reports what it has touched since its last fence, if the word is its lock.
  unfenced release(unsigned warp, unsigned lane, std::uint64_t address, const site_facts& how, place_id place);

 private:
  struct section {
    std::uint64_t lock = 0;
    unfenced so_far, at_access;
    std::optional<conflict> in_block, across_blocks;
  };

  template <class Visit>
  void for_each_section(unsigned warp, lane_mask lanes, Visit visit);

  reporter& reports_;
  std::map<unsigned, section> sections_;  // by thread: that of the last lock that it took
  std::uint32_t warps_ = 0;
};

}  // namespace warpmem::hazards
