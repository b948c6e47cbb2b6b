// Turns a function of one lane's values into a handler for 32 lanes.
#pragma once

#include <type_traits>
#include <utility>

#include "executor/machine/warp.hpp"

// A loop that the compiler may vectorise: a result is either a source's own slot or apart from it.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name that is declared
#if defined(__clang__)
#define WARPMEM_EACH_LANE(i) for (unsigned i = 0; i < warp_size; ++i)
#else
#define WARPMEM_EACH_LANE(i) _Pragma("GCC ivdep") for (unsigned i = 0; i < warp_size; ++i)
#endif
// NOLINTEND(bugprone-macro-parentheses)

namespace warpmem::executor {

inline constexpr auto lane_bits = [] {
  std::array<lane_mask, warp_size> bits{};
  for (unsigned i = 0; i < warp_size; ++i) bits[i] = lane_mask{1} << i;
  return bits;
}();

// A 128-bit register is two 64-bit ones.
inline slot upper_half(slot whole) { return whole + warp_size * sizeof(std::uint64_t); }

inline void write_predicate(warp& w, slot to, lane_mask value, lane_mask lanes) {
  lane_mask& target = w.predicate(to);
  target = (target & ~lanes) | (value & lanes);
}

template <class Bits>
[[gnu::noinline]] void blend(Bits* to, const Bits* from, lane_mask lanes) {
  WARPMEM_EACH_LANE(i) {
    const Bits keep = (lanes & lane_bits[i]) != 0 ? 0 : ~Bits{0};
    to[i] = (to[i] & keep) | (from[i] & ~keep);
  }
}

// Sets the active lanes of a register to `value(lane)`, which is called for all 32.
template <class T, class Function>
[[gnu::always_inline]] inline void write_lanes(warp& w, slot to, lane_mask lanes, Function value) {
  using bits = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
  static_assert(sizeof(T) == sizeof(bits));
  alignas(64) T partial[warp_size];
  T* results = lanes == all_lanes ? w.values<T>(to) : partial;
  WARPMEM_EACH_LANE(i) results[i] = value(i);
  if (lanes != all_lanes) blend(w.values<bits>(to), reinterpret_cast<const bits*>(partial), lanes);
}

template <class T>
void broadcast(warp& w, slot to, T value, lane_mask lanes) {
  write_lanes<T>(w, to, lanes, [value](unsigned) { return value; });
}

// For handlers that learn an operand's width only when they run.
inline std::uint64_t read_lane(const warp& w, slot from, unsigned lane, bool is_wide) {
  return is_wide ? w.values<std::uint64_t>(from)[lane] : w.values<std::uint32_t>(from)[lane];
}
inline void write_lane(warp& w, slot to, unsigned lane, bool is_wide, std::uint64_t value) {
  if (is_wide) {
    w.values<std::uint64_t>(to)[lane] = value;
  } else {
    w.values<std::uint32_t>(to)[lane] = static_cast<std::uint32_t>(value);
  }
}

// Calls `visit(value, lanes)` for each distinct value that the lanes hold.
template <class T, class Visit>
void for_each_distinct(const T* values, lane_mask lanes, Visit visit) {
  while (lanes != 0) {
    const T value = values[*lanes_of{lanes}];
    lane_mask same = 0;
    for (const unsigned lane : lanes_of{lanes}) same |= values[lane] == value ? lane_bits[lane] : 0;
    visit(value, same);
    lanes &= ~same;
  }
}

namespace detail {

template <auto Function, bool Vectorized, class Result, class... Sources>
[[gnu::always_inline]] inline void apply(warp& w, const op& o, lane_mask lanes, const Sources*... sources) {
  if constexpr (std::is_same_v<Result, bool>) {
    lane_mask truths = 0;
    WARPMEM_EACH_LANE(i) truths |= lane_bits[i] & (0 - static_cast<lane_mask>(Function(sources[i]...)));
    write_predicate(w, o.arg[0], truths ^ static_cast<lane_mask>(o.value), lanes);
  } else if constexpr (Vectorized) {
    write_lanes<Result>(w, o.arg[0], lanes, [=](unsigned i) { return Function(sources[i]...); });
  } else {
    auto* results = w.values<Result>(o.arg[0]);
    for (const unsigned i : lanes_of{lanes}) results[i] = Function(sources[i]...);
  }
}

template <auto Function, bool Vectorized, class Result, class... Sources>
[[gnu::always_inline]] inline const op* run(warp& w, const op& o, lane_mask lanes, Result (*)(Sources...)) {
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    apply<Function, Vectorized, Result>(w, o, lanes, w.values<Sources>(o.arg[I + 1])...);
  }(std::index_sequence_for<Sources...>{});
  return &o + 1;
}

}  // namespace detail

// arg[0] = Function(arg[1], ...). It is called for inactive lanes too, so it must be defined for all values. A bool
// result goes to a predicate, and is inverted if op::value is all_lanes.
template <auto Function>
const op* each_lane(warp& w, const op& o, lane_mask lanes) {
  return detail::run<Function, true>(w, o, lanes, Function);
}

// The same for a function that is too slow to call for lanes that are not active.
template <auto Function>
const op* each_active_lane(warp& w, const op& o, lane_mask lanes) {
  return detail::run<Function, false>(w, o, lanes, Function);
}

}  // namespace warpmem::executor
