// The running counts of one PTX instruction in one address space.
#pragma once

#include <map>
#include <optional>

#include "executor/observer.hpp"
#include "model/rewrite.hpp"
#include "model/traffic.hpp"
#include "profile/result.hpp"
#include "profile/sector_set.hpp"
#include "profile/tracer.hpp"

namespace warpmem::profile {

struct sample {
  warp_id from;
  model::request request;  // inactive if there is none yet
  std::uint32_t excess = 0;
};

// What a tally has found. Those of several workers merge, with a result that does not depend on who ran which block.
struct observations {
  counts traffic;
  counts retries;              // the loads of an atomic that ptxas made a loop of
  std::uint64_t bypassed = 0;  // model::bypassing_sectors
  std::uint64_t straddling = 0;
  std::uint64_t turns = 0;  // of an atomic on shared memory
  traced_counts traced;
  std::map<model::spacing, std::uint64_t> spacings;  // to their cost
  std::map<std::uint32_t, std::uint64_t> steps;      // how often a thread moved on by so many bytes; 0 for far
  sector_set sectors;
  sample first, worst;

  void merge(const observations& other);
};

class tally {
 public:
  tally(const model::rewrite& rewrite, memory_space space, operation kind, std::uint32_t width);

  void note_matrices() { moves_matrices_ = true; }
  // Also passes the requests on for the model of time.
  void trace(tracer& to, std::uint32_t site, bool combines_lanes) {
    tracer_ = &to;
    site_ = site;
    combines_lanes_ = combines_lanes;
  }

  // Notes where a thread is, for each execution of the PTX instruction.
  void follow(warp_id from, model::lane_mask active, const std::uint64_t* addresses);

  // Counts the machine instructions of one execution.
  void count(warp_id from, model::lane_mask active, const std::uint64_t* addresses);

  void count_bulk(warp_id from, std::uint64_t address, std::uint32_t bytes);

  void count_bypassed(std::uint32_t sectors) { seen_.bypassed += sectors; }

  // No count may follow.
  observations finish();

  [[nodiscard]] const std::vector<model::piece>& pieces() const { return pieces_; }

 private:
  // Most requests of an instruction differ from the last only by a shift, and then cost the same.
  struct shape {
    model::lane_mask active = 0;
    std::uint64_t phase_mask = 0;                           // which low bits of the first lane's address matter
    std::uint64_t phase = 0;                                // those bits
    std::array<std::uint64_t, model::warp_size> offsets{};  // from that address
    counts traffic, retries;
    model::spacing spacing;
    bool straddles = false;
    footprint global;
    std::uint32_t turns = 0;         // of an atomic on shared memory
    std::uint64_t near_sectors = 0;  // its sectors as bits, if all are among the next 64; else 0
    std::uint64_t repeats = 0;
    std::uint64_t noted_sector = 0;  // the last such sector from which they went into the set, plus 1
  };
  struct position {
    std::uint64_t block = ~std::uint64_t{0}, address = 0;
    unsigned lane = 0;
  };

  [[nodiscard]] bool is_shifted(model::lane_mask active, const std::uint64_t* addresses, std::uint64_t base) const;
  void learn_shape(model::lane_mask active, const std::uint64_t* addresses, std::uint64_t base);
  void measure(warp_id from, const std::uint64_t* addresses, std::uint64_t base, bool is_new_shape);
  [[nodiscard]] model::cost cost_of(const model::request& request) const;
  void measure_writes(const model::request& request);
  void settle_steps();
  void settle_shape();

  model::rewrite::form form_;
  memory_space space_;
  operation kind_;
  std::vector<model::piece> pieces_;
  tracer* tracer_ = nullptr;
  std::uint32_t site_ = 0;
  bool combines_lanes_ = false, moves_matrices_ = false;
  std::uint32_t step_ = 0;
  std::uint64_t step_repeats_ = 0;
  std::optional<std::uint64_t> leading_offset_;
  shape last_;
  std::array<position, 32> positions_;  // for each warp of a block
  observations seen_;
};

}  // namespace warpmem::profile
