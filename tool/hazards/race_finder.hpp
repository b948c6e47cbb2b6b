// Checks one block's accesses against the history of a line, and adds them to it.
#pragma once

#include "hazards/context.hpp"
#include "hazards/lock_checks.hpp"
#include "hazards/reporter.hpp"

namespace warpmem::hazards {

inline bool is_strong_for_all(access_traits traits, bool is_shared) {
  return traits.is_strong && (is_shared || !traits.is_block_scoped);
}

inline access_class class_of(access_traits traits, bool is_shared) {
  if (traits.is_bulk || traits.decides) return access_class::other;
  if (!traits.writes && !traits.is_strong) return access_class::read;
  return traits.is_atomic && is_strong_for_all(traits, is_shared) ? access_class::atomic : access_class::other;
}

// What is the same for all the pieces of one access.
struct access_plan {
  access_traits traits;
  access_class kind = access_class::other;
  bool is_shared = false;
  std::uint32_t stamp = 0;  // as line_history's
  bool checks = true, checks_proxy = true, records = true;
};

// The bytes that a store is about to write to a line, and the line itself.
struct stored_line {
  const std::byte* values = nullptr;
  const std::byte* memory = nullptr;
};

class race_finder {
 public:
  race_finder(context& shared, const kernel_facts& kernel, const block_order& order, lock_checks& locks)
      : context_(shared), kernel_(kernel), order_(order), locks_(locks), launch_(shared.streams.current().first) {}

  // `shared_stamp` is 0 for global memory.
  [[nodiscard]] access_plan plan(place_id place, std::uint32_t shared_stamp) const {
    const access_traits traits = context_.places.traits(place);
    const bool is_shared = shared_stamp != 0;
    return {traits, class_of(traits, is_shared), is_shared, is_shared ? shared_stamp : launch_};
  }

  static bool is_saturated(const access_plan& plan, const line_history& line, byte_mask bytes) {
    return line.stamp == plan.stamp && (bytes & ~line.saturated) == 0 && line.saturated_class == plan.kind;
  }
  void visit(const access_plan& plan, line_history& line, std::uint64_t address, const record& fresh,
             stored_line stored = {}) {
    if (!is_saturated(plan, line, fresh.bytes)) visit_unsaturated(plan, line, address, fresh, stored);
  }

  // The block has read a flag there. It only serves to word a report.
  std::optional<place_id> last_flag;

 private:
  struct meeting;

  void visit_unsaturated(const access_plan& plan, line_history& line, std::uint64_t address, record fresh,
                         stored_line stored);
  void restamp(const access_plan& plan, line_history& line);
  // Returns the bytes of the old record that the new one makes needless.
  byte_mask check(const meeting& pair);
  byte_mask check_other_work(const meeting& pair);
  void check_ordered(const meeting& pair, byte_mask bytes);
  [[nodiscard]] byte_mask unordered(const record& old, const record& fresh, byte_mask bytes, channel set) const;
  [[nodiscard]] byte_mask unobserved(const meeting& pair, byte_mask bytes) const;
  [[nodiscard]] byte_mask changed(const meeting& pair, byte_mask bytes) const;
  [[nodiscard]] conflict describe(conflict::reason why, const meeting& pair, byte_mask bytes) const;
  void saturate(const access_plan& plan, line_history& line, record& fresh) const;
  void thin_out(line_history& line) const;

  context& context_;
  const kernel_facts& kernel_;
  const block_order& order_;
  lock_checks& locks_;
  const serial launch_;
  work_filter earlier_{context_.streams};
};

}  // namespace warpmem::hazards
