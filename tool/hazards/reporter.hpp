// Turns what the checks find into reports, once for each pair of places.
#pragma once

#include <set>

#include "hazards/kernel_facts.hpp"
#include "hazards/record.hpp"

namespace warpmem::hazards {

struct context;

// Two accesses to one byte, of which `old` came first in this run.
struct conflict {
  enum reason : std::uint8_t { unordered, scope, streams, proxy, non_coherent, lock, unlock };

  static conflict between(reason why, const record& old, const record& fresh, std::uint64_t line, byte_mask bytes) {
    const byte_mask first = bytes & -bytes;
    return {why,
            old,
            fresh,
            line + std::countr_zero(bytes),
            *lanes_of{old.lanes_at(first)},
            *lanes_of{fresh.lanes_at(first)}};
  }

  reason why = unordered;
  record old{}, fresh{};
  std::uint64_t address = 0;
  unsigned old_lane = 0, lane = 0;
  bool is_shared = false;
  bool is_released = false;        // the later thread has read a flag that released `old`, and lacks only the acquire
  std::optional<place_id> flag{};  // where its block last read a flag, or where it lets go of its lock
};

// The load of something that nothing wrote.
struct unwritten_read {
  std::uint64_t address = 0;
  place_id place = 0;
  std::uint16_t thread = 0;
  ptx::state_space space = ptx::state_space::global;
};

// A thread at an instruction of the running kernel.
struct thread_at {
  std::uint32_t site = 0, thread = 0;
  std::span<const std::uint32_t> calls{};
};

// Any worker may call the functions that report.
class reporter {
 public:
  explicit reporter(context& shared) : context_(shared) {}

  void begin_launch(const kernel_facts& kernel, const executor::launch_info& launch);

  // A race is held back, in case the same places race more widely and need another fix.
  void report(const conflict& pair);
  void send_held_back();
  void report_host(const record& old, std::uint64_t address, bool writes, const std::vector<void*>& stack);
  // `action` says what the use is: "use in a branch".
  void report_use(serial block, const unwritten_read& read, const thread_at& use, const char* action);
  // An accumulator is used before the wait for its wgmma.
  void report_early_use(serial block, const thread_at& product, const thread_at& use);
  void report_barriers(serial block, const thread_at& first, const thread_at& second);

 private:
  void send(const conflict& pair);
  bool is_new(support::hazard_kind kind, std::uint64_t first, std::uint64_t second);
  [[nodiscard]] support::hazard_place show(const record& made, unsigned lane, bool with_stream) const;
  [[nodiscard]] support::hazard_place show(serial block, const thread_at& at, const char* action) const;
  void add_thread(support::hazard_place& shown, serial block, unsigned thread) const;
  [[nodiscard]] std::string describe_memory(ptx::state_space space, std::uint64_t address) const;

  context& context_;
  const kernel_facts* kernel_ = nullptr;
  std::span<const executor::shared_variable> shared_variables_;
  std::mutex lock_;
  std::set<std::tuple<support::hazard_kind, std::uint64_t, std::uint64_t>> reported_;
  std::vector<conflict> held_back_;
  // A read that won a race against its write finds nothing written. The race's report is enough for that.
  std::vector<std::pair<place_id, support::hazard>> held_back_uses_;
  std::set<place_id> raced_first_;
};

}  // namespace warpmem::hazards
