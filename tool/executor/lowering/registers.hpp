// Gives a function's registers their places in a frame. PTX declares thousands; those that live within one basic block
// share places, which keeps a block's warps in the host's caches.
#pragma once

#include <functional>
#include <unordered_map>

#include "executor/machine/code.hpp"

namespace warpmem::executor {

// Calls `visit(name, operand index, is_written)` for each name in an instruction. A guard counts as a read in operand
// 0.
void for_each_name(const ptx::instruction& source,
                   const std::function<void(const std::string&, std::size_t, bool)>& visit);

class register_file {
 public:
  struct placed {
    slot where = 0;
    std::uint32_t bits = 0;
  };

  void declare(const std::vector<ptx::register_declaration>& declarations);
  // Called for every instruction, in order, before any is lowered.
  void note_uses(const ptx::instruction& source, std::uint32_t block);

  std::optional<placed> find(const std::string& name);
  [[nodiscard]] bool is_ever_read(const std::string& name) const;
  // Valid until finish().
  slot temporary(std::uint32_t bits);
  // Frees the temporaries, and the registers that this instruction was the last to use.
  void finish(const ptx::instruction& source);

  [[nodiscard]] std::uint32_t bytes() const { return bytes_; }

 private:
  struct usage {
    placed place;
    std::uint32_t block = 0;
    const ptx::instruction* first = nullptr;
    const ptx::instruction* last = nullptr;
    bool is_block_local = false;
    bool is_read = false;
  };

  [[nodiscard]] std::uint32_t declared_bits(const std::string& name) const;
  slot allocate(std::uint32_t bits, bool may_reuse);

  std::unordered_map<std::string, ptx::register_declaration> singles_, ranges_;
  std::unordered_map<std::string, usage> used_;
  std::map<std::uint32_t, std::vector<slot>> free_;  // by size
  std::vector<placed> temporaries_;
  std::uint32_t bytes_ = sizeof(cache_line);
  slot next_predicate_ = always_true + sizeof(lane_mask);
};

}  // namespace warpmem::executor
