// How a `finite` step cuts a row. A part's summary is the state that it ends in, from every state that it could start
// in.
#pragma once

#include <warpmem/detail/parts/finite_table.cuh>
#include <warpmem/detail/parts/part_walker.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// A byte for each first state: the last state, with `fault` set if it passed through one that is out of range.
template <int States>
struct state_map {
  static constexpr int count = States <= 8 ? 2 : 4;
  static constexpr unsigned fault = 0x10, every_byte = 0x01010101;

  unsigned at[count];

  static WARPMEM_DEVICE state_map identity() {
    state_map map;
#pragma unroll
    for (int i = 0; i < count; ++i) map.at[i] = 0x03020100 + 4 * i * every_byte;
    return map;
  }

  // The bytes for the four states in the low 16 bits of `states`. `flipped` is those with their top bits inverted.
  WARPMEM_DEVICE unsigned look_up(unsigned states, [[maybe_unused]] unsigned flipped) const {
    if constexpr (count == 2) {
      return permute(at[0], at[1], states);
    } else {
      // For a selector whose top bit is set, prmt gives a byte's sign, which is 0 here.
      return permute(at[0], at[1], states) + permute(at[2], at[3], flipped);
    }
  }
  WARPMEM_DEVICE unsigned look_up(unsigned states) const { return look_up(states, states ^ top_bits); }

  // The map of one byte, whose table entry is `entry`, and then of this.
  WARPMEM_DEVICE state_map after(typename finite_table<States>::entry entry) const {
    state_map map;
#pragma unroll
    for (int i = 0; i < count; i += 2) {
      const auto states = static_cast<unsigned>(entry >> 16 * i);
      map.at[i] = look_up(states);
      map.at[i + 1] = look_up(high_half(states), high_half(states ^ top_bits));
    }
    return map;
  }

  // The map of `first`, and then of this.
  WARPMEM_DEVICE state_map after(const state_map& first) const {
    state_map map;
#pragma unroll
    for (int i = 0; i < count; ++i) {
      const unsigned states = first.at[i] & 15 * every_byte;
      map.at[i] = look_up(permute(states | states >> 4, 0, 0x4420)) | (first.at[i] & fault * every_byte);
    }
    return map;
  }

  // The last state from `first`, whatever faults lay on the way.
  WARPMEM_DEVICE unsigned next(unsigned first) const { return look_up(first) & 15; }

  // The map of the lanes' maps in turn, up to the caller's. A warp calls this.
  WARPMEM_DEVICE state_map through_lane(unsigned lane) const {
    state_map map = *this;
#pragma unroll 1
    for (unsigned reach = 1; reach < 32; reach *= 2) {
      const state_map below = shuffle_words(map, [&](unsigned word) { return __shfl_up_sync(all_lanes, word, reach); });
      if (lane >= reach) map = map.after(below);
    }
    return map;
  }

  // For a map from `through_lane`: the state before the caller's lane, if that before lane 0 is `first`.
  WARPMEM_DEVICE unsigned before_lane(unsigned lane, unsigned first) const {
    const unsigned below = __shfl_up_sync(all_lanes, next(first), 1);
    return lane == 0 ? first : below;
  }

  // `states` has a bit for each first state.
  WARPMEM_DEVICE void mark_faults(unsigned states) {
    constexpr unsigned bit_to_byte = 0x00204081;
#pragma unroll
    for (int i = 0; i < count; ++i) at[i] |= ((states >> 4 * i & 15) * bit_to_byte & every_byte) * fault;
  }

 private:
  static constexpr unsigned top_bits = 0x88888888;

  // __byte_perm would clear the selectors' top bits.
  static WARPMEM_DEVICE unsigned permute(unsigned low, unsigned high, unsigned selectors) {
    unsigned result;
    asm("prmt.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(low), "r"(high), "r"(selectors));
    return result;
  }

  // A shift would share its pipe with the permutes, and that pipe is the limit.
  static WARPMEM_DEVICE unsigned high_half(unsigned word) { return __dp2a_lo(word, 0x0100u, 0u); }
};

// Makes maps. It takes bytes from last to first, because a table entry is then a permute's selector as it stands.
template <int States>
struct mapping_step : word_step {
  using map = state_map<States>;
  const finite_table<States>& table;

  template <int Bytes>
  WARPMEM_DEVICE words_for<Bytes> run(uninitialized<map>& state, const words_for<Bytes>& in) const {
    if (table.has_faults) {
      for_each_word(in, [&](words<1> word) { state.set(map_of<min(Bytes, 4), true>(word).after(state.value)); });
    } else {
      state.set(map_of<Bytes, false>(in).after(state.value));
    }
    return {};
  }

 private:
  template <int Bytes, bool Checked>
  WARPMEM_DEVICE map map_of(const words_for<Bytes>& in) const {
    map rest = map::identity();
#pragma unroll
    for (int at = Bytes - 1; at >= 0; --at) {
      rest = rest.after(table.entry_for(in, at));
      if constexpr (Checked) rest.mark_faults(table.faults[extract<unsigned char>(in, at)]);
    }
    return rest;
  }
};

// See combining_algebra.
template <int States, class Walker, class State>
struct finite_algebra {
  using summary = state_map<States>;
  template <class Rows>
  using walker_for = part_walker<Rows>;

  template <class, class>
  static WARPMEM_DEVICE constexpr bool check() {
    return true;
  }

  static WARPMEM_DEVICE void require_state(const State& state) {
    require_finite<Walker::caller>(static_cast<unsigned long long>(state) < States);
  }
  static WARPMEM_DEVICE constexpr bool joins_cheaply() { return true; }
  static WARPMEM_DEVICE summary identity() { return summary::identity(); }

  template <class, class Step>
  static WARPMEM_DEVICE mapping_step<States> summariser(const Step& step) {
    return {{}, step.table};
  }

  static WARPMEM_DEVICE summary join(const summary& left, const summary& right, size_t) { return right.after(left); }

  static WARPMEM_DEVICE State apply(const State& state, const summary& part, size_t) {
    const unsigned last = part.look_up(static_cast<unsigned>(state)) & 0xff;
    require_finite<Walker::caller>(last < summary::fault);
    return static_cast<State>(last);
  }
};

}  // namespace detail
WARPMEM_NAMESPACE_END
