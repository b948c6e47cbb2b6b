#include <array>
#include <set>

#include "ptx/module.hpp"
#include "ptx/parser.hpp"

namespace warpmem::ptx {
namespace {

constexpr std::uint32_t max_register_range = 1 << 24;
constexpr std::uint32_t max_nested_register_range = 1 << 10;

class body_parser {
 public:
  body_parser(lexer& in, function& out) : in_(in), out_(out) {}

  void parse_scope(unsigned depth) {
    if (depth > max_nesting) in_.fail("braces nest deeper than " + std::to_string(max_nesting));
    in_.expect("{");
    scope current{scope_count_++, {}};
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
    std::set<std::string, std::less<>> names;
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

  void parse_registers(scope& within) {
    std::string_view type = in_.next().text.substr(4);  // inline assembly often writes .reg.b32
    if (type.empty()) type = in_.next().text;
    const std::uint32_t bits = type.starts_with('.') ? type_bits(type.substr(1)) : 0;
    if (bits == 0) in_.fail("a register has no scalar type");
    do {
      const std::string name(in_.expect_name());
      if (!in_.accept("<")) {
        out_.registers.push_back({declare(within, name), bits, 0});
        continue;
      }
      const auto count = static_cast<std::uint32_t>(
          in_.expect_integer(within.id == 0 ? max_register_range : max_nested_register_range));
      in_.expect(">");
      if (within.id == 0 && count > 0) out_.registers.push_back({name, bits, count});
      for (std::uint32_t i = 0; within.id != 0 && i < count; ++i) {
        out_.registers.push_back({declare(within, name + std::to_string(i)), bits, 0});
      }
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

  std::int64_t parse_offsets(std::uint64_t sum) {
    while (in_.accept("+") || in_.at("-")) sum += static_cast<std::uint64_t>(in_.expect_number().value);
    return static_cast<std::int64_t>(sum);
  }

  operand parse_operand(unsigned depth) {
    if (depth > max_nesting) in_.fail("an operand nests deeper than " + std::to_string(max_nesting));
    operand result;
    if (in_.accept("{")) {
      result.kind = operand::form::vector;
      result.elements = parse_operands(depth + 1);
      in_.expect("}");
    } else if (in_.accept("(")) {
      result.kind = operand::form::list;
      if (!in_.at(")")) result.elements = parse_operands(depth + 1);
      in_.expect(")");
    } else if (in_.accept("[")) {
      result.kind = operand::form::address;
      if (in_.at(token::form::word)) {
        result.name = in_.expect_name();
      } else {
        result.value = in_.expect_number().value;
      }
      result.value = parse_offsets(result.value);
      if (in_.accept(",")) result.elements = parse_operands(depth + 1);
      in_.expect("]");
    } else if (in_.at(token::form::number) || in_.at("-")) {
      result = in_.expect_number();
      result.value = parse_offsets(result.value);
    } else {
      result.negated = in_.accept("!");
      result.name = in_.expect_name();
      result.value = parse_offsets(0);
    }
    return result;
  }

  lexer& in_;
  function& out_;
  std::uint32_t scope_count_ = 0;
  int location_ = no_location;
  std::map<position, int> latest_;
};

}  // namespace

void parse_body(lexer& in, function& into) { body_parser(in, into).parse_scope(0); }

}  // namespace warpmem::ptx
