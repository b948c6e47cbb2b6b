// A block's asynchronous copies. Each is carried out as late as PTX allows, which is when it is waited for. Until then
// its shared memory is marked, so that an early access is a fault and never happens to work.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <span>
#include <vector>

#include "executor/observer.hpp"

namespace warpmem::executor {

class async_copies {
 public:
  enum class family : std::uint8_t { plain, bulk };  // each has its own groups

  struct copy {
    std::byte* target = nullptr;
    const std::byte* source = nullptr;
    std::uint32_t size = 0;
    std::uint32_t source_size = 0;  // the rest is filled with zeros
    std::uint32_t site = 0, thread = 0;
    std::uint64_t global_address = 0;  // of whichever side is in global memory
    // A tensor copy or a reduction may do more than copy. It gets one chunk at a time, of which `from` has `size`
    // bytes.
    void (*convert)(std::byte* to, const std::byte* from, std::uint32_t size, std::uint32_t how) = nullptr;
    std::uint32_t how = 0;
    std::uint32_t swizzle = 0;  // as in copy_event
  };

  std::function<void(const copy_event&)> on_progress;  // may be empty

  void attach(std::span<std::byte> shared_memory, std::size_t threads);

  // cp.async, and cp.async.bulk from shared memory: a thread commits its copies in groups and waits for those.
  void issue(family kind, unsigned thread, const copy& added);
  void commit(family kind, unsigned thread);
  void wait(family kind, unsigned thread, unsigned groups_left, bool for_reads_only);

  // cp.async.bulk to shared memory, which completes `added.size` bytes of an mbarrier's transaction count.
  void issue_on_mbarrier(std::byte* mbarrier, const copy& added);
  // cp.async.mbarrier.arrive: the thread's copies so far end in one arrival on the mbarrier.
  void arrive_after_copies(std::byte* mbarrier, unsigned thread);
  struct mbarrier_signal {
    std::uint32_t bytes = 0;
    std::uint32_t arrivals = 0;
  };
  // Carries out the oldest work that would signal an mbarrier. Returns all zeros if there is none.
  mbarrier_signal complete_next(const std::byte* mbarrier);

  // wgmma begins (+1) or ends (-1) its reading of these chunks of shared memory.
  void mark_multiplied(std::span<const std::uint32_t> chunks, int change);

  void finish_block();

  [[nodiscard]] bool any_in_flight() const { return in_flight_ != 0; }
  [[nodiscard]] bool is_being_written(const std::byte* shared, std::size_t size) const;
  [[nodiscard]] bool is_being_read(const std::byte* shared, std::size_t size) const;
  [[nodiscard]] bool is_being_multiplied(const std::byte* shared, std::size_t size) const;

 private:
  struct pending {
    copy what;
    std::uint64_t group = 0;
    std::uint64_t serial = 0;
    std::vector<std::byte> snapshot;  // of a bulk copy's source, once that has been read
  };
  struct queue {
    std::vector<pending> copies;
    std::uint64_t open_group = 0;
  };
  struct mbarrier_work {
    copy what;  // empty for an arrival
    unsigned thread = 0;
    std::uint64_t serial = 0;
  };

  // Copies are aligned to 4 bytes or more, so each mark covers 4.
  using marks = std::vector<std::uint16_t>;
  void mark(marks& which, const std::byte* shared, std::size_t size, int change);
  [[nodiscard]] bool any_marked(const marks& which, const std::byte* shared, std::size_t size) const;
  void complete(family kind, pending& done, const std::byte* mbarrier = nullptr);
  void notify_load(const copy& done, const std::byte* mbarrier) const;
  void notify_store(const copy& done, bool has_read, bool has_written) const;
  queue& queue_of(family kind, unsigned thread);

  std::span<std::byte> shared_;
  std::size_t threads_ = 0;
  marks writers_, readers_, multipliers_;
  std::size_t in_flight_ = 0;
  std::uint64_t next_serial_ = 0;
  std::vector<queue> queues_;
  std::map<const std::byte*, std::deque<mbarrier_work>> mbarrier_work_;
};

}  // namespace warpmem::executor
