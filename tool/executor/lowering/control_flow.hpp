// Lays a function's basic blocks out so that every branch goes forward, except one at the end of each loop.
//
// A warp always runs the lanes that are furthest behind. In this order that makes lanes meet again after both sides of
// a branch, at the end of each iteration and after a loop, as on a GPU, even when some have left by `break` or
// `return`.
#pragma once

#include "ptx/syntax.hpp"

namespace warpmem::executor {

struct basic_block {
  std::uint32_t begin = 0, end = 0;  // instructions
  bool falls_through = true;
  std::vector<std::uint32_t> successors;
};

struct layout_entry {
  std::uint32_t block = 0;
  bool is_loop_end = false;  // the place that jumps back to `block`
};

class control_flow {
 public:
  explicit control_flow(const ptx::function& source);

  // The last block is empty and stands for the end of the function.
  std::vector<basic_block> blocks;
  // The blocks that can be reached, with each loop's together.
  std::vector<layout_entry> layout;

  // The blocks that a `bra` or `brx` names, in order. Throws ptx::syntax_error.
  [[nodiscard]] std::vector<std::uint32_t> targets(const ptx::instruction& branch) const;

 private:
  void lay_out(const std::vector<std::uint32_t>& roots, unsigned depth);

  const ptx::function& source_;
  std::vector<std::uint32_t> block_at_;  // by instruction
  std::vector<std::uint32_t> order_, low_;
};

}  // namespace warpmem::executor
