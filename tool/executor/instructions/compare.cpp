// Comparison and selection.
#include <algorithm>

#include "executor/instructions/instructions.hpp"
#include "executor/machine/lanes.hpp"

namespace warpmem::executor {
namespace {

using std::int32_t, std::int64_t, std::uint32_t, std::uint64_t;

// Every comparison is one of these, with the operands swapped or the result inverted.
enum test : std::uint8_t { equal, less, less_or_equal, differs, ordered };

template <class T, test Test>
bool compare(T a, T b) {
  if constexpr (Test == equal) return a == b;
  if constexpr (Test == less) return a < b;
  if constexpr (Test == less_or_equal) return a <= b;
  if constexpr (Test == differs) return (a < b) | (b < a);
  if constexpr (Test == ordered) return (a <= b) | (b < a);
}

template <class T>
handler handler_for(test which) {
  if (which == equal) return each_lane<compare<T, equal>>;
  if (which == less) return each_lane<compare<T, less>>;
  if constexpr (std::is_floating_point_v<T>) {
    if (which == less_or_equal) return each_lane<compare<T, less_or_equal>>;
    return which == differs ? each_lane<compare<T, differs>> : each_lane<compare<T, ordered>>;
  }
  return nullptr;
}

struct comparison {
  std::string_view name;
  test base;
  bool swaps, inverts;
};

constexpr comparison integer_comparisons[] = {
    {"eq", equal, false, false}, {"ne", equal, false, true}, {"lt", less, false, false}, {"le", less, true, true},
    {"gt", less, true, false},   {"ge", less, false, true},  {"lo", less, false, false}, {"ls", less, true, true},
    {"hi", less, true, false},   {"hs", less, false, true}};
constexpr comparison float_comparisons[] = {
    {"eq", equal, false, false},         {"ne", differs, false, false},       {"lt", less, false, false},
    {"le", less_or_equal, false, false}, {"gt", less, true, false},           {"ge", less_or_equal, true, false},
    {"equ", differs, false, true},       {"neu", equal, false, true},         {"ltu", less_or_equal, true, true},
    {"leu", less, true, true},           {"gtu", less_or_equal, false, true}, {"geu", less, false, true},
    {"num", ordered, false, false},      {"nan", ordered, false, true}};

// The predicate `result` = operand 1 compared with operand 2, for one element of a pair.
void emit_comparison(builder& b, slot result, data_type of, unsigned element, bool inverts) {
  const std::span<const comparison> known =
      of.is_float() ? std::span<const comparison>(float_comparisons) : integer_comparisons;
  const auto found = std::ranges::find_if(known, [&](const comparison& each) { return b.has(each.name); });
  if (found == known.end()) builder::refuse();
  const auto source = [&](std::size_t position) {
    if (of.is_float() && of.element().bits == 16) return half_to_float(b, b.in_raw(position, of), of, element);
    return of == f32 && b.has("ftz") ? flush_subnormal(b, b.in(position, of)) : b.in(position, of);
  };
  const bool is_signed = of.is_signed() && b.which({"lo", "ls", "hi", "hs"}) < 0;
  const auto for_type = of.is_float() ? (of == f64 ? handler_for<double> : handler_for<float>)
                        : is_signed   ? (of.is_wide() ? handler_for<int64_t> : handler_for<int32_t>)
                                      : (of.is_wide() ? handler_for<uint64_t> : handler_for<uint32_t>);
  b.emit(for_type(found->base), {result, source(found->swaps ? 2 : 1), source(found->swaps ? 1 : 2)},
         found->inverts != inverts ? all_lanes : 0);
}

const op* combine(warp& w, const op& o, lane_mask lanes) {
  const lane_mask a = w.predicate(o.arg[1]), b = w.predicate(o.arg[2]);
  write_predicate(w, o.arg[0], o.value == 0 ? a & b : o.value == 1 ? a | b : a ^ b, lanes);
  return &o + 1;
}

// The comparison, combined with operand 3 if the instruction has one.
slot emit_condition(builder& b, data_type of, unsigned element, bool inverts) {
  const slot result = b.temporary(pred);
  emit_comparison(b, result, of, element, inverts);
  if (const int logic = b.which({"and", "or", "xor"}); logic >= 0)
    b.emit(combine, {result, result, b.in(3, pred)}, logic);
  return result;
}

template <class T>
const op* select(warp& w, const op& o, lane_mask lanes) {
  const T* if_true = w.values<T>(o.arg[1]);
  const T* if_false = w.values<T>(o.arg[2]);
  const lane_mask condition = w.predicate(o.arg[3]);
  write_lanes<T>(w, o.arg[0], lanes, [=](unsigned i) {
    const T chosen = (condition & lane_bits[i]) != 0 ? ~T{0} : 0;
    return (if_true[i] & chosen) | (if_false[i] & ~chosen);
  });
  return &o + 1;
}

void emit_selection(builder& b, slot condition) {
  const data_type of = b.type();
  b.emit(of.is_wide() ? select<uint64_t> : select<uint32_t>,
         {b.out(0, of), b.in_raw(1, of), b.in_raw(2, of), condition});
}

}  // namespace

void lower_setp(builder& b) {
  const data_type of = b.type();
  const std::span<const ptx::operand> results = b.elements(0);
  if (results.size() > 2) builder::refuse();
  if (results.size() == 1 && b.operand_count() == 3) return emit_comparison(b, b.out(0, pred), of, 0, false);
  // The second result is the upper element's for a pair, and otherwise the opposite of the first.
  std::array<slot, 2> values{};
  for (unsigned i = 0; i < results.size(); ++i)
    values[i] = emit_condition(b, of, i % of.count, i == 1 && of.count == 1);
  for (unsigned i = 0; i < results.size(); ++i) b.copy(b.out(results[i], pred), values[i], pred);
}

void lower_set(builder& b) {
  const data_type to = b.type(0), of = b.type(1);
  if (to.is_wide()) builder::refuse();
  const uint32_t truth = !to.is_float()                         ? (of.count == 2 ? 0xffff : UINT32_MAX)
                         : to == f32                            ? 0x3f800000
                         : to.kind == data_type::family::bfloat ? 0x3f80
                                                                : 0x3c00;
  const slot lower = emit_condition(b, of, 0, false);
  const auto choose = [&](slot condition, uint32_t upper_bits) {
    return b.compute(select<uint32_t>, u32,
                     {b.constant(upper_bits | truth, u32), b.constant(upper_bits, u32), condition});
  };
  slot result = choose(lower, 0);
  if (of.count == 2) {
    result = b.compute(select<uint32_t>, u32, {choose(lower, truth << 16), result, emit_condition(b, of, 1, false)});
  }
  b.copy(b.out(0, to), result, u32);
}

void lower_selp(builder& b) { emit_selection(b, b.in(3, pred)); }

void lower_slct(builder& b) {
  const data_type of = b.type(1);
  if (of != s32 && of != f32) builder::refuse();
  const slot value = b.has("ftz") ? flush_subnormal(b, b.in(3, of)) : b.in(3, of);
  const slot zero = b.constant(0, of);
  emit_selection(b, of == f32 ? b.compute(handler_for<float>(less_or_equal), pred, {zero, value})
                              : b.compute(handler_for<int32_t>(less), pred, {value, zero}, all_lanes));
}

}  // namespace warpmem::executor
