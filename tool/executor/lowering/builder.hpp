// What an instruction's lowering function works with: it reads modifiers and operands, and emits operations.
#pragma once

#include "executor/lowering/registers.hpp"
#include "executor/machine/access.hpp"
#include "executor/machine/data_type.hpp"

namespace warpmem::executor {

// Thrown for a form that is not implemented. The instruction then stops the program if it is ever reached.
struct refusal {};

struct symbol {
  ptx::state_space space = ptx::state_space::global;
  std::uint64_t address = 0;  // in its space; for one in the frame, as at call depth 0
  std::uint32_t size = 0;
  bool is_in_frame = false;
};

class builder;
using lowering = void(builder&);

// The meaning of instructions, which lowering is given and does not know by itself.
struct instruction_set {
  // Null for an instruction that is not supported.
  lowering* (*find)(const ptx::instruction& source);
  // Emits the read of %tid.x or the like. Gives nothing for any other name.
  std::optional<slot> (*read_special_register)(builder& b, const std::string& name, data_type as);
};

// What the builder needs to know of the kernel and the function around an instruction.
class lowering_context {
 public:
  virtual ~lowering_context() = default;
  virtual std::optional<symbol> find_symbol(const std::string& name) = 0;
  virtual std::optional<std::uint32_t> find_routine(const std::string& name) = 0;
  virtual std::optional<slot> read_special_register(builder& b, const std::string& name, data_type as) = 0;
  virtual slot constant(std::uint64_t bits, std::uint32_t width) = 0;
};

class builder {
 public:
  builder(lowering_context& context, kernel& whole, routine& into, register_file& registers,
          const ptx::instruction& source, std::uint32_t site);

  // Takes the last operand of any instruction with .L2::cache_hint, for the observers.
  void read_cache_policy();
  // Emits what was put off until the instruction's end. Refuses if an operand was never looked at.
  void finish();
  [[noreturn]] static void refuse() { throw refusal{}; }

  [[nodiscard]] bool is(std::string_view opcode) const { return source.opcode == opcode; }
  [[nodiscard]] bool has(std::string_view modifier) const { return source.has(modifier); }
  // The position in the list of the first that the instruction has, or -1.
  [[nodiscard]] int which(std::initializer_list<std::string_view> modifiers) const;
  [[nodiscard]] data_type type(std::size_t position = 0) const;
  [[nodiscard]] ptx::state_space space() const;
  [[nodiscard]] std::size_t operand_count() const { return source.operands.size(); }
  const ptx::operand& operand(std::size_t position);
  // The elements of a vector or a pair, or else the operand alone.
  std::span<const ptx::operand> elements(std::size_t position);

  // A source. An 8- or 16-bit integer is extended to 32 bits.
  slot in(const ptx::operand& from, data_type as);
  slot in(std::size_t position, data_type as) { return in(operand(position), as); }
  // A source whose upper bits do not matter.
  slot in_raw(const ptx::operand& from, data_type as);
  slot in_raw(std::size_t position, data_type as) { return in_raw(operand(position), as); }
  // A destination. A 32-bit result is extended if the register has 64 bits.
  slot out(const ptx::operand& to, data_type as);
  slot out(std::size_t position, data_type as) { return out(operand(position), as); }
  address_operand address(const ptx::operand& from, ptx::state_space space);
  address_operand address(std::size_t position, ptx::state_space space) { return address(operand(position), space); }

  slot temporary(data_type of) { return registers.temporary(of.bits); }
  slot constant(std::uint64_t bits, data_type of) { return context.constant(bits, of.bits); }

  // The reference is valid until the next call.
  op& emit(handler run, std::initializer_list<slot> arguments, std::int64_t value = 0);
  op& emit(handler run, std::initializer_list<slot> arguments, const address_operand& at);
  // Emits an operation whose result is a new temporary.
  slot compute(handler run, data_type result, std::initializer_list<slot> sources, std::int64_t value = 0);
  void copy(slot to, slot from, data_type of);
  slot extend(slot value, data_type from);

  // Calls `make` once for each name in a kernel. The result lasts as long as the kernel.
  template <class Make>
  const std::invoke_result_t<Make>& remember(const std::string& name, Make make) {
    using made = std::invoke_result_t<Make>;
    std::shared_ptr<const void>& kept = whole.details[name];
    if (kept == nullptr) kept = std::make_shared<const made>(make());
    return *static_cast<const made*>(kept.get());
  }
  // The op::value with which a handler finds these again, through details_of().
  template <class Details>
  std::int64_t keep(const Details& details) {
    return reinterpret_cast<std::int64_t>(&remember(std::to_string(whole.details.size()), [&] { return details; }));
  }

  lowering_context& context;
  kernel& whole;
  routine& into;
  register_file& registers;
  const ptx::instruction& source;

 private:
  slot immediate(const ptx::operand& from, data_type as);
  slot address_of_symbol(const symbol& target, std::int64_t offset, data_type as);
  [[noreturn]] void fail(const std::string& message) const { throw ptx::syntax_error(source.ptx_line, message); }

  op prototype_;
  std::uint64_t used_operands_ = 0;
  std::vector<op> deferred_;
};

}  // namespace warpmem::executor
