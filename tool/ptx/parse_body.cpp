#include <algorithm>
#include <array>
#include <set>

#include "ptx/module.hpp"
#include "ptx/parser.hpp"

namespace warpmem::ptx {
namespace {

constexpr std::uint32_t max_register_range = 1 << 24;
constexpr std::uint32_t max_nested_register_range = 1 << 10;
constexpr std::string_view selectors = "xyzw", colour_selectors = "rgba";

class body_parser {
 public:
  body_parser(lexer& in, std::span<const variable> module_variables, function& out)
      : in_(in), module_variables_(module_variables), out_(out) {}

  void parse_scope(unsigned depth) {
    if (depth > max_nesting) in_.fail("braces nest deeper than " + std::to_string(max_nesting));
    in_.expect("{");
    scope current{scope_count_++, innermost_, {}, {}};
    innermost_ = &current;
    const std::size_t first = out_.instructions.size();
    while (!in_.accept("}")) {
      if (in_.at("{")) {
        parse_scope(depth + 1);
      } else if (in_.at_directive()) {
        parse_directive(current);
      } else if (!in_.accept(";")) {
        parse_statement(current);
      }
    }
    innermost_ = current.outer;
    // Labels are used before they are declared, so a scope's names are made unique only once it has closed.
    if (current.names.empty()) return;
    for (std::size_t i = first; i < out_.instructions.size(); ++i) {
      instruction& each = out_.instructions[i];
      if (each.guard) rename(*each.guard, current);
      for (operand& used : each.operands) rename(used, current);
    }
  }

 private:
  struct scope {
    std::uint32_t id;
    const scope* outer;
    std::set<std::string, std::less<>> names;
    std::map<std::string, std::uint32_t> vectors;  // the vector registers, with their lengths
  };

  static std::string declare(scope& within, std::string_view name) {
    if (within.id == 0) return std::string(name);
    within.names.emplace(name);
    return std::string(name) + "@" + std::to_string(within.id);
  }

  static void rename(operand& used, const scope& within) {
    if (within.names.contains(used.name)) used.name += "@" + std::to_string(within.id);
    for (operand& element : used.elements) rename(element, within);
  }

  void parse_directive(scope& within) {
    if (in_.accept(".loc")) {
      parse_location();
    } else if (in_.at(".reg") || in_.peek().text.starts_with(".reg.")) {
      parse_registers(within);
    } else if (in_.at(".pragma")) {
      in_.skip_statement();
    } else if (space_of_directive(in_.peek().text)) {
      for (variable declared = parse_variable(in_);; declared = parse_next_variable(in_, declared)) {
        declared.name = declare(within, declared.name);
        declared.scope = within.id;
        out_.variables.push_back(declared);
        if (!in_.accept(",")) break;
      }
      in_.expect(";");
    } else {
      in_.fail_expected("an instruction or a declaration");
    }
  }

  struct register_type {
    std::uint32_t bits = 0;
    std::uint32_t vector_length = 0;
  };

  register_type parse_register_type() {
    std::string words;  // inline assembly often leaves the spaces out, as in .reg.b32
    while (in_.at_directive()) words += in_.next().text;
    std::string_view rest = std::string_view(words).substr(std::string_view(".reg").size());
    register_type result;
    if (rest.starts_with(".v2.") || rest.starts_with(".v4.")) {
      result.vector_length = rest[2] - '0';
      rest.remove_prefix(std::string_view(".v2").size());
    }
    result.bits = rest.empty() ? 0 : type_bits(rest.substr(1));
    if (result.bits == 0) in_.fail("a register has no type");
    return result;
  }

  void declare_register(scope& within, const std::string& name, register_type type) {
    if (type.vector_length == 0) return out_.registers.push_back({declare(within, name), type.bits, 0});
    has_vector_registers_ = true;
    within.vectors[name] = type.vector_length;
    for (std::uint32_t i = 0; i < type.vector_length; ++i) {
      declare_register(within, name + '.' + selectors[i], {type.bits, 0});
    }
  }

  void parse_registers(scope& within) {
    const register_type type = parse_register_type();
    const bool keeps_ranges = within.id == 0 && type.vector_length == 0;
    do {
      const std::string name(in_.expect_name());
      if (!in_.accept("<")) {
        declare_register(within, name, type);
        continue;
      }
      const auto count =
          static_cast<std::uint32_t>(in_.expect_integer(keeps_ranges ? max_register_range : max_nested_register_range));
      in_.expect(">");
      if (keeps_ranges && count > 0) out_.registers.push_back({name, type.bits, count});
      for (std::uint32_t i = 0; !keeps_ranges && i < count; ++i)
        declare_register(within, name + std::to_string(i), type);
    } while (in_.accept(","));
    in_.expect(";");
  }

  using position = std::array<std::uint32_t, 3>;

  position parse_position() {
    position result;
    for (std::uint32_t& part : result) part = static_cast<std::uint32_t>(in_.expect_integer(UINT32_MAX));
    return result;
  }

  int add_location(const position& at, int inlined_at) {
    out_.locations.push_back({at[0], at[1], at[2], inlined_at});
    return latest_[at] = static_cast<int>(out_.locations.size() - 1);
  }

  // `inlined_at` names only the nearest call site. That site's own chain is that of its latest `.loc`.
  void parse_location() {
    const position at = parse_position();
    int inlined_at = no_location;
    while (in_.accept(",")) {
      if (in_.accept("inlined_at")) {
        const position site = parse_position();
        const auto found = latest_.find(site);
        inlined_at = found != latest_.end() ? found->second : add_location(site, no_location);
      } else {
        in_.expect("function_name");
        in_.next();
        if (in_.accept("+")) in_.expect_integer();
      }
    }
    location_ = add_location(at, inlined_at);
  }

  void parse_label(scope& within, std::string_view label) {
    const std::string name = declare(within, label);
    if (in_.at(".callprototype") || in_.at(".calltargets")) {
      in_.skip_statement();
    } else if (in_.accept(".branchtargets")) {
      auto& targets = out_.branch_targets[name];
      do targets.emplace_back(in_.expect_name());
      while (in_.accept(","));
      in_.expect(";");
    } else if (!out_.labels.emplace(name, out_.instructions.size()).second) {
      in_.fail("the label " + std::string(label) + " is declared twice");
    }
  }

  void parse_statement(scope& within) {
    instruction result;
    if (in_.accept("@")) {
      operand guard;
      guard.negated = in_.accept("!");
      guard.name = in_.expect_name();
      result.guard = guard;
    }
    result.ptx_line = in_.peek().line;
    result.location = location_;
    const std::string_view word = in_.expect_name();
    if (!result.guard && in_.accept(":")) return parse_label(within, word);

    const std::size_t dot = std::min(word.find('.'), word.size());
    result.opcode = word.substr(0, dot);
    add_modifiers(result, word.substr(dot));
    while (in_.at_directive()) add_modifiers(result, in_.next().text);
    is_in_call_ = result.opcode == "call";
    takes_address_ = result.opcode == "mov" || result.opcode == "cvta";
    if (!in_.at(";")) result.operands = parse_operands(0);
    in_.expect(";");
    out_.instructions.push_back(std::move(result));
  }

  static void add_modifiers(instruction& to, std::string_view dotted) {
    while (!dotted.empty()) {
      const std::size_t end = std::min(dotted.find('.', 1), dotted.size());
      to.modifiers.emplace_back(dotted.substr(1, end - 1));
      dotted.remove_prefix(end);
    }
  }

  std::vector<operand> parse_operands(unsigned depth) {
    std::vector<operand> result;
    do {
      result.push_back(parse_operand(depth));
      if (in_.accept("|")) {
        operand both;
        both.kind = operand::form::pair;
        both.elements = {std::move(result.back()), parse_operand(depth)};
        result.back() = std::move(both);
      }
    } while (in_.accept(","));
    return result;
  }

  // A vector register is a register for each element: `v` means {v.x, v.y}, and `v.r` is another name for `v.x`.
  void resolve_vector_register(operand& used) const {
    const std::size_t dot = used.name.find('.');
    const std::string whole = used.name.substr(0, dot);
    const std::uint32_t length = vector_length(whole);
    if (length == 0) return;
    if (dot != std::string::npos) {
      const std::size_t position = colour_selectors.find(used.name.back());
      if (used.name.size() == dot + 2 && position != std::string::npos) used.name.back() = selectors[position];
      return;
    }
    used.kind = operand::form::vector;
    used.name.clear();
    for (std::uint32_t i = 0; i < length; ++i) used.elements.emplace_back().name = whole + '.' + selectors[i];
  }

  // 0 for a name that is no vector register here.
  [[nodiscard]] std::uint32_t vector_length(const std::string& name) const {
    for (const scope* each = innermost_; each != nullptr && !each->names.contains(name); each = each->outer) {
      if (const auto found = each->vectors.find(name); found != each->vectors.end()) return found->second;
    }
    return 0;
  }

  operand parse_operand(unsigned depth) {
    if (depth > max_nesting) in_.fail("an operand nests deeper than " + std::to_string(max_nesting));
    operand result;
    if (in_.accept("{")) {
      result.kind = operand::form::vector;
      result.elements = parse_operands(depth + 1);
      in_.expect("}");
    } else if (is_in_call_ && in_.accept("(")) {
      result.kind = operand::form::list;
      if (!in_.at(")")) result.elements = parse_operands(depth + 1);
      in_.expect(")");
    } else if (in_.accept("[")) {
      result.kind = operand::form::address;
      if (at_constant(in_)) {
        result.value = parse_integer_constant(in_);
      } else {
        operand base = parse_name();
        result.name = std::move(base.name);
        result.value = base.value;
      }
      if (in_.accept(",")) result.elements = parse_operands(depth + 1);
      in_.expect("]");
    } else {
      result = at_constant(in_) ? parse_constant(in_) : parse_name();
      if (result.kind == operand::form::name && in_.accept("[")) parse_index(result);
    }
    return result;
  }

  // Turns `array[2]` into the array's address plus bytes.
  void parse_index(operand& array) {
    if (!at_constant(in_)) in_.fail("an array's index in a register is not supported");
    const auto index = static_cast<std::uint64_t>(parse_integer_constant(in_));
    in_.expect("]");
    array.value = static_cast<std::int64_t>(index * visible_variable(array.name).element_size);
    if (!takes_address_) array.kind = operand::form::address;
  }

  [[nodiscard]] const variable& visible_variable(std::string name) const {
    const scope* owner = innermost_;
    while (owner != nullptr && !owner->names.contains(name)) owner = owner->outer;
    if (owner != nullptr) name += "@" + std::to_string(owner->id);
    using list = std::span<const variable>;
    for (const list each : {list(out_.variables), list(out_.parameters), list(out_.results), module_variables_}) {
      if (const auto found = std::ranges::find(each, name, &variable::name); found != each.end()) return *found;
    }
    in_.fail("an index follows a name that is no variable");
  }

  operand parse_name() {
    operand result;
    result.negated = in_.accept("!");
    result.name = in_.expect_name();
    result.value = parse_offset(in_);
    if (has_vector_registers_) resolve_vector_register(result);
    return result;
  }

  lexer& in_;
  std::span<const variable> module_variables_;
  function& out_;
  std::uint32_t scope_count_ = 0;
  const scope* innermost_ = nullptr;
  bool has_vector_registers_ = false;
  bool is_in_call_ = false;     // where parentheses hold a list, and not a constant
  bool takes_address_ = false;  // where `array[2]` is an element's address, and not the place of an access
  int location_ = no_location;
  std::map<position, int> latest_;
};

}  // namespace

void parse_body(lexer& in, std::span<const variable> module_variables, function& into) {
  body_parser(in, module_variables, into).parse_scope(0);
}

}  // namespace warpmem::ptx
