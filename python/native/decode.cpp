// Turns the PTX of one thread's integer and floating-point code into scalar_code.
#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <utility>

#include "native/scalar_code.hpp"
#include "ptx/parser.hpp"

namespace warpmem::python {
namespace {

using ptx::instruction;
using ptx::operand;
using enum opcode;

constexpr std::string_view host_function = "warpmem_ask_host";
constexpr unsigned max_call_depth = 32;
constexpr scalar_type word{64}, predicate{1};

// Instructions that only name a result and its sources.
const std::map<std::string_view, opcode> plain_opcodes = {{"add", add},
                                                          {"sub", subtract},
                                                          {"div", divide},
                                                          {"rem", remainder},
                                                          {"min", minimum},
                                                          {"max", maximum},
                                                          {"neg", negate},
                                                          {"abs", absolute},
                                                          {"and", bit_and},
                                                          {"or", bit_or},
                                                          {"xor", bit_xor},
                                                          {"not", bit_not},
                                                          {"shl", shift_left},
                                                          {"shr", shift_right},
                                                          {"bfe", extract},
                                                          {"bfi", insert},
                                                          {"prmt", permute},
                                                          {"popc", count_bits},
                                                          {"clz", leading_zeros},
                                                          {"bfind", highest_bit},
                                                          {"brev", reverse_bits},
                                                          {"selp", select},
                                                          {"rcp", reciprocal},
                                                          {"sqrt", square_root},
                                                          {"copysign", copy_sign},
                                                          {"fma", fused_multiply_add},
                                                          {"cvta", move},
                                                          {"mov", move},
                                                          {"mul", multiply},
                                                          {"mad", multiply},
                                                          {"shf", funnel_left},
                                                          {"cvt", convert},
                                                          {"setp", compare}};

const std::map<std::string_view, unsigned> comparisons = {{"eq", equal},
                                                          {"ne", less | greater},
                                                          {"lt", less},
                                                          {"le", less | equal},
                                                          {"gt", greater},
                                                          {"ge", greater | equal},
                                                          {"lo", less},
                                                          {"ls", less | equal},
                                                          {"hi", greater},
                                                          {"hs", greater | equal},
                                                          {"num", less | equal | greater},
                                                          {"nan", unordered}};

[[noreturn]] void refuse(const instruction& at) {
  throw std::runtime_error("this NVRTC compiled the library's host code to `" + at.text() +
                           "`, which warpmem cannot run. Install another release of nvidia-cuda-nvrtc");
}

std::vector<scalar_type> types_of(const instruction& at) {
  std::vector<scalar_type> types;
  for (const std::string& each : at.modifiers) {
    const std::uint32_t bits = ptx::type_bits(each);
    if (bits > word.bits || (bits != 0 && each.find('f') != std::string::npos && each != "f32" && each != "f64"))
      refuse(at);
    if (bits != 0) types.push_back({static_cast<std::uint8_t>(bits), each[0] == 's', each[0] == 'f'});
  }
  return types;
}

unsigned outcomes_of(const instruction& at) {
  const std::string_view name = at.modifiers.at(0);
  if (const auto found = comparisons.find(name); found != comparisons.end()) return found->second;
  return comparisons.at(name.substr(0, 2)) | unordered;  // as in ltu
}

// What all the functions of one entry share.
struct builder {
  const ptx::module& module;
  const kernel_finder& find_kernel;
  scalar_code code{.operations = {}, .values = {0, 1}, .frame_addresses = {}, .parameters = {}, .variables = {}};
  std::map<std::uint64_t, slot> constants{};
  std::map<std::string, std::uint64_t> symbols{};

  slot add_value(std::uint64_t initial = 0) {
    code.values.push_back(initial);
    return code.values.size() - 1;
  }

  slot constant(std::uint64_t value) {
    const auto [at, is_new] = constants.try_emplace(value);
    return is_new ? at->second = add_value(value) : at->second;
  }

  slot place_in_frame(const ptx::variable& variable) {
    const std::size_t offset = (code.frame_bytes + variable.alignment - 1) / variable.alignment * variable.alignment;
    code.frame_bytes = offset + variable.size;
    return code.frame_addresses.emplace_back(add_value(offset));
  }

  std::uint64_t address_of(const std::string& name) {
    if (symbols.contains(name)) return symbols[name];
    const auto variable = std::ranges::find(module.variables(), name, &ptx::variable::name);
    if (variable == module.variables().end()) return symbols[name] = find_kernel(name);
    auto* bytes =
        reinterpret_cast<char*>(code.variables.emplace_back(variable->size / sizeof(std::max_align_t) + 1).data());
    std::ranges::copy(variable->initial, bytes);
    symbols[name] = reinterpret_cast<std::uint64_t>(bytes);
    for (const ptx::relocation& each : variable->relocations) {
      const std::uint64_t address = (address_of(each.symbol) + each.addend) >> each.shift;
      std::memcpy(bytes + each.offset, &address, each.size);
    }
    return symbols[name];
  }
};

// One copy of a function, with registers and variables of its own.
class function_decoder {
 public:
  // `places` has the addresses of the parameters and the results.
  function_decoder(builder& whole, const ptx::function& function, std::map<std::string, slot> places, unsigned depth)
      : whole_(whole), function_(function), names_(std::move(places)), depth_(depth) {
    for (const ptx::variable& each : function.variables) names_[each.name] = whole.place_in_frame(each);
  }

  void decode() {
    std::vector<operation>& operations = whole_.code.operations;
    std::vector<std::size_t> starts;
    for (const instruction& each : function_.instructions) {
      starts.push_back(operations.size());
      at_ = &each;
      decode_instruction();
    }
    starts.push_back(operations.size());
    for (const std::size_t each : jumps_) operations[each].offset = starts[operations[each].offset];
  }

 private:
  bool is_register(const std::string& name) const {
    return name.starts_with('%') || name == "_" ||
           std::ranges::count(function_.registers, name, &ptx::register_declaration::name) != 0;
  }

  slot named(const std::string& name) {
    if (name.empty()) return zero_slot;
    if (names_.contains(name)) return names_[name];
    if (name.starts_with('%') && name.find('.') != std::string::npos) refuse(*at_);  // such as %tid.x
    return names_[name] = is_register(name) ? whole_.add_value() : whole_.constant(whole_.address_of(name));
  }

  slot source(const operand& from, scalar_type type) {
    if (from.kind == operand::form::name) {
      if (from.negated) return emit(bit_not, predicate, whole_.add_value(), named(from.name)).result;
      if (from.value == 0) return named(from.name);
      return emit(add, word, whole_.add_value(), named(from.name), whole_.constant(from.value)).result;
    }
    if (!from.elements.empty()) refuse(*at_);
    if (type.is_float && type.bits == 32 && from.kind != operand::form::float32)
      return whole_.constant(std::bit_cast<std::uint32_t>(static_cast<float>(from.as_double())));
    if (type.is_float && type.bits == 64) return whole_.constant(std::bit_cast<std::uint64_t>(from.as_double()));
    return whole_.constant(from.value & ~std::uint64_t{0} >> (word.bits - type.bits));
  }

  operation& emit(opcode code, scalar_type type, slot result, slot a = 0, slot b = 0, slot c = 0, slot d = 0) {
    return whole_.code.operations.emplace_back(
        operation{.code = code, .type = type, .source_type = type, .result = result, .a = a, .b = b, .c = c, .d = d});
  }

  void jump_to(std::size_t instruction_index, slot condition = one_slot, bool jumps_if = true) {
    jumps_.push_back(whole_.code.operations.size());
    operation& made = emit(jump, word, 0, condition);
    made.offset = static_cast<std::int32_t>(instruction_index);
    made.jumps_if = jumps_if;
  }

  void decode_instruction() {
    const std::string& name = at_->opcode;
    const std::vector<operand>& operands = at_->operands;
    if (const std::optional<operand>& guard = at_->guard) {
      if (name == "bra") return jump_to(function_.labels.at(operands.at(0).name), named(guard->name), !guard->negated);
      jump_to(at_ - function_.instructions.data() + 1, named(guard->name), guard->negated);
    }
    if (name == "ret" || name == "exit" || name == "trap") return jump_to(function_.instructions.size());
    if (name == "bra") return jump_to(function_.labels.at(operands.at(0).name));
    if (name == "call") return decode_call();
    if (name == "brx") {
      emit(jump_through_table, word, 0, named(operands.at(0).name));
      for (const std::string& label : function_.branch_targets.at(operands.at(1).name))
        jump_to(function_.labels.at(label));
      return;
    }
    const std::vector<scalar_type> types = types_of(*at_);
    if (types.empty()) refuse(*at_);
    if (name == "ld" || name == "st") return decode_access(types[0]);
    if (name == "mov" && (!operands.at(0).elements.empty() || !operands.at(1).elements.empty()))
      return decode_packing(types[0]);
    if (!plain_opcodes.contains(name) || at_->has("sat") || at_->has("cc") || at_->has("shiftamt")) refuse(*at_);
    decode_arithmetic(plain_opcodes.at(name), types.front(), types.back());
  }

  static std::span<const operand> elements_of(const operand& whole) {
    return whole.elements.empty() ? std::span(&whole, 1) : std::span(whole.elements);
  }

  void decode_access(scalar_type type) {
    const bool is_load = at_->opcode == "ld";
    const operand& address = at_->operands.at(is_load ? 1 : 0);
    const std::span<const operand> elements = elements_of(at_->operands.at(is_load ? 0 : 1));
    slot base = named(address.name);
    // A vector's first element may overwrite its address.
    if (is_load && elements.size() > 1) base = emit(move, word, whole_.add_value(), base).result;
    std::int64_t offset = address.value;
    for (const operand& each : elements) {
      const slot held = source(each, type);
      (is_load ? emit(load, type, held, base) : emit(store, type, 0, base, held)).offset = offset;
      offset += type.bits / 8;
    }
  }

  void decode_packing(scalar_type type) {
    const bool packs = at_->operands[0].elements.empty();
    const slot packed = source(at_->operands[packs ? 0 : 1], type);
    const std::vector<operand>& parts = at_->operands[packs ? 1 : 0].elements;
    const unsigned bits = type.bits / parts.size();
    for (unsigned i = 0; i < parts.size(); ++i) {
      const slot part = source(parts[i], word), first = whole_.constant(i * bits), length = whole_.constant(bits);
      packs ? emit(insert, type, packed, part, packed, first, length)
            : emit(extract, type, part, packed, first, length);
    }
  }

  void decode_arithmetic(opcode code, scalar_type type, scalar_type source_type) {
    const std::vector<operand>& operands = at_->operands;
    if (code == multiply) code = at_->has("hi") ? multiply_high : at_->has("wide") ? multiply_wide : multiply;
    if (code == funnel_left && at_->has("r")) code = funnel_right;
    if (at_->opcode == "mad" && type.is_float) code = fused_multiply_add;
    if ((code == permute && at_->modifiers.size() > 1) || at_->has("clamp")) refuse(*at_);
    std::array<slot, 4> from{};
    for (std::size_t i = 1; i < operands.size(); ++i)
      from.at(i - 1) = source(operands[i], code == multiply_wide && i == 3 ? word : source_type);
    if (operands.at(0).kind != operand::form::name) refuse(*at_);
    const bool has_second_step = (code == compare && operands.size() == 4) || (at_->opcode == "mad" && !type.is_float);
    const slot result = named(operands[0].name), first = has_second_step ? whole_.add_value() : result;

    operation& made = emit(code, type, first, from[0], from[1], from[2], from[3]);
    made.source_type = source_type;
    if ((type.is_float || source_type.is_float) && code != move && code != select)
      made.real_code = std::exchange(made.code, real);
    if (code == compare) made.outcomes = outcomes_of(*at_);
    for (const std::string& each : at_->modifiers) {
      const std::size_t mode = each.size() > 1 && each[0] == 'r' ? std::string_view("nzmp").find(each[1]) : each.npos;
      if (mode == each.npos) continue;
      made.round = static_cast<rounding>(mode);
      made.to_integer = each.ends_with('i');
    }
    if (!has_second_step) return;
    if (code == compare) {
      emit(at_->has("and") ? bit_and : at_->has("or") ? bit_or : bit_xor, predicate, result, first, from[2]);
    } else {
      emit(add, {static_cast<std::uint8_t>(type.bits * (code == multiply_wide ? 2 : 1))}, result, first, from[2]);
    }
  }

  void decode_call() {
    const std::vector<operand>& operands = at_->operands;
    const auto target = std::ranges::find(operands, operand::form::name, &operand::kind);
    const ptx::function* callee = target != operands.end() ? whole_.module.find(target->name) : nullptr;
    if (callee == nullptr || depth_ == max_call_depth) refuse(*at_);
    std::map<std::string, slot> places;
    for (std::size_t i = 0; i < callee->results.size(); ++i)
      places[callee->results[i].name] = named(operands[0].elements.at(i).name);
    for (std::size_t i = 0; i < callee->parameters.size(); ++i)
      places[callee->parameters[i].name] = named(operands.back().elements.at(i).name);
    if (callee->name != host_function) return function_decoder(whole_, *callee, places, depth_ + 1).decode();
    const slot message = emit(load, word, whole_.add_value(), places.begin()->second).result;
    emit(ask_host, word, 0, message);
  }

  builder& whole_;
  const ptx::function& function_;
  std::map<std::string, slot> names_;
  unsigned depth_;
  const instruction* at_ = nullptr;
  std::vector<std::size_t> jumps_;  // whose offset is still an index in the function's instructions
};

}  // namespace

scalar_code decode(const ptx::module& module, std::string_view entry, const kernel_finder& find_kernel) {
  const ptx::function* function = module.find(entry);
  if (function == nullptr) throw std::runtime_error("there is no plan named " + std::string(entry));
  builder whole{module, find_kernel};
  std::map<std::string, slot> places;
  for (const ptx::variable& each : function->parameters) {
    places[each.name] = whole.place_in_frame(each);
    whole.code.parameters.push_back({whole.code.values[places[each.name]], each.size});
  }
  function_decoder(whole, *function, places, 0).decode();
  return std::move(whole.code);
}

}  // namespace warpmem::python
