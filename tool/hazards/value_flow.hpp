// How an instruction passes on bits that came from unwritten memory, as read from its text.
#pragma once

#include <optional>
#include <unordered_map>

#include "executor/observer.hpp"

namespace warpmem::hazards {

enum class flow_rule : std::uint8_t {
  // The results depend on the sources of one lane.
  compute,  // on all their bits
  carry,    // each bit on those below it
  halves,   // each half on the same half
  move,
  convert,
  bit_and,
  bit_or,
  bit_mix,
  shift_left,
  shift_right,
  funnel_left,
  funnel_right,
  permute,
  extract,
  insert,
  equal,
  select,
  // They depend on other lanes.
  shuffle,
  ballot,
  gather,
  transpose,
  multiply,
  // The instruction does more than write registers.
  load,
  store,
  atomic,
  load_parameter,
  store_parameter,
  call,
  leave,
  act,  // a branch, a barrier, a copy and the like, which use all their operands
};

enum class shuffle_mode : std::uint8_t { up, down, butterfly, index };

struct flow_operand {
  static constexpr std::uint32_t no_register = UINT32_MAX;
  std::uint32_t id = no_register;
  std::uint32_t place = 0;
  std::uint8_t bits = 0;
  bool is_negated = false;
  std::uint64_t value = 0;  // of a number; all ones for a symbol or a special register
};

struct value_flow {
  static constexpr std::uint8_t result_parameter = UINT8_MAX;

  flow_rule rule = flow_rule::compute;
  std::uint8_t bits = 0, source_bits = 0;  // of the types that it names. A 128-bit value is two operands of 64.
  bool is_signed = false;                  // the source's type
  bool wraps = false;                      // a funnel shift's amount
  bool zero_cancels = false;               // a product of matrices of integers
  shuffle_mode mode = shuffle_mode::index;
  std::optional<flow_operand> guard;
  std::vector<flow_operand> results, sources, addresses;
  // Where a parameter is: in the running call or in the one that it makes, and at which position.
  bool is_callees = false;
  std::uint8_t parameter = 0;
  std::uint32_t offset = 0;
};

// Numbers the registers of one kernel as it goes.
class flow_reader {
 public:
  value_flow read(const executor::lowered_instruction& lowered, const executor::instruction_site& site);
  [[nodiscard]] std::uint32_t registers() const { return ids_.size(); }

 private:
  void add(const executor::lowered_instruction& lowered, const ptx::operand& each, std::vector<flow_operand>& into);

  std::unordered_map<std::uint32_t, std::uint32_t> ids_;  // by place
};

}  // namespace warpmem::hazards
