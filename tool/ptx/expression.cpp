// Constant expressions. They have C's operators and precedence, on 64-bit integers or on doubles but never on both.
#include <algorithm>
#include <bit>

#include "ptx/module.hpp"
#include "ptx/parser.hpp"

namespace warpmem::ptx {
namespace {

struct constant {
  operand::form kind = operand::form::integer;
  std::uint64_t bits = 0;
  bool is_unsigned = false;

  static constant of_truth(bool value) { return {operand::form::integer, value ? 1U : 0U, false}; }
  static constant of_bits(std::uint64_t value, bool is_unsigned) {
    return {operand::form::integer, value, is_unsigned};
  }
  static constant of_real(double value) { return {operand::form::float64, std::bit_cast<std::uint64_t>(value), false}; }

  [[nodiscard]] bool is_integer() const { return kind == operand::form::integer; }
  [[nodiscard]] std::int64_t as_signed() const { return static_cast<std::int64_t>(bits); }
  [[nodiscard]] double real() const {
    if (kind == operand::form::float32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    return std::bit_cast<double>(bits);
  }
};

// Higher binds tighter. 0 for a token that is no binary operator.
int precedence_of(std::string_view text) {
  using entry = std::pair<std::string_view, int>;
  static constexpr entry operators[] = {{"||", 1}, {"&&", 2}, {"|", 3}, {"^", 4},  {"&", 5},  {"==", 6},
                                        {"!=", 6}, {"<", 7},  {">", 7}, {"<=", 7}, {">=", 7}, {"<<", 8},
                                        {">>", 8}, {"+", 9},  {"-", 9}, {"*", 10}, {"/", 10}, {"%", 10}};
  if (text == ",") return 0;  // the usual case, which tables of megabytes repeat for each byte
  const entry* found = std::ranges::find(operators, text, &entry::first);
  return found != std::end(operators) ? found->second : 0;
}

template <class T>
std::optional<bool> compare(std::string_view sign, T a, T b) {
  if (sign == "==") return a == b;
  if (sign == "!=") return a != b;
  if (sign == "<") return a < b;
  if (sign == ">") return a > b;
  if (sign == "<=") return a <= b;
  if (sign == ">=") return a >= b;
  return std::nullopt;
}

class expression_parser {
 public:
  explicit expression_parser(lexer& in) : in_(in) {}

  constant conditional(unsigned depth) {
    const constant condition = binary(1, depth);
    if (!in_.accept("?")) return condition;
    const constant if_true = integer(conditional(depth + 1));
    in_.expect(":");
    const constant if_false = integer(conditional(depth + 1));
    return integer(condition).bits != 0 ? if_true : if_false;
  }

 private:
  constant integer(const constant& value) const {
    if (!value.is_integer()) in_.fail("a constant expression has a floating-point number where it needs an integer");
    return value;
  }

  constant binary(int lowest_precedence, unsigned depth) {
    constant left = unary(depth);
    while (precedence_of(in_.peek().text) >= lowest_precedence) {
      const std::string_view sign = in_.next().text;
      const constant right = binary(precedence_of(sign) + 1, depth);
      const bool are_real = !left.is_integer() && !right.is_integer();
      left = are_real ? on_reals(sign, left.real(), right.real()) : on_integers(sign, integer(left), integer(right));
    }
    return left;
  }

  constant unary(unsigned depth) {
    if (depth > max_nesting) in_.fail("a constant expression nests deeper than " + std::to_string(max_nesting));
    if (!in_.at(token::form::symbol)) return literal();
    if (in_.accept("+")) return unary(depth + 1);
    if (in_.accept("-")) return negated(unary(depth + 1));
    if (in_.accept("!")) return constant::of_truth(integer(unary(depth + 1)).bits == 0);
    if (in_.accept("~")) return constant::of_bits(~integer(unary(depth + 1)).bits, true);
    if (!in_.accept("(")) return literal();
    if (in_.at(".s64") || in_.at(".u64")) {
      const bool is_unsigned = in_.next().text == ".u64";
      in_.expect(")");
      return constant::of_bits(integer(unary(depth + 1)).bits, is_unsigned);
    }
    const constant inner = conditional(depth + 1);
    in_.expect(")");
    return inner;
  }

  constant literal() {
    if (in_.accept(warp_size_name)) return constant::of_bits(warp_size_value, false);
    const bool has_suffix = in_.peek().text.ends_with('U');
    const operand number = in_.expect_number();
    return {number.kind, static_cast<std::uint64_t>(number.value), has_suffix || number.value < 0};
  }

  static constant negated(constant value) {
    const unsigned sign_position = value.kind == operand::form::float32 ? 31 : 63;
    value.bits = value.is_integer() ? 0 - value.bits : value.bits ^ (std::uint64_t{1} << sign_position);
    return value;
  }

  constant on_reals(std::string_view sign, double a, double b) const {
    if (const std::optional<bool> truth = compare(sign, a, b)) return constant::of_truth(*truth);
    if (sign == "+") return constant::of_real(a + b);
    if (sign == "-") return constant::of_real(a - b);
    if (sign == "*") return constant::of_real(a * b);
    if (sign != "/") in_.fail("the operator " + std::string(sign) + " needs integers");
    return constant::of_real(a / b);
  }

  // Unlike C, ptxas takes the operands of % as unsigned whatever they are.
  constant on_integers(std::string_view sign, const constant& a, const constant& b) const {
    const bool is_unsigned = a.is_unsigned || b.is_unsigned;
    const std::optional<bool> truth =
        is_unsigned ? compare(sign, a.bits, b.bits) : compare(sign, a.as_signed(), b.as_signed());
    if (truth) return constant::of_truth(*truth);
    if (sign == "&&") return constant::of_truth(a.bits != 0 && b.bits != 0);
    if (sign == "||") return constant::of_truth(a.bits != 0 || b.bits != 0);
    if (sign == "&") return constant::of_bits(a.bits & b.bits, is_unsigned);
    if (sign == "|") return constant::of_bits(a.bits | b.bits, is_unsigned);
    if (sign == "^") return constant::of_bits(a.bits ^ b.bits, is_unsigned);
    if (sign == "+") return constant::of_bits(a.bits + b.bits, is_unsigned);
    if (sign == "-") return constant::of_bits(a.bits - b.bits, is_unsigned);
    if (sign == "*") return constant::of_bits(a.bits * b.bits, is_unsigned);

    const unsigned count = b.bits % 64;
    if (sign == "<<") return constant::of_bits(a.bits << count, a.is_unsigned);
    if (sign == ">>") return constant::of_bits(a.is_unsigned ? a.bits >> count : a.as_signed() >> count, a.is_unsigned);

    if (b.bits == 0) in_.fail("a constant expression divides by zero");
    if (sign == "%") return constant::of_bits(a.bits % b.bits, true);
    if (is_unsigned) return constant::of_bits(a.bits / b.bits, true);
    // The lowest integer divided by -1 would trap on the host.
    return b.as_signed() == -1 ? negated(a) : constant::of_bits(a.as_signed() / b.as_signed(), false);
  }

  lexer& in_;
};

}  // namespace

bool at_constant(lexer in) {
  while (in.accept("!")) continue;
  return in.at(token::form::number) || in.at(warp_size_name) || in.at("(") || in.at("+") || in.at("-") || in.at("~");
}

operand parse_constant(lexer& in) {
  const constant value = expression_parser(in).conditional(0);
  operand result;
  result.kind = value.kind;
  result.value = value.as_signed();
  return result;
}

std::int64_t parse_integer_constant(lexer& in) {
  const operand value = parse_constant(in);
  if (value.kind != operand::form::integer) in.fail("a constant is not an integer");
  return value.value;
}

std::int64_t parse_offset(lexer& in) { return in.at("+") || in.at("-") ? parse_integer_constant(in) : 0; }

}  // namespace warpmem::ptx
