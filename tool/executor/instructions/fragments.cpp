#include "executor/instructions/fragments.hpp"

#include <charconv>

#include "executor/machine/lanes.hpp"

namespace warpmem::executor {
namespace {

// Registers go through a block of lines at a time: first across its tiles of lines, then along the lines.
fragment in_blocks(product_shape shape, matrix_role role, unsigned bits, bool has_lines_as_columns,
                   unsigned block_lines) {
  fragment made{role == matrix_role::b ? shape.k : shape.m,
                role == matrix_role::a ? shape.k : shape.n,
                bits,
                role == matrix_role::accumulator ? 2 : std::max(32 / bits, 1U),
                has_lines_as_columns,
                {}};
  const unsigned lines = has_lines_as_columns ? made.columns : made.rows;
  const unsigned length = has_lines_as_columns ? made.rows : made.columns, tile_length = made.per_lane * lanes_in_line;
  if (lines % tile_lines != 0 || length % tile_length != 0) builder::refuse();
  for (unsigned block = 0; block < lines; block += block_lines) {
    for (unsigned position = 0; position < length; position += tile_length) {
      for (unsigned line = block; line < std::min(block + block_lines, lines); line += tile_lines) {
        made.tiles.push_back({line, position});
      }
    }
  }
  return made;
}

template <class Word>
void copy_register(void* to, const void* from) {
  std::memcpy(to, from, warp_size * sizeof(Word));
}

}  // namespace

matrix_layout blank_layout(matrix_role role, unsigned rows, unsigned columns, unsigned bits) {
  return {rows, columns, bits, role == matrix_role::a ? columns : matrix_layout::block_columns,
          std::vector<std::uint32_t>(std::size_t{rows} * columns)};
}

matrix_layout fragment::layout(matrix_role role) const {
  matrix_layout made = blank_layout(role, rows, columns, bits);
  const unsigned register_bits = std::max(bits, 32U);
  unsigned first_bit = 0;  // of a tile, in one lane's registers
  for (const tile& each : tiles) {
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      for (unsigned i = 0; i < per_lane; ++i) {
        const unsigned line = each.line + lane / lanes_in_line, bit = first_bit + i * bits;
        const unsigned position = each.position + lane % lanes_in_line * per_lane + i;
        made.offsets[has_lines_as_columns ? made.index(position, line) : made.index(line, position)] =
            (bit / register_bits * warp_size + lane) * register_bits + bit % register_bits;
      }
    }
    first_bit += per_lane * bits;
  }
  return made;
}

fragment mma_fragment(product_shape shape, matrix_role role, unsigned bits) {
  return in_blocks(shape, role, bits, role == matrix_role::b, role == matrix_role::b ? tile_lines : 2 * tile_lines);
}

// PTX does not say where wmma keeps an element. This is what an H100 does.
fragment wmma_fragment(product_shape shape, matrix_role role, unsigned bits) {
  // The GPU computes a wide product as the transpose of a tall one.
  if (shape.m >= shape.n) return mma_fragment(shape, role, bits);
  return in_blocks(shape, role, bits, role != matrix_role::a, 2 * tile_lines);
}

unsigned wmma_register_count(const fragment& of, matrix_role role, data_type type) {
  constexpr unsigned for_halves = 8;
  return type == f16 && role != matrix_role::accumulator ? for_halves : of.register_count();
}

product_shape shape_of(const builder& b) {
  for (const std::string& each : b.source.modifiers) {
    product_shape found;
    const char *at = each.data(), *end = at + each.size();
    const auto read = [&](char letter, unsigned& number) {
      if (at != end && *at == letter) at = std::from_chars(at + 1, end, number).ptr;
      return number != 0;
    };
    if (read('m', found.m) && read('n', found.n) && read('k', found.k) && at == end) return found;
  }
  builder::refuse();
}

std::vector<data_type> matrix_types(const builder& b) {
  using enum data_type::family;
  constexpr std::pair<std::string_view, data_type> narrow[] = {{"e4m3", {e4m3, 8}},
                                                               {"e5m2", {e5m2, 8}},
                                                               {"s4", {signed_integer, 4}},
                                                               {"u4", {unsigned_integer, 4}},
                                                               {"b1", {bits, 1}}};
  std::vector<data_type> types;
  for (const std::string& each : b.source.modifiers) {
    if (const auto found = parse_type(each)) types.push_back(*found);
    for (const auto& [name, type] : narrow) {
      if (name == each) types.push_back(type);
    }
  }
  if (types.empty()) builder::refuse();
  return types;
}

register_list::register_list(builder& b, std::size_t position, use how, data_type element, unsigned count)
    : is_wide_(element.is_wide()) {
  const data_type type = element == f32 || element == f64 ? element : u32;
  const std::span<const ptx::operand> operands = b.elements(position);
  if (operands.size() != count) builder::refuse();
  for (const ptx::operand& each : operands) slots_.push_back(how == use::read ? b.in(each, type) : b.out(each, type));
}

void register_list::read(const warp& w, std::byte* into) const {
  for (const slot each : slots_) {
    (is_wide_ ? copy_register<std::uint64_t> : copy_register<std::uint32_t>)(into, w.values<std::byte>(each));
    into += warp_size * (is_wide_ ? sizeof(std::uint64_t) : sizeof(std::uint32_t));
  }
}

void register_list::write(warp& w, const std::byte* from, std::size_t size) const {
  std::size_t offset = 0;
  for (const slot each : slots_) {
    (is_wide_ ? copy_register<std::uint64_t> : copy_register<std::uint32_t>)(w.values<std::byte>(each), from + offset);
    offset += warp_size * (is_wide_ ? sizeof(std::uint64_t) : sizeof(std::uint32_t));
    if (offset == size) offset = 0;
  }
}

}  // namespace warpmem::executor
