#include "executor/lowering/builder.hpp"

#include "executor/machine/lanes.hpp"

namespace warpmem::executor {
namespace {

using form = ptx::operand::form;
using ptx::state_space;

template <class From, class To>
To convert(From value) {
  return static_cast<To>(value);
}
template <class Narrow>
std::int32_t extend_from(std::int32_t value) {
  return static_cast<Narrow>(value);  // NOLINT(bugprone-signed-char-misuse): the sign is meant to extend
}

const op* copy_predicate(warp& w, const op& o, lane_mask lanes) {
  write_predicate(w, o.arg[0], w.predicate(o.arg[1]) ^ static_cast<lane_mask>(o.value), lanes);
  return &o + 1;
}

template <class T>
const op* frame_address(warp& w, const op& o, lane_mask lanes) {
  broadcast<T>(w, o.arg[0], (std::uint64_t{w.current->depth} << local_address::depth_shift) + o.value, lanes);
  return &o + 1;
}

// The lanes of a warp seldom differ in their policy, so the first stands for all.
const op* hold_cache_policy(warp& w, const op& o, lane_mask lanes) {
  w.registers.policy = std::bit_cast<cache_policy>(w.values<std::uint64_t>(o.arg[0])[std::countr_zero(lanes)]);
  return &o + 1;
}

}  // namespace

builder::builder(lowering_context& context, kernel& whole, routine& into, register_file& registers,
                 const ptx::instruction& source, std::uint32_t site)
    : context(context), whole(whole), into(into), registers(registers), source(source) {
  prototype_.site = site;
  if (!source.guard) return;
  const auto guard = registers.find(source.guard->name);
  if (!guard || guard->bits != 1) fail("the guard " + source.guard->name + " is not a predicate");
  slot where = guard->where;
  // An instruction that writes its own guard must not change it for its later operations.
  for_each_name(source, [&](const std::string& name, std::size_t, bool is_written) {
    if (is_written && name == source.guard->name) where = compute(copy_predicate, pred, {guard->where});
  });
  prototype_.guard = where;
  prototype_.guard_flip = source.guard->negated ? all_lanes : 0;
}

void builder::read_cache_policy() {
  if (has("L2::cache_hint")) emit(hold_cache_policy, {in(operand_count() - 1, u64)});
}

void builder::finish() {
  if (operand_count() >= 64 || used_operands_ != (std::uint64_t{1} << operand_count()) - 1) refuse();
  into.ops.insert(into.ops.end(), deferred_.begin(), deferred_.end());
}

int builder::which(std::initializer_list<std::string_view> modifiers) const {
  int position = 0;
  for (const std::string_view each : modifiers) {
    if (has(each)) return position;
    ++position;
  }
  return -1;
}

data_type builder::type(std::size_t position) const {
  for (const std::string& each : source.modifiers) {
    if (const auto found = parse_type(each); found && position-- == 0) return *found;
  }
  refuse();
}

state_space builder::space() const {
  for (const std::string& each : source.modifiers) {
    if (each == "global") return state_space::global;
    if (each == "local") return state_space::local;
    if (each == "const") return state_space::constant;
    // With no clusters, a block's own shared memory is all of its cluster's.
    if (each.starts_with("shared")) return state_space::shared;
    if (each.starts_with("param")) return state_space::parameter;
  }
  return state_space::generic;
}

const ptx::operand& builder::operand(std::size_t position) {
  if (position >= operand_count()) fail(source.mnemonic() + " has too few operands");
  used_operands_ |= std::uint64_t{1} << position;
  return source.operands[position];
}

std::span<const ptx::operand> builder::elements(std::size_t position) {
  const ptx::operand& found = operand(position);
  if (found.kind == form::vector || found.kind == form::pair) return found.elements;
  return {&found, 1};
}

slot builder::immediate(const ptx::operand& from, data_type as) {
  if (as == pred) return constant(from.value != 0 ? all_lanes : 0, pred);
  if (as.bits > 64) refuse();
  if ((as != f32 && as != f64) || from.kind == (as == f32 ? form::float32 : form::float64)) {
    return constant(from.value, as);
  }
  const double value = from.as_double();
  return as == f32 ? constant(std::bit_cast<std::uint32_t>(static_cast<float>(value)), as)
                   : constant(std::bit_cast<std::uint64_t>(value), as);
}

slot builder::address_of_symbol(const symbol& target, std::int64_t offset, data_type as) {
  if (as.bits != 32 && as.bits != 64) fail("an address needs 32 or 64 bits");
  const std::uint64_t address = target.address + offset;
  if (!target.is_in_frame) return constant(address, as);
  return compute(as.is_wide() ? frame_address<std::uint64_t> : frame_address<std::uint32_t>, as, {},
                 static_cast<std::int64_t>(address));
}

slot builder::in_raw(const ptx::operand& from, data_type as) {
  if (from.kind == form::integer || from.kind == form::float32 || from.kind == form::float64)
    return immediate(from, as);
  if ((from.kind == form::vector || from.kind == form::list) && from.elements.size() == 1) {
    return in_raw(from.elements[0], as);
  }
  if (from.kind != form::name) refuse();
  if (const auto found = registers.find(from.name)) {
    if (from.value != 0) refuse();
    if (as == pred && found->bits == 1) {
      return from.negated ? compute(copy_predicate, pred, {found->where}, all_lanes) : found->where;
    }
    if (as != pred && found->bits == 64 && as.bits <= 32) {
      return compute(each_lane<convert<std::uint64_t, std::uint32_t>>, u32, {found->where});
    }
    if (as == pred || found->bits == 1 || std::max(found->bits, 32U) != std::max<unsigned>(as.bits, 32)) {
      fail(from.name + " has the wrong type for " + source.mnemonic());
    }
    return found->where;
  }
  if (const auto target = context.find_symbol(from.name)) return address_of_symbol(*target, from.value, as);
  if (const auto special = context.read_special_register(*this, from.name, as)) return *special;
  refuse();
}

slot builder::extend(slot value, data_type from) {
  if (from.bits != 8 && from.bits != 16) return value;
  constexpr handler handlers[2][2] = {{each_lane<extend_from<std::uint8_t>>, each_lane<extend_from<std::int8_t>>},
                                      {each_lane<extend_from<std::uint16_t>>, each_lane<extend_from<std::int16_t>>}};
  return compute(handlers[from.bits == 16][from.is_signed()], u32, {value});
}

slot builder::in(const ptx::operand& from, data_type as) {
  if (from.kind != form::integer || (as.bits != 8 && as.bits != 16)) return extend(in_raw(from, as), as);
  const unsigned unused = 64 - as.bits;
  const std::uint64_t top = static_cast<std::uint64_t>(from.value) << unused;
  return constant(as.is_signed() ? static_cast<std::int64_t>(top) >> unused : top >> unused, u32);
}

slot builder::out(const ptx::operand& to, data_type as) {
  if (to.kind == form::vector && to.elements.size() == 1) return out(to.elements[0], as);
  if (to.kind != form::name) refuse();
  if (to.name == "_") return temporary(as);
  const auto found = registers.find(to.name);
  if (!found) fail(to.name + " is not a register");
  if (as != pred && found->bits == 64 && as.bits <= 32) {
    op widen = prototype_;
    widen.run = as.is_signed() ? each_lane<convert<std::int32_t, std::int64_t>>
                               : each_lane<convert<std::uint32_t, std::uint64_t>>;
    widen.arg = {found->where, temporary(u32)};
    deferred_.push_back(widen);
    return widen.arg[1];
  }
  if ((as == pred) != (found->bits == 1) || std::max(found->bits, 32U) != std::max<unsigned>(as.bits, 32)) {
    fail(to.name + " has the wrong type for " + source.mnemonic());
  }
  return found->where;
}

address_operand builder::address(const ptx::operand& from, state_space space) {
  if (from.kind != form::address || !from.elements.empty()) refuse();
  if (from.name.empty()) return {constant(0, u64), true, space, from.value};
  if (const auto found = registers.find(from.name)) {
    if (found->bits == 1 || found->bits > 64) fail(from.name + " cannot hold an address");
    return {found->where, found->bits == 64, space, from.value};
  }
  const auto target = context.find_symbol(from.name);
  if (!target) refuse();
  const bool is_wide = target->space != state_space::shared;
  return {address_of_symbol(*target, 0, is_wide ? u64 : u32), is_wide, target->space, from.value};
}

op& builder::emit(handler run, std::initializer_list<slot> arguments, std::int64_t value) {
  if (run == nullptr) refuse();
  op& made = into.ops.emplace_back(prototype_);
  made.run = run;
  made.value = value;
  std::ranges::copy(arguments, made.arg.begin());
  return made;
}

op& builder::emit(handler run, std::initializer_list<slot> arguments, const address_operand& at) {
  op& made = emit(run, arguments, at.offset);
  made.arg.back() = at.base;
  made.wide_address = at.is_wide;
  made.space = at.space;
  return made;
}

slot builder::compute(handler run, data_type result, std::initializer_list<slot> sources, std::int64_t value) {
  op& made = emit(run, {temporary(result)}, value);
  std::ranges::copy(sources, made.arg.begin() + 1);
  return made.arg[0];
}

void builder::copy(slot to, slot from, data_type of) {
  if (of == pred) {
    emit(copy_predicate, {to, from});
  } else if (of.bits <= 32) {
    emit(each_lane<convert<std::uint32_t, std::uint32_t>>, {to, from});
  } else {
    emit(each_lane<convert<std::uint64_t, std::uint64_t>>, {to, from});
    if (of.bits == 128) copy(upper_half(to), upper_half(from), u64);
  }
}

}  // namespace warpmem::executor
