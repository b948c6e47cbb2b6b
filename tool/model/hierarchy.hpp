// The L1 caches, L2 and DRAM. It is told of requests in the GPU's order, and says what each costs further down.
//
// L2 has two halves. A line's home is in one of them, and a multiprocessor on the other side keeps a copy in its own.
// L1 writes through. L2 writes back, and must first read a sector that is written only in part.
#pragma once

#include "model/cache.hpp"
#include "model/card.hpp"
#include "model/demand.hpp"

namespace warpmem::model {

enum class line_use : std::uint8_t {
  load,
  load_past_l1,
  store,
  store_past_l1,
  atomic,
  prefetch,
  demote,  // applypriority
  discard,
};

// What one request of a warp does to one line.
struct line_request {
  static constexpr unsigned number_bits = 42, step_bits = 22;

  std::uint64_t number : number_bits;
  std::uint64_t step : step_bits;  // when, from the start of its block
  std::uint32_t words;             // a bit for each 4 bytes
  std::uint32_t account : 24;      // who pays
  line_use use : 3;
  priority rank : 2;
  bool is_alone : 1;  // the request leaves the lines beside it alone
  bool fetches_line : 1;
};

// A bit for each sector that has any of a line's words, or all of them.
inline unsigned sectors_in(std::uint32_t words) {
  return ((words & 0xff) != 0) | ((words & 0xff00) != 0) << 1 | ((words & 0xff0000) != 0) << 2 |
         (words >> 24 != 0) << 3;
}
inline unsigned whole_sectors_in(std::uint32_t words) { return sectors_in(~words) ^ 15; }

// What the caches make of one account's requests.
struct cache_account {
  demand asked;                                                 // the reads of L2 and of DRAM
  demand owed;                                                  // what its writes will ask of DRAM when they leave L2
  double lines_waiting_for_l2 = 0, lines_waiting_for_dram = 0;  // the first includes the second
};

// What a write-back of these lines' words would ask of DRAM.
demand write_back_of(const cached_line& line, const card& gpu);
// The same for a read of so many bytes of a line.
demand dram_read_of(double bytes, bool is_alone, const card& gpu);

struct origin {
  unsigned multiprocessor = 0;
  unsigned side = 0;  // the half of L2 that is nearer
};

class hierarchy {
 public:
  explicit hierarchy(const card& gpu);

  // Empties the L1 caches, and gives them what shared memory leaves.
  void begin_launch(std::uint32_t l1_bytes, unsigned set_aside_ways);
  // `request` is of the sample. `now` counts round trips to memory.
  void serve(const line_request& request, origin from, std::uint64_t now, cache_account& account);
  // What has left L2 since the last call.
  demand take_write_backs();

  // A copy or a fill, between launches.
  void transfer(std::uint64_t address, std::uint64_t bytes, bool is_write);
  void demote_persisting();
  void clear();

  // Of the sample, as cache.hpp explains. It rises with the work done, and falls only when the caches are emptied.
  [[nodiscard]] unsigned level() const { return level_; }
  void raise_level(unsigned level);

 private:
  enum class source : std::uint8_t { l1, l2, dram };

  source load(const line_request& request, origin from, cache_account& account);
  source read_l2(const line_request& request, unsigned sectors, unsigned side, cache_account& account);
  source read_home(const line_request& request, unsigned sectors, cache_account& account);
  void write_home(const line_request& request, cache_account& account);
  cached_line& place_copy(const line_request& request, unsigned side);
  cached_line& place_at_home(const line_request& request);
  cached_line& place(cache& in, std::uint64_t number);
  cache& l1_of(unsigned multiprocessor);
  void write_back(cached_line& line);
  [[nodiscard]] double weight() const { return static_cast<double>(std::uint64_t{1} << level_); }

  const card& gpu_;
  unsigned level_ = 0;
  std::uint64_t served_ = 0;  // since the launch began or the level rose
  std::uint16_t now_ = 0;
  std::uint32_t l1_lines_ = 0;
  unsigned set_aside_ways_ = 0;
  std::vector<cache> l1_;
  std::vector<bool> is_l1_in_use_;
  std::array<cache, 2> l2_;
  demand written_back_;
};

}  // namespace warpmem::model
