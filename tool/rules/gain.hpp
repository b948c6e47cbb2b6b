// What a fix would gain: the model's time for a launch, with the demands of some accesses changed.
#pragma once

#include "rules/rule.hpp"

namespace warpmem::rules {

// An access, by its index in the launch, and what a rule says of it.
struct flaw {
  std::size_t access = 0;
  diagnosis said;
};

// A launch, with some of its flaws mended.
class scenario {
 public:
  // As it ran.
  explicit scenario(const profile::launch& launch);
  // As a part of a launch that fills the GPU, on data that is too large for the caches.
  static scenario at_full_size(const profile::launch& launch);

  // `flaws` have one cause.
  void mend(std::span<const flaw> flaws);

  [[nodiscard]] double nanoseconds() const;

 private:
  void enlarge(const profile::access& access, model::demand& asked) const;
  void enlarge_blocks();
  void overlap_loads(std::span<const flaw> flaws);
  void widen(std::span<const flaw> flaws);

  const profile::launch* launch_;
  const model::card* gpu_;
  double times_;  // the grid's blocks for each that ran
  std::vector<model::demand> accesses_;
  model::demand rest_;
  model::layout spread_;
  bool is_full_size_ = false;
};

}  // namespace warpmem::rules
