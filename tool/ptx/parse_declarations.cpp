#include <algorithm>
#include <bit>
#include <span>

#include "ptx/module.hpp"
#include "ptx/parser.hpp"

namespace warpmem::ptx {
namespace {

// A few bytes of text can ask for this many zeros between two rows.
constexpr std::uint64_t max_padded_initial_value = 64 << 20;

// NAME, generic(NAME), and either plus an offset.
relocation parse_address(lexer& in) {
  relocation result;
  result.symbol = in.expect_name();
  if (result.symbol == "generic" && in.accept("(")) {
    result.symbol = in.expect_name();
    in.expect(")");
  }
  result.addend = parse_offset(in);
  return result;
}

std::uint64_t bits_for_type(const operand& number, std::string_view type) {
  if (type[0] != 'f' || (type == "f32" && number.kind == operand::form::float32)) return number.value;
  const double value = number.as_double();
  return type == "f32" ? std::bit_cast<std::uint32_t>(static_cast<float>(value)) : std::bit_cast<std::uint64_t>(value);
}

void parse_element(lexer& in, variable& into) {
  const std::uint32_t size = type_bits(into.type) / 8;
  std::uint64_t bits = 0;
  std::optional<relocation> address;
  if (!at_constant(in)) {
    address = parse_address(in);
  } else {
    bits = bits_for_type(parse_constant(in), into.type);
    if (in.accept("(")) {  // a byte of an address in a packed struct, or of an integer: 0xFF00(generic(x))
      if (bits == 0) in.fail("a value is masked with 0");
      const int shift = std::countr_zero(bits);
      if (at_constant(in)) {
        bits = (parse_integer_constant(in) & bits) >> shift;
      } else {
        address = parse_address(in);
        address->shift = shift;
      }
      in.expect(")");
    }
  }
  if (address) {
    address->offset = into.initial.size();
    address->size = std::min(size, 8U);
    into.relocations.push_back(*address);
  }
  for (std::uint32_t i = 0; i < size; ++i) into.initial.push_back(i < 8 ? bits >> (8 * i) : 0);
}

// `lengths` are the array's from this depth inward. A row that has too few values is completed with zeros.
void parse_initial_value(lexer& in, variable& into, std::span<const std::uint64_t> lengths, unsigned depth) {
  if (!in.accept("{")) return parse_element(in, into);
  if (depth == max_nesting) in.fail("an initial value nests deeper than " + std::to_string(max_nesting));
  const std::size_t start = into.initial.size();
  if (!in.at("}")) {
    do parse_initial_value(in, into, lengths.subspan(lengths.empty() ? 0 : 1), depth + 1);
    while (in.accept(","));
  }
  in.expect("}");
  if (depth == 0 || lengths.empty()) return;
  std::uint64_t row_bytes = type_bits(into.type) / 8;
  for (const std::uint64_t each : lengths) row_bytes *= each;
  if (start + row_bytes > max_padded_initial_value) in.fail("the initial value of " + into.name + " is too large");
  into.initial.resize(std::max<std::size_t>(into.initial.size(), start + row_bytes));
}

// The name, the dimensions and the initial value.
variable parse_declarator(lexer& in, variable result) {
  result.name = in.expect_name();
  result.size = result.element_size;
  std::vector<std::uint64_t> lengths;
  bool unsized = false;
  while (in.accept("[")) {
    result.is_array = true;
    unsized |= in.at("]");
    lengths.push_back(in.at("]") ? 1 : in.expect_integer(max_variable_size / std::max<std::uint64_t>(result.size, 1)));
    result.size *= lengths.back();
    in.expect("]");
  }
  if (in.accept("=")) parse_initial_value(in, result, lengths, 0);
  if (unsized) result.size = result.initial.size();
  if (result.initial.size() > result.size) in.fail("too many initial values for " + result.name);
  return result;
}

std::vector<variable> parse_parameters(lexer& in) {
  std::vector<variable> result;
  if (!in.accept("(") || in.accept(")")) return result;
  do {
    if (!in.at(".param")) in.fail_expected("'.param'");
    result.push_back(parse_variable(in));
  } while (in.accept(","));
  in.expect(")");
  return result;
}

}  // namespace

std::uint32_t type_bits(std::string_view type) {
  // A plain array, since a kernel may be parsed in an exit handler, after static objects have been destroyed.
  using entry = std::pair<std::string_view, std::uint32_t>;
  static constexpr entry bits[] = {
      {"pred", 1},  {"b8", 8},     {"u8", 8},      {"s8", 8},      {"b16", 16},    {"u16", 16},    {"s16", 16},
      {"f16", 16},  {"bf16", 16},  {"b32", 32},    {"u32", 32},    {"s32", 32},    {"f32", 32},    {"f16x2", 32},
      {"tf32", 32}, {"u16x2", 32}, {"s16x2", 32},  {"bf16x2", 32}, {"b64", 64},    {"u64", 64},    {"s64", 64},
      {"f64", 64},  {"b128", 128}, {"e4m3x2", 16}, {"e5m2x2", 16}, {"texref", 64}, {"surfref", 64}};
  const entry* found = std::ranges::find(bits, type, &entry::first);
  return found == std::end(bits) ? 0 : found->second;
}

std::optional<state_space> space_of_directive(std::string_view directive) {
  if (directive == ".global") return state_space::global;
  if (directive == ".shared") return state_space::shared;
  if (directive == ".local") return state_space::local;
  if (directive == ".const") return state_space::constant;
  if (directive == ".param") return state_space::parameter;
  return std::nullopt;
}

variable parse_variable(lexer& in) {
  variable result;
  const auto space = space_of_directive(in.peek().text);
  if (!space) in.fail_expected("a state space");
  result.space = *space;
  in.next();
  std::uint32_t vector = 1;
  std::uint32_t alignment = 0;
  bool describes_pointee = false;
  while (in.at_directive()) {
    const std::string_view word = in.peek().text.substr(1);
    if (type_bits(word) >= 8) {
      result.type = word;
    } else if (word == "v2" || word == "v4") {
      vector = word[1] - '0';
    } else if (word.starts_with("ptr")) {
      describes_pointee = true;
    } else if (word != "align" && word != "attribute" && !describes_pointee) {
      in.fail_expected("a type");
    }
    in.next();
    if (word.ends_with("align")) {
      const auto value = static_cast<std::uint32_t>(in.expect_integer(1 << 16));
      if (!std::has_single_bit(value)) in.fail("an alignment is not a power of two");
      if (!describes_pointee) alignment = value;
    } else if (word == "attribute") {
      in.expect("(");
      in.expect(".managed");
      in.expect(")");
      result.is_managed = true;
    }
  }
  if (result.type.empty()) in.fail_expected("a type");
  result.element_size = type_bits(result.type) / 8 * vector;
  result.alignment = alignment != 0 ? alignment : result.element_size;
  return parse_declarator(in, result);
}

variable parse_next_variable(lexer& in, const variable& earlier) {
  variable result;
  result.space = earlier.space;
  result.type = earlier.type;
  result.alignment = earlier.alignment;
  result.link = earlier.link;
  result.is_extern = earlier.is_extern;
  result.is_managed = earlier.is_managed;
  result.element_size = earlier.element_size;
  return parse_declarator(in, result);
}

function parse_signature(lexer& in) {
  function result;
  result.is_kernel = in.next().text == ".entry";
  result.results = parse_parameters(in);
  result.name = in.expect_name();
  result.parameters = parse_parameters(in);
  bool is_own_cluster = false;  // each block is one, as in a launch with no clusters
  while (in.at_directive()) {
    const std::string_view directive = in.next().text;
    if (directive == ".pragma") {
      in.skip_statement();
      continue;
    }
    std::vector<std::uint32_t> numbers;
    if (in.at(token::form::number)) {
      do numbers.push_back(static_cast<std::uint32_t>(in.expect_integer(1 << 20)));
      while (in.accept(","));
    }
    if (directive == ".maxntid") result.max_threads = numbers;
    if (directive == ".reqntid") result.required_threads = numbers;
    if (directive == ".explicitcluster") result.uses_clusters |= !is_own_cluster;
    if (directive == ".reqnctapercluster") {
      is_own_cluster = std::ranges::all_of(numbers, [](std::uint32_t blocks) { return blocks == 1; });
      result.uses_clusters = !is_own_cluster;
    }
  }
  return result;
}

}  // namespace warpmem::ptx
