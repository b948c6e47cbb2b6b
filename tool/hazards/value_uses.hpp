// What a function does with the value of a load or an atomic, as far as its text shows. PTX does not say whether a
// volatile word is data or a flag, so the checks ask whether the code waits on it.
#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "executor/observer.hpp"

namespace warpmem::hazards {

class value_uses {
 public:
  // The sites of one function, in order.
  explicit value_uses(std::span<const executor::instruction_site> sites);

  [[nodiscard]] bool is_read(std::uint32_t index) const;
  // It reaches a comparison, or leaves the function.
  [[nodiscard]] bool decides(std::uint32_t index) const;
  // The same, unless it only leaves as the function's result.
  [[nodiscard]] bool decides_here(std::uint32_t index) const;
  // It is what a loop waits for, or what a branch to a fence tests.
  [[nodiscard]] bool is_awaited(std::uint32_t index);
  // The same, or it is a first look before such a loop, or it is only tested against a constant.
  [[nodiscard]] bool polls(std::uint32_t index);
  // It is the first guess of a loop around a compare-and-swap, which checks it.
  [[nodiscard]] bool seeds_swap(std::uint32_t index) const;
  // No other load comes from the same place in the source.
  [[nodiscard]] bool is_only_load_there(std::uint32_t index) const;

 private:
  using source_place = std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>;  // a file, a line and a column
  struct loop {
    std::set<std::uint32_t> body;
    bool stores = false;
  };

  // The instructions that depend on the result, through all of them or only through those that copy.
  [[nodiscard]] std::set<std::uint32_t> dependents(std::uint32_t index, bool only_copies) const;
  [[nodiscard]] std::vector<std::uint32_t> successors(std::uint32_t index) const;
  [[nodiscard]] bool stores_result(const ptx::instruction& each) const;
  [[nodiscard]] bool is_only_tested(std::uint32_t index) const;
  [[nodiscard]] bool leads_to_fence(std::uint32_t branch) const;

  [[nodiscard]] source_place source_of(std::uint32_t index) const;
  void find_loops();

  const ptx::function& function_;
  const std::vector<ptx::instruction>& code_;
  std::vector<std::vector<std::string>> results_;  // by instruction
  std::unordered_map<std::string, std::vector<std::uint32_t>> readers_;
  bool has_found_loops_ = false;
  std::map<std::uint32_t, loop> loops_;  // by their first instruction
  std::map<std::uint32_t, bool> awaited_;
  std::map<source_place, unsigned> loads_;
};

}  // namespace warpmem::hazards
