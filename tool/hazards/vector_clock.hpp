// A sparse vector clock. It is a Patricia tree whose copies share their nodes, so a copy is free, and a join costs
// only as much as the two differ. That is what lets a million threads hand on what they know.
#pragma once

#include <cstdint>
#include <memory>

namespace warpmem::hazards {

class vector_clock {
 public:
  struct node;

  [[nodiscard]] bool is_empty() const { return root_ == nullptr; }
  // 0 for a key that is not there.
  [[nodiscard]] std::uint32_t at(std::uint64_t key) const;

  void raise(std::uint64_t key, std::uint32_t time);
  void join(const vector_clock& other) {
    if (other.root_ != nullptr && other.root_ != root_) join_different(other);
  }

 private:
  void join_different(const vector_clock& other);

  std::shared_ptr<const node> root_;
};

}  // namespace warpmem::hazards
