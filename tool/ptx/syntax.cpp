#include "ptx/syntax.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace warpmem::ptx {
namespace {

std::string to_text(const operand& value);

std::string join(const std::vector<operand>& operands, std::string_view separator = ", ") {
  std::string result;
  for (const operand& each : operands) {
    if (!result.empty()) result += separator;
    result += to_text(each);
  }
  return result;
}

std::string to_text(const operand& value) {
  std::string sum = value.name.substr(0, value.name.find('@'));
  if (sum.empty() || value.value != 0) sum += (sum.empty() ? "" : "+") + std::to_string(value.value);
  switch (value.kind) {
    case operand::form::float32:
      return fmt::format("0f{:08X}", static_cast<std::uint32_t>(value.value));
    case operand::form::float64:
      return fmt::format("0d{:016X}", static_cast<std::uint64_t>(value.value));
    case operand::form::address:
      return "[" + sum + (value.elements.empty() ? "" : ", ") + join(value.elements) + "]";
    case operand::form::vector:
      return "{" + join(value.elements) + "}";
    case operand::form::list:
      return "(" + join(value.elements) + ")";
    case operand::form::pair:
      return join(value.elements, "|");
    default:
      return (value.negated ? "!" : "") + sum;
  }
}

}  // namespace

double operand::as_double() const {
  if (kind == form::integer) return static_cast<double>(value);
  return kind == form::float32 ? std::bit_cast<float>(static_cast<std::uint32_t>(value)) : std::bit_cast<double>(value);
}

bool instruction::has(std::string_view modifier) const {
  return std::ranges::find(modifiers, modifier) != modifiers.end();
}

std::string instruction::mnemonic() const {
  std::string result = opcode;
  for (const std::string& each : modifiers) result += "." + each;
  return result;
}

std::string instruction::text() const {
  return (guard ? "@" + to_text(*guard) + " " : "") + mnemonic() + (operands.empty() ? "" : " ") + join(operands);
}

}  // namespace warpmem::ptx
