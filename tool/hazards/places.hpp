// The places in the code that touch memory, and what the memory model says of each.
#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "executor/observer.hpp"
#include "hazards/budget.hpp"
#include "support/hazard.hpp"

namespace warpmem::hazards {

struct access_traits {
  bool writes : 1 = false;
  bool is_atomic : 1 = false;
  bool is_strong : 1 = false;    // an atomic, a relaxed, acquiring or releasing access, or the poll of a volatile flag
  bool is_volatile : 1 = false;  // and no poll
  bool is_block_scoped : 1 = false;
  bool is_system_scoped : 1 = false;
  bool observes : 1 = false;     // it is strong or volatile, and the thread may act on what it reads
  bool decides : 1 = false;      // what it reads reaches a comparison
  bool is_coherent : 1 = false;  // it does not go through L1, so it sees released data even with no acquire
  bool is_non_coherent : 1 = false;
  bool is_copy : 1 = false;  // cp.async or cp.async.bulk
  bool is_bulk : 1 = false;
  bool is_in_toolkit : 1 = false;  // it has no line of the user's, or it is cuda::memcpy_async
  bool is_transfer : 1 = false;    // a copy, a fill or a free that the host put in a stream
  bool may_overhang : 1 = false;   // warpmem reads whole 16-byte words, and discards what lies beside its range
  bool is_product : 1 = false;     // wgmma's read of shared memory, which counts as a bulk copy's

  [[nodiscard]] bool is_like(access_traits other) const {
    return std::bit_cast<std::uint16_t>(*this) == std::bit_cast<std::uint16_t>(other);
  }
  [[nodiscard]] bool is_store() const { return writes && !is_atomic && !is_bulk && !is_transfer; }
};

using place_id = std::uint32_t;
inline constexpr unsigned place_bits = 20;

// The accesses of one kernel that have the same lines, traits and width are one place.
class place_table {
 public:
  static constexpr place_id transfer_read = 0, transfer_write = 1;

  place_table();

  struct place {
    support::hazard_place shown;  // with no thread
    std::uint32_t width = 0;
  };

  // `calls` are the calls that led to the site, innermost first. Any thread may call this.
  place_id add(const ptx::function& kernel, const executor::instruction_site& site,
               std::span<const executor::instruction_site* const> calls, access_traits traits, std::uint32_t width);

  [[nodiscard]] access_traits traits(place_id id) const { return traits_[id]; }
  [[nodiscard]] place at(place_id id) const;

 private:
  struct key {
    const ptx::function* kernel;
    std::vector<support::source_position> lines;
    std::uint16_t traits;
    std::uint32_t width;
    auto operator<=>(const key&) const = default;
  };

  mutable std::mutex lock_;
  std::map<key, place_id> ids_;
  std::deque<place> places_;
  zeroed_array<access_traits> traits_{1 << place_bits};
};

// The site's line, then those that it was inlined into. Empty with no line table.
std::vector<ptx::source_line> lines_of(const executor::instruction_site& site);

// The site and its calls as a report shows them.
support::hazard_place show_site(const ptx::function& kernel, const executor::instruction_site& site,
                                std::span<const executor::instruction_site* const> calls);

}  // namespace warpmem::hazards
