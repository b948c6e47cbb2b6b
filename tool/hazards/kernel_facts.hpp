// What the checks read from a kernel's text, once.
#pragma once

#include <atomic>

#include "hazards/places.hpp"
#include "hazards/value_flow.hpp"

namespace warpmem::hazards {

struct site_facts {
  access_traits traits;  // of a copy, those of its read
  bool acquires = false, releases = false;
  bool swaps = false, exchanges = false, clears = false;  // an atomic cas, exch or and
  bool fences_shared_proxy = false, fences_global_proxy = false;
  bool is_aligned_barrier = false;  // all threads must reach this very instruction
  bool waits = false;               // it reads a flag or a counter until that is right
  bool only_returns = false;        // it is up to the caller whether the result decides anything
  bool reduces = false;             // a bulk copy whose write is an atomic update
  bool has_user_line = false;
  bool loads_lone_value = false;  // a scalar in the user's code, and not one of a struct's parts
  bool loads_float = false;
  std::uint8_t element_bytes = 0;
  std::vector<value_flow> flows;
};

class kernel_facts {
 public:
  kernel_facts(const executor::launch_info& launch, place_table& places);

  [[nodiscard]] const site_facts& operator[](std::uint32_t site) const { return facts_[site]; }

  // The place of a site's read, or of its write. The calls matter only where the site is not in the user's code.
  place_id place(std::uint32_t site, bool writes, std::uint32_t width, std::span<const std::uint32_t> calls = {}) {
    if (!calls.empty() && !facts_[site].has_user_line) return place_through_calls(site, writes, width, calls);
    const place_id known = direct_[2 * site + writes].load(std::memory_order_acquire);
    return known != 0 ? known - 1 : add_place(site, writes, width);
  }
  [[nodiscard]] support::hazard_place show(std::uint32_t site, std::span<const std::uint32_t> calls = {}) const;
  // Whether two sites are copies that the compiler made of one call in the source.
  [[nodiscard]] bool is_same_source(std::uint32_t a, std::uint32_t b) const;

  // Whether the source has a barrier for the block between two lines of one file.
  [[nodiscard]] bool has_barrier_between(const support::source_position& first, std::uint32_t last_line) const;

  std::uint32_t registers = 0;  // flow_operand::id is below this
  bool has_fences = false;      // or accesses that acquire or release
  bool has_device_fences = false;
  bool has_partial_barriers = false;  // mbarriers, or barriers with a number of threads
  bool has_bulk_copies = false;
  bool has_waits = false;
  bool is_debug = false;     // built with -G
  bool is_toolkits = false;  // Thrust's or CUB's
  // Whether any two blocks, or two warps between block-wide barriers, are sure to be unordered.
  [[nodiscard]] bool is_plain() const { return !has_fences && !has_partial_barriers; }

 private:
  [[nodiscard]] access_traits traits_of(std::uint32_t site, bool writes) const;
  [[nodiscard]] std::vector<const executor::instruction_site*> sites_of(std::span<const std::uint32_t> calls) const;
  place_id add_place(std::uint32_t site, bool writes, std::uint32_t width);
  place_id place_through_calls(std::uint32_t site, bool writes, std::uint32_t width,
                               std::span<const std::uint32_t> calls);

  const ptx::function& kernel_;
  std::span<const executor::instruction_site> sites_;
  place_table& places_;
  std::vector<site_facts> facts_;
  std::vector<std::atomic<place_id>> direct_;  // one more than the place
  std::mutex lock_;
  std::map<std::tuple<std::uint32_t, bool, std::uint32_t>, place_id> called_;  // by site and the user's call
};

}  // namespace warpmem::hazards
