// Which bytes are unwritten, in all the memory that one block can reach.
#pragma once

#include "hazards/context.hpp"
#include "hazards/taint.hpp"

namespace warpmem::hazards {

// The allocations that a block has lately touched.
class shadow_cache {
 public:
  explicit shadow_cache(context& shared) : context_(shared) {}

  // `by` is the access, for a report that the memory is not yet allocated. The executor has checked the address.
  allocation_shadow& at(std::uint64_t address, const record& by) {
    return last_ != nullptr && releases_ == context_.releases && last_->contains(address) ? *last_
                                                                                          : look_up(address, by);
  }

 private:
  allocation_shadow& look_up(std::uint64_t address, const record& by);

  context& context_;
  allocation_shadow* last_ = nullptr;
  std::uint64_t releases_ = 0;
  std::map<std::uint64_t, allocation_shadow*> known_;  // by their end
};

// A byte of memory as one thread names it.
struct byte_address {
  ptx::state_space space = ptx::state_space::global;
  unsigned thread = 0;
  std::uint64_t address = 0;

  byte_address operator+(std::uint64_t offset) const { return {space, thread, address + offset}; }
  // Of shared or local memory.
  [[nodiscard]] std::uint64_t key() const {
    return space == ptx::state_space::shared ? address : (thread + std::uint64_t{1}) << 32 | address;
  }
};

class memory_marks {
 public:
  memory_marks(context& shared, std::size_t shared_bytes, unsigned warps)
      : shared_written(0, shared_bytes), context_(shared), local_(warps) {}

  void clear();
  // The unwritten ones among up to 32 bytes. The first is the lowest bit.
  [[nodiscard]] std::uint32_t missing(const byte_address& first, unsigned count);
  // Whether any lane of an access to local memory meets an unwritten byte.
  [[nodiscard]] bool misses_local(const executor::memory_event& event) const;
  // Not for local memory.
  void write(const byte_address& first, unsigned count);
  void write_local(const executor::memory_event& event);
  // A call's frame starts here, with nothing written.
  void start_frame(unsigned warp, lane_mask lanes, std::uint32_t offset);

  // A store has left a byte unwritten, because that is what its value was.
  void spoil(const byte_address& at, const taint& by);
  // The taint that an unwritten byte was stored with, or null. Global memory keeps none.
  [[nodiscard]] const taint* stored_taint(const byte_address& at) const;
  // The first in shared memory that was computed, or null.
  [[nodiscard]] const taint* find_computed(std::uint64_t address, std::uint64_t size) const;
  void forget_taints(const byte_address& first, std::uint64_t size);

  written_bytes shared_written;

 private:
  written_bytes* global_at(std::uint64_t address);

  context& context_;
  allocation_shadow* last_global_ = nullptr;
  std::uint64_t releases_ = 0;
  std::vector<std::vector<lane_mask>> local_;  // by warp and byte: the lanes that have written it
  std::map<std::uint64_t, taint> taints_;      // by byte_address::key()
};

}  // namespace warpmem::hazards
