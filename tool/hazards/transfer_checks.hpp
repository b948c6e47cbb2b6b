// The copies, fills and frees that the host puts in streams.
#pragma once

#include "hazards/context.hpp"

namespace warpmem::hazards {

class transfer_checks {
 public:
  explicit transfer_checks(context& shared) : context_(shared) {}

  void transfer(const memory_box& to, const std::optional<memory_box>& from);
  void free(std::uint64_t address, const char* call);
  // Most transfers come before all later work, or are waited for, so one enters the history only when work begins
  // that is not ordered after it.
  void record_unordered();

 private:
  struct side {
    memory_box box;
    record made;
  };

  allocation_shadow* check(const side& each);
  void keep(const side& each, allocation_shadow& memory);
  void insert(const side& each);

  context& context_;
  std::deque<side> unrecorded_;
};

}  // namespace warpmem::hazards
