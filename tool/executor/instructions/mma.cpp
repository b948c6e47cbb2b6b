// mma and wmma.mma: products of matrices in one warp's registers.
#include <cfenv>

#include "executor/instructions/fragments.hpp"
#include "executor/instructions/instructions.hpp"
#include "executor/instructions/matrix_arithmetic.hpp"
#include "executor/machine/gathering.hpp"
#include "executor/machine/lanes.hpp"

namespace warpmem::executor {
namespace {

struct warp_product {
  const std::vector<product_form>* forms = nullptr;  // one, or one for each group of lanes that works alone
  register_list a, b, c, d;
};

const op* multiply_fragments(warp& w, const op& o, lane_mask) {
  const auto& product = details_of<warp_product>(o);
  fragment_bytes a, b, c, d;
  product.a.read(w, a.data());
  product.b.read(w, b.data());
  product.c.read(w, c.data());
  const auto first_b = static_cast<std::uint32_t>(product.a.size());
  const auto first_c = static_cast<std::uint32_t>(first_b + product.b.size());
  for (const product_form& form : *product.forms) {
    notify_product(w, {w.event(o, all_lanes),
                       {&form.a, a.data(), 0},
                       {&form.b, b.data(), first_b},
                       {&form.c, c.data(), first_c},
                       &form.d});
    multiply_matrices(form, a.data(), b.data(), c.data(), d.data());
  }
  product.d.write(w, d.data(), d.size());
  return &o + 1;
}

// Volta's m8n8k4 is four products. Each belongs to a quad of lanes and the quad 16 lanes further on.
product_form for_quad_pair(product_form form, unsigned pair, bool is_a_by_columns, bool is_b_by_rows) {
  constexpr unsigned side = 8, quad = 4;
  // `member` is a lane's place among the eight, and `element` is a place in its registers.
  const auto offset = [&](unsigned member, unsigned element, unsigned bits) {
    const unsigned lane = pair * quad + member % quad + member / quad * warp_size / 2;
    return (element * bits / 32 * warp_size + lane) * 32 + element * bits % 32;
  };
  const auto of_factor = [&](unsigned line, unsigned k, bool is_turned) {
    return is_turned ? offset(line / quad * quad + k, line % quad, 16) : offset(line, k, 16);
  };
  const auto of_sum = [&](unsigned row, unsigned column, unsigned bits) {
    return bits == 16 ? offset(row, column, bits) : offset((row & 5) | (column & 2), (column & 5) | (row & 2), bits);
  };
  form.a = blank_layout(matrix_role::a, side, quad, 16);
  form.b = blank_layout(matrix_role::b, quad, side, 16);
  form.c = blank_layout(matrix_role::accumulator, side, side, form.c_type.bits);
  form.d = blank_layout(matrix_role::accumulator, side, side, form.d_type.bits);
  for (unsigned line = 0; line < side; ++line) {
    for (unsigned k = 0; k < quad; ++k) {
      form.a.offsets[form.a.index(line, k)] = of_factor(line, k, is_a_by_columns);
      form.b.offsets[form.b.index(k, line)] = of_factor(line, k, is_b_by_rows);
    }
    for (unsigned column = 0; column < side; ++column) {
      form.c.offsets[form.c.index(line, column)] = of_sum(line, column, form.c_type.bits);
      form.d.offsets[form.d.index(line, column)] = of_sum(line, column, form.d_type.bits);
    }
  }
  return form;
}

std::vector<product_form> quad_pair_forms(const builder& b, product_form form) {
  constexpr unsigned pairs = 4;
  std::vector<std::string> orders;
  std::ranges::copy_if(b.source.modifiers, std::back_inserter(orders),
                       [](const std::string& each) { return each == "row" || each == "col"; });
  if (orders.size() != 2) builder::refuse();
  form.how = product_form::method::scalar;
  std::vector<product_form> forms(pairs);
  for (unsigned i = 0; i < pairs; ++i) forms[i] = for_quad_pair(form, i, orders[0] == "col", orders[1] == "row");
  return forms;
}

// An H100 multiplies the lower halves of all the registers of 8-bit floats, and then the upper halves.
void widen_in_two_steps(product_form& form) {
  form.how = product_form::method::widened;
  form.depth = form.a.columns / 2;
  const matrix_layout a = form.a, b = form.b;
  for (unsigned k = 0; k < a.columns; ++k) {
    const unsigned turn = k / 2 % 2 * form.depth + k / 4 * 2 + k % 2;
    for (unsigned row = 0; row < a.rows; ++row) form.a.offsets[a.index(row, turn)] = a.offset(row, k);
    for (unsigned column = 0; column < b.columns; ++column) form.b.offsets[b.index(turn, column)] = b.offset(k, column);
  }
}

}  // namespace

void notify_product(warp& w, const product_event& event) {
  const bool was_traced = w.registers.is_traced;
  for (execution_listener* each : w.runner.launch.observers.listeners()) each->multiply(event);
  if (w.registers.is_traced && !was_traced) w.pause();
}

product_form form_of_product(const builder& b, product_shape& shape, const std::array<data_type, 4>& types) {
  using enum product_form::method;
  product_form form;
  const auto [d_type, a_type, b_type, c_type] = types;
  form.a_type = a_type, form.b_type = b_type, form.c_type = c_type, form.d_type = d_type;
  const auto is_sum = [&](data_type of) {
    return !form.a_type.is_float() ? of == s32 : form.a_type == f64 ? of == f64 : of == f32 || of == f16;
  };
  const bool is_factor = a_type != f32 && a_type != s32 && a_type.bits == b_type.bits;
  if (!is_factor || a_type.is_float() != b_type.is_float() || !is_sum(c_type) || !is_sum(d_type)) builder::refuse();
  form.how = a_type == f64 ? chained : a_type.is_float() ? fused : integer;
  if (a_type.bits == 1) {
    if (!b.has("popc") || b.has("and") == b.has("xor")) builder::refuse();
    form.how = b.has("and") ? count_and : count_xor;
    form.a_type.bits = form.b_type.bits = 8;
    shape.k /= 8;
  }
  constexpr unsigned max_fused_bits = 256;  // of one row of A
  if (shape.k == 0 || shape.k > max_product_depth || shape.m > max_product_rows || shape.m * shape.k > max_a_elements ||
      (form.how == fused && shape.k * a_type.bits > max_fused_bits)) {
    builder::refuse();
  }
  form.depth = shape.k;
  form.saturates = b.has("satfinite");
  if (form.saturates && a_type.is_float()) builder::refuse();
  form.rounding = b.has("rz") ? FE_TOWARDZERO : b.has("rm") ? FE_DOWNWARD : b.has("rp") ? FE_UPWARD : FE_TONEAREST;
  return form;
}

void lower_mma(builder& b) {
  using matrix_role::accumulator;
  const bool is_wmma = b.is("wmma");
  std::vector<data_type> types = matrix_types(b);
  if (is_wmma && types.size() == 2) types.insert(types.begin() + 1, {f16, f16});
  if (types.size() != 4) builder::refuse();
  product_shape shape = shape_of(b);
  product_form plain = form_of_product(b, shape, {types[0], types[1], types[2], types[3]});
  types[1] = plain.a_type, types[2] = plain.b_type;

  // These are in the order of the operands: D, A, B and C.
  constexpr matrix_role roles[] = {accumulator, matrix_role::a, matrix_role::b, accumulator};
  const bool is_voltas = !is_wmma && types[1] == f16 && shape.m == 8 && shape.n == 8 && shape.k == 4;
  std::array<fragment, 4> fragments;
  std::array<register_list, 4> registers;
  b.emit(gather_warp, {});
  for (unsigned i = 0; i < registers.size(); ++i) {
    unsigned count = (roles[i] == accumulator ? shape.n : shape.k) * types[i].bits / 32;
    if (!is_voltas) {
      fragments[i] = (is_wmma ? wmma_fragment : mma_fragment)(shape, roles[i], types[i].bits);
      count = is_wmma ? wmma_register_count(fragments[i], roles[i], types[i]) : fragments[i].register_count();
    }
    if (std::max(count, fragments[i].register_count()) > max_fragment_registers) builder::refuse();
    registers[i] = {b, i, i == 0 ? register_list::use::write : register_list::use::read, types[i], count};
  }

  const std::vector<product_form>& forms = b.remember(b.source.mnemonic(), [&] {
    if (is_voltas) return quad_pair_forms(b, plain);
    plain.d = fragments[0].layout(accumulator);
    plain.a = fragments[1].layout(matrix_role::a);
    plain.b = fragments[2].layout(matrix_role::b);
    plain.c = fragments[3].layout(accumulator);
    if (types[1].is_float() && types[1].bits == 8) widen_in_two_steps(plain);
    if (is_wmma && types[1].kind == data_type::family::tf32) plain.depth /= 2;
    return std::vector{plain};
  });
  b.emit(multiply_fragments, {}, b.keep(warp_product{&forms, registers[1], registers[2], registers[3], registers[0]}));
}

}  // namespace warpmem::executor
